import json
import os
import random
import subprocess
import sys
import zipfile

import pytest

from dagcheck.project.load import with_file
from dagcheck.project.safe_mode import might_contain_dag

NAMES = ["a.py", "latest.py", "a_test.py", "B.PY", "notes.txt"]
FOLDERS = ["", "lib/", "lib/deep/", "old/", "old/lib/", ".hidden/", "dir.py/"]
CONTENTS = ["# Airflow DAG", "import airflow", "from airflow.sdk import asset", "make_dag()"]
PATTERNS = [
    *["test", "^a", r"lib/.*\.py$", "(", "*_test.py", "*.py", "*", "!a.py", "!lib/", "!*/", "!/lib/a.py", "/", "a.py/"],
    *["lib", "lib/", "/lib", "lib/*", "lib/**", "**/lib", "**/deep/*.py", "old/**/a.py", "/a.py", "[al]*.py", "?.py"],
    *[
        "old  # why",
        "# a.py",
        "",
        "deep ",
        "deep/\r",
        "\ufeffold",
        "*/",
        "**/",
        "lib/*/",
        "*/lib",
        "lib/deep/",
        "/old/*.py",
        "l*b",
        "^(?!a).*py",
        r"(t).*\1",
        r"\(?!|a_",
    ],
]
LIST_FILES = """
import json, os, sys
from airflow.utils import file

found = {}
for syntax in ("regexp", "glob"):
    os.environ["AIRFLOW__CORE__DAG_IGNORE_FILE_SYNTAX"] = syntax
    if "find_path_from_directory" in vars(file):  # Airflow 2 reads the option once, as a default argument
        file.find_path_from_directory.__defaults__ = (syntax,)
    found[syntax] = {folder: sorted(file.find_dag_file_paths(folder, True)) for folder in sys.argv[1:]}
print(json.dumps(found))
"""


def files_of(project):
    return [file for folder in project.folders for file in folder.files]


def test_random_folders_give_the_files_that_airflow_finds(airflow, load, write, tmp_path):
    version, python = airflow
    choose = random.Random(1)
    fixed = iter(["*\n!*/\n!a.py", "*.py\n!a.py\n*.py"])
    projects = [tmp_path / f"p{number}" for number in range(80)]
    for root in projects:
        files = {folder + name: choose.choice(CONTENTS) for folder in FOLDERS for name in NAMES}
        for folder in ("", choose.choice(FOLDERS[1:])):
            files[f"{folder}.airflowignore"] = "\n".join(choose.sample(PATTERNS, choose.randint(1, 3)))
        files[".airflowignore"] = next(fixed, files[".airflowignore"])
        write({f"{root.name}/dags/{name}": text for name, text in files.items()})
        write({f"{root.name}/shared/a.py": CONTENTS[0]})
        (root / "dags/linked").symlink_to("../shared")
        (root / "dags/linked.py").symlink_to("../shared/a.py")

    command = [python, "-c", LIST_FILES, *(root / "dags" for root in projects)]
    environment = {**os.environ, "AIRFLOW_HOME": str(tmp_path / "home")}
    if version < "3":  # it was released with this pathspec, and with a later one `*/` matches nothing
        install = ["-m", "uv", "--quiet", "pip", "install", "--python", python, "--target", tmp_path / "old"]
        subprocess.run([sys.executable, *install, "pathspec==0.12.1"], check=True)
        environment["PYTHONPATH"] = str(tmp_path / "old")
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)

    for syntax, expected in json.loads(done.stdout.splitlines()[-1]).items():
        assert any(expected.values())
        for root in projects:
            settings = {f"{root.name}/dagcheck.toml": f'cluster.ignore-syntax = "{syntax}"'}
            project = load(settings, root, airflow_version=version)
            paths = [root / file for file in files_of(project)]
            parsed = [str(path) for path in paths if might_contain_dag(path.read_bytes(), project.airflow)]
            assert parsed == expected[str(root / "dags")], (syntax, root)


@pytest.mark.parametrize(("version", "left"), [("2", ["a_old", "b"]), ("3", ["b", "latest"]), (None, ["b"])])
def test_the_version_picks_the_ignore_syntax(load, version, left):
    files = {"dags/.airflowignore": "test\n*_old.py", "dags/latest.py": "", "dags/a_old.py": "", "dags/b.py": ""}
    assert files_of(load(files, airflow_version=version)) == [f"dags/{name}.py" for name in left]


def test_only_the_top_of_a_zip_is_parsed(load, write):
    root = write({"dags/broken.zip": "not a zip"})
    with zipfile.ZipFile(root / "dags/a.zip", "w") as archive:
        for member in ("a.py", "a.pyc", "b.pyc", "lib/c.py", "d.txt"):
            archive.writestr(member, "")
    (folder,) = load({}).folders
    assert folder.files == ("dags/a.zip/a.py",)
    assert [skipped.path for skipped in folder.skipped] == ["dags/a.zip/b.pyc", "dags/broken.zip"]


def test_what_cannot_be_read_is_listed_and_the_rest_is_found(load, write):
    dags = write({"dags/z/a.py": ""}) / "dags"
    (dags / "alias").symlink_to("z")
    (dags / "z/loop").symlink_to("..")
    (dags / "self.py").symlink_to("self.py")
    (dags / ".#a.py").symlink_to("user@host.1")
    os.mkfifo(dags / "pipe.py")
    os.mkfifo(dags / ".airflowignore")
    (folder,) = load({}).folders
    assert folder.files == ("dags/z/a.py",)
    assert [skipped.path for skipped in folder.skipped] == ["dags/alias", "dags/pipe.py", "dags/self.py", "dags/z/loop"]


def test_a_folder_that_cannot_be_listed(load, monkeypatch):
    scandir = os.scandir

    def refuse_secrets(path):  # permissions do not stop root, which CI often is
        if str(path).endswith("secret"):
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refuse_secrets)
    (folder,) = load({"dags/secret/a.py": "", "dags/b.py": ""}).folders
    assert (folder.files, folder.skipped) == (("dags/b.py",), (("dags/secret", "cannot be read: Permission denied"),))


def test_a_virtual_environment_is_left_out(load):
    assert files_of(load({"dags/a.py": "", "dags/env/pyvenv.cfg": "", "dags/env/lib/b.py": ""})) == ["dags/a.py"]


@pytest.mark.parametrize(
    ("path", "joins"),
    [("dags/new/b.py", True), ("dags/a.py", False), ("dags/old/b.py", False), ("b.py", False), ("dags/b.sql", False)],
)
def test_an_unsaved_file_joins_as_it_would_on_disk(load, path, joins):
    project = load({"dags/a.py": "", "dags/.airflowignore": "old/"})
    assert files_of(with_file(project, path)) == ["dags/a.py", *[path] * joins]
