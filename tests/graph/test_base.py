"""Which commit `dagcheck changes` compares with, and what it says when it cannot."""

import shutil

import pytest


@pytest.fixture
def fork(repo, source):
    """The commit at which the current branch left main, which has moved on since."""
    start = repo.commit({"dags/a.py": source()})
    repo.commit({"dags/later.py": source(name="later")})
    repo.git("switch", "--create", "feature", start)
    repo.commit({"dags/mine.py": source(name="mine")})
    return start


def error(repo, *arguments):
    done = repo.run("changes", *arguments)
    assert (done.status, done.out) == (2, "")
    return done.err


def test_the_default_is_the_merge_base(repo, fork):
    assert [dag["dag_id"] for dag in repo.json("changes")["dags"]] == ["mine"]
    assert repo.json("changes")["base"] == repo.json("changes", "main...")["base"] == fork
    assert [dag["dag_id"] for dag in repo.json("changes", "main")["dags"]] == ["later", "mine"]
    assert repo.git("status", "--porcelain") == ""


def test_a_clone_knows_its_main_branch_by_any_name(repo, fork, monkeypatch):
    repo.git("branch", "--move", "main", "release/live")
    repo.git("switch", "release/live")
    repo.git("clone", ".", "clone")
    repo.git("-C", "clone", "switch", "feature")
    monkeypatch.chdir("clone")
    assert repo.json("changes")["base"] == fork


def test_errors_say_what_to_do(repo, fork, monkeypatch):
    assert "git knows no commit `nowhere`" in error(repo, "nowhere")
    repo.git("switch", "main")
    repo.git("clone", "--depth=1", f"file://{repo.root}", "shallow", "--branch=feature")
    repo.git("branch", "--move", "main", "other")
    assert "name the one to compare with" in error(repo)
    monkeypatch.chdir("shallow")
    for base in [], ["main"], ["HEAD~1"]:
        assert "fetch-depth: 0" in error(repo, *base)
    repo.git("-C", "shallow", "fetch", "--depth=1", "origin", "other:main")
    assert "the commit at which this branch left `main` is not in this shallow clone" in error(repo)


def test_no_commit_and_no_repository(repo, source):
    repo.write({"dags/a.py": source()})
    assert "no commit yet" in error(repo)
    shutil.rmtree(repo.root / ".git")
    assert "not in a git repository" in error(repo)


def test_no_dag_on_either_side_is_not_called_no_change(repo):
    repo.commit()
    assert "no DAG file found" in error(repo)
