"""A commit must read as its checkout does, and git itself is the judge of what it ignores."""

import pickle
import random
import shutil
import subprocess
import zipfile

import pytest

from dagcheck.analysis import Analyser
from dagcheck.cache import Cache
from dagcheck.errors import UsageError
from dagcheck.project.commit import Commit
from dagcheck.project.files import Files
from dagcheck.project.load import load_project
from dagcheck.project.tree import Disk, Edited, names_in, read_hint
from dagcheck.rules import RULES

DAG = "from airflow import DAG\nfrom helper import X\nwith DAG('{}'): pass\n"
HELPER = "from airflow.models import Variable\nX = Variable.get('x')\n"


def git(folder, *arguments, **options):
    identity = ["-c", "user.name=a", "-c", "user.email=a@example.com", "-c", "protocol.file.allow=always"]
    return subprocess.run(["git", *identity, *arguments], cwd=folder, capture_output=True, text=True, **options).stdout


def commit_all(folder):
    for command in (["init", "-b", "main"], ["add", "-A"], ["commit", "-m", "work"]):
        git(folder, *command, check=True)


def view(tree, path):
    entries = {name: (e.is_dir(), e.is_file(), e.is_symlink()) for name, e in names_in(tree, path).items()}
    entries.pop(".git", None)
    return tree.kind(path), entries, read_hint(tree, path), tree.kind(path) and tree.real_path(path)


@pytest.mark.parametrize("root", ["repo", "repo/a"])
def test_a_commit_reads_as_its_checkout(write, root):
    top = write({"repo/a/b/f": "1", "repo/a/é \n": "2", "repo/c/f": "", "outside/f": "3", "module/d/f": "4"})
    links = {
        "up": "..",
        "b/side": "../../c",
        "out": "../../outside",
        "self": "self",
        "lost": "no",
        "abs": top / "repo/c",
    }
    for name, target in links.items():
        (top / "repo/a" / name).symlink_to(target)
    commit_all(top / "module")
    commit_all(top / "repo")
    git(top / "repo", "submodule", "add", top / "module", "a/sub", check=True)
    commit_all(top / "repo")

    disk, commit = Disk(top / root), pickle.loads(pickle.dumps(Commit.named(top / root, "main")))
    paths = [""]
    for path in paths:
        assert view(commit, path) == view(disk, path), path
        if path.count("/") < 3:
            paths += [f"{path}/{name}".lstrip("/") for name in (*view(disk, path)[1], "no")]
    assert {b"1", b"2", b"3", b"4"} <= {read_hint(commit, path) for path in paths}


def test_the_rest_of_a_large_file_is_not_taken_for_the_next(write):
    root = write({"large": "x" * 200_000, "small": "y"})
    commit_all(root)
    commit = Commit.named(root, "HEAD")
    assert [commit.read("large", 3), commit.read("small", 3)] == [b"xxx", b"y"]


def test_a_commit_is_analysed_with_nothing_checked_out(write, monkeypatch):
    root = write({f"dags/d{n}.py": DAG.format(n) for n in range(3)} | {"plugins/helper.py": HELPER})
    write({"requirements.txt": "apache-airflow==2.9.1", "dagcheck.toml": "select = ['parse-time-variable']"})
    with zipfile.ZipFile(root / "dags/z.zip", "w") as archive:
        archive.writestr("z.py", DAG.format("z"))
    commit_all(root)
    expected = Analyser(load_project(root, rules=RULES), use_cache=False).run()
    shutil.rmtree(root / "dags")
    write({"requirements.txt": "apache-airflow==3.1.0", "dagcheck.toml": "", "plugins/helper.py": "X = 1"})
    monkeypatch.setenv("GIT_DIR", "elsewhere")  # as in a hook

    project = load_project(root, rules=RULES, commit="main")
    report = Analyser(project, use_cache=False).run()

    assert project.airflow.oldest == (2, 9)
    assert (len(report.dags), len(report.findings)) == (4, 1)
    assert report.findings == expected.findings


def test_a_missing_commit_is_explained(write):
    top = write({"full/a": "1", "plain/a": "", "full/hollow/.git/nothing": ""})
    commit_all(top / "full")
    git(top / "full", "branch", "next")
    write({"full/a": "2"})
    commit_all(top / "full")
    git(top, "clone", "--depth=1", (top / "full").as_uri(), "shallow")
    git(top, "clone", "full", "clone")
    for folder, ref, advice in [
        ("full", "mian", "git knows no commit `mian`"),
        ("full", "--all", "git knows no commit"),
        ("full", "next..main", "git knows no commit"),
        ("clone", "next", "did you mean `origin/next`"),
        ("shallow", "HEAD~1", "git fetch --unshallow"),
        ("plain", "HEAD", "not in a git repository"),
        ("full/hollow", "HEAD", "not a git repository"),
    ]:
        with pytest.raises(UsageError, match=advice):
            Commit.named(top / folder, ref)


def test_buffers_read_as_they_will_once_saved(write):
    buffers = {"dags/a.py": b"new", "dags/new/deep/b.py": b"b", "c.py": b""}
    paths = ["", "dags", "dags/new", "dags/new/deep", "dags/ne", "dags/old.py", *buffers]
    root = write({"dags/a.py": "old", "dags/old.py": "old"})
    unsaved = [view(Edited(Disk(root), buffers), path) for path in paths]
    assert unsaved == [view(Disk(write(buffers)), path) for path in paths]


def test_a_file_can_be_taken_away(write):
    root = write({"a/b/gone": "1", "c/gone": "2", "c/kept": "3"})
    paths = ["", "a", "a/b", "a/b/gone", "c", "c/gone", "c/kept"]
    edited = [view(Edited(Disk(root), {"a/b/gone": None, "c/gone": None}), path) for path in paths]
    shutil.rmtree(root / "a")
    (root / "c/gone").unlink()
    assert edited == [view(Disk(root), path) for path in paths]


def test_ignored_paths_are_those_that_git_ignores(write):
    patterns = ["*.json", "!a.json", "gen/", "/gen", "!gen/", "lib/*", "**/gen/b.py", "*", "!*/", "b.py", "!", "\\"]
    patterns += ["lib/**", "!lib/b.py", "#b.py", "[ab].*"]
    folders = ["", "gen/", "lib/", "lib/gen/"]
    paths = [folder + name for folder in folders for name in ("a.json", "b.py")]
    choose = random.Random(1)
    top = write({f"p/{folder}keep": "" for folder in folders})
    git(top, "init")
    for _ in range(40):
        write({f"{folder}.gitignore": "\n".join(choose.sample(patterns, 2)) for folder in ("", "p/", "p/lib/")})
        expected = git(top / "p", "check-ignore", *paths).split()
        assert list(filter(Files(top / "p", {}).is_ignored, paths)) == expected


@pytest.mark.parametrize("has_empty_git", [False, True])
def test_a_copy_with_no_history_still_answers(write, has_empty_git):
    root = write({".gitignore": "gen/", ".gitmodules": '[submodule "x"]\n\tpath = dags/lib\r\n\turl = u'})
    if has_empty_git:
        (root / ".git").mkdir()
    files = Files(root, {})
    assert list(filter(files.is_ignored, ["gen", "gen/", "a/gen/b", "a"])) == ["gen/", "a/gen/b"]
    assert list(filter(files.is_in_submodule, ["dags", "dags/lib", "dags/lib/a", "dags/libs"])) == [
        "dags/lib",
        "dags/lib/a",
    ]
    assert not files.was_in_head(".gitignore")


def test_a_deleted_file_was_in_head(write):
    top = write({"p/dags/lib/a.py": "", "p/keep": ""})
    commit_all(top)
    shutil.rmtree(top / "p/dags")
    asked = ["dags/lib", "dags/lib/a.py", "dags/lib.py", "p"]
    assert list(filter(Files(top / "p", {}).was_in_head, asked)) == ["dags/lib", "dags/lib/a.py"]


@pytest.mark.parametrize("folder", ["main", "linked"])
def test_what_head_had_is_cached_until_head_moves(write, monkeypatch, folder):
    top = write({"main/a.py": ""})
    commit_all(top / "main")
    git(top / "main", "worktree", "add", "../linked", check=True)
    root = top / folder

    def was_in_head():
        answer = Files(root, {}, Cache(str(root), True)).was_in_head("a.py")
        with monkeypatch.context() as patch:
            patch.delattr(subprocess, "Popen")
            assert Files(root, {}, Cache(str(root), True)).was_in_head("a.py") == answer
        return answer

    (root / "a.py").rename(root / "b.py")
    git(root, "pack-refs", "--all")
    assert was_in_head()
    commit_all(root)
    git(root, "pack-refs", "--all")
    assert not was_in_head()
    git(root, "reset", "HEAD~1", check=True)
    assert was_in_head()
