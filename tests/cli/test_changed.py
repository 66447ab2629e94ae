"""`--changed` reports what a commit causes, wherever that is, and leaves the old findings of other files alone."""

import os
import re
import subprocess

import pytest

LOOKUP = "from airflow.models import Variable\nfrom flags import REMOTE\nif REMOTE:\n    Variable.get('k')\n"
LISTED = """
from pathlib import Path
from airflow import DAG
import time
time.sleep(1)
for name in (Path(__file__).parent / "lists/ids.txt").read_text().splitlines():
    with DAG(name, schedule=None): pass
"""


@pytest.fixture
def git(tmp_path):
    def run(*arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test", "-c", "commit.gpgsign=false"]
        return subprocess.check_output(["git", *identity, *arguments], cwd=tmp_path, text=True)

    run("init", "--quiet")
    return run


@pytest.fixture
def commit(git, dagcheck):
    """Commit everything, and return what the hook would have reported, as pre-commit calls it."""

    def run():
        git("add", "--all")
        names = git("diff", "--cached", "--name-only", "--diff-filter=ACMRT").splitlines()
        done = dagcheck("--changed", "--format", "concise", *names)
        assert done.returncode < 2, done.stderr
        git("commit", "--quiet", "--message", "Change")
        return sorted(re.findall(r"(?m)^(\S+?):\d+:\d+: \w+: (DAG\d+)", done.stdout))

    return run


def test_a_shared_constant_that_turns_a_lookup_on(write, commit, code):
    write({"dags/flags.py": "REMOTE = False", "dags/a.py": code.dag("a", code.error + LOOKUP)})
    assert commit() == [("dags/a.py", "DAG109")]
    write({"dags/flags.py": "REMOTE = False  # for now"})
    assert commit() == []
    write({"dags/flags.py": "REMOTE = True"})
    assert commit() == [("dags/a.py", "DAG102")]


def test_a_data_file_of_any_kind(write, commit):
    write({"dags/listed.py": LISTED, "dags/lists/ids.txt": "a\nb\n"})
    commit()
    write({"dags/lists/ids.txt": "a\nb\nc\n", "dags/lists/README.md": "Ids."})
    assert commit() == []
    write({"dags/lists/ids.txt": "a\nb\nc\na\n"})
    assert commit() == [("dags/listed.py", "DAG201")]


@pytest.mark.parametrize(
    ("name", "text"), [("requirements.txt", "apache-airflow=={}\n"), ("Dockerfile", "FROM apache/airflow:{}\n")]
)
def test_a_new_release_of_airflow(write, commit, code, name, text):
    old_style = "from airflow import DAG\ndag = DAG('a', schedule_interval=None)\n"
    write({"dags/a.py": code.error + old_style, name: text.format("2.10.4")})
    commit()
    write({name: text.format("2.10.5")})
    assert commit() == []
    write({name: text.format("3.1.0")})
    assert commit() == [("dags/a.py", "DAG207")]


@pytest.mark.parametrize("how", [["rm", "dags/flags.py"], ["mv", "dags/flags.py", "flags.txt"]])
def test_a_file_that_is_only_deleted_or_renamed(write, commit, git, code, how):
    uncovered = {"plugins/flags.py": "REMOTE = True", "dags/flags.py": "REMOTE = False"}
    write({**uncovered, "dags/a.py": code.dag("a", code.error + LOOKUP), "dagcheck.toml": "airflow-version = '2.9'"})
    commit()
    git(*how)
    assert commit() == [("dags/a.py", "DAG102")]


def test_an_untracked_file_is_not_blamed_on_the_commit(write, commit, code):
    write({"dags/a.py": code.dag("a"), ".gitignore": "local.py", "dags/local.py": code.dag("local", code.error)})
    commit()
    write({"dags/a.py": code.dag("b")})
    assert commit() == []


@pytest.mark.parametrize("project", ["", "team/"])
def test_files_behind_a_linked_folder(write, commit, code, project):
    dag = code.dag("a", "import lib.slow\n" + LOOKUP.replace("flags", "lib.flags"))
    files = {f"{project}dagcheck.toml": "", f"{project}dags/a.py": dag}
    root = write({**files, "shared/flags.py": "REMOTE = False", "shared/slow.py": ""})
    os.symlink(os.path.relpath(root / "shared", root / project / "dags"), root / project / "dags/lib")
    assert commit() == []
    write({"shared/slow.py": code.error})
    assert commit() == [(f"{project}dags/lib/slow.py", "DAG109")]
    write({"shared/flags.py": "REMOTE = True"})
    assert commit() == [(f"{project}dags/a.py", "DAG102")]


def test_a_file_is_checked_by_its_real_name_without_git(write, dagcheck, code):
    root = write({"dagcheck.toml": "", "dags/a.py": code.dag("a"), "flows/b.py": code.dag("b", code.error)})
    os.symlink("../flows", root / "dags/flows")
    done = dagcheck("--format", "concise", "flows/b.py")
    assert (done.returncode, done.stderr) == (1, "")
    assert done.stdout.startswith("dags/flows/b.py:6")


def test_a_push_is_compared_with_where_it_starts(write, commit, git, dagcheck, code):
    write({"dags/flags.py": "REMOTE = False", "dags/a.py": code.dag("a", code.error + LOOKUP)})
    commit()
    write({"dags/flags.py": "REMOTE = True"})
    commit()
    done = dagcheck("--changed", "--format", "concise", "dags/flags.py", env={"PRE_COMMIT_FROM_REF": "HEAD~1"})
    assert re.findall(r"DAG\d+", done.stdout) == ["DAG102"]


def test_a_file_outside_every_project_does_not_count_as_a_second_one(write, dagcheck, git, code):
    write({"team/dagcheck.toml": "", "team/dags/a.py": code.dag("a"), "README.md": ""})
    assert dagcheck("--changed", "--format", "json", "README.md", "team/dags/a.py").returncode == 0


def test_a_module_that_was_not_added_is_named(write, commit, git, dagcheck, code):
    write({"dags/a.py": code.dag("a"), ".gitignore": "local.py"})
    commit()
    write({"dags/a.py": code.dag("a", "import new, local"), "dags/new.py": "", "dags/local.py": ""})
    git("add", "dags/a.py")
    [line] = dagcheck("--changed", "dags/a.py").stderr.splitlines()
    assert "dags/a.py imports dags/new.py, which is not in this commit" in line
    git("add", "dags/new.py")
    assert dagcheck("--changed", "dags/a.py", "dags/new.py").stderr == ""
