"""The GitHub Action's job summary, on checkouts made as `actions/checkout` makes them."""

import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest
import yaml

ACTION = yaml.safe_load((Path(__file__).parents[2] / "action.yml").read_text())
(STEP,) = (step for step in ACTION["runs"]["steps"] if "GITHUB_STEP_SUMMARY" in step.get("run", ""))


@pytest.fixture
def summarise(repo, tmp_path_factory):
    def run(commit, depth="--depth=1", **variables):
        clone = tmp_path_factory.mktemp("clone")
        repo.git("init", clone)
        repo.git("-C", clone, "remote", "add", "origin", f"file://{repo.root}")
        repo.git("-C", clone, "fetch", depth, "origin", commit)
        repo.git("-C", clone, "checkout", commit)
        (summary := clone / ".git/summary.md").touch()
        environment = {
            **os.environ,
            **dict.fromkeys(STEP["env"], ""),
            "DAGCHECK": shutil.which("dagcheck", path=sysconfig.get_path("scripts")),
            "GITHUB_STEP_SUMMARY": str(summary),
            "GITHUB_SHA": commit,
            **variables,
        }
        bash = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", STEP["run"]]
        done = subprocess.run(bash, cwd=clone, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return summary.read_text() or done.stdout + done.stderr

    return run


def test_pull_requests_and_pushes(repo, source, summarise):
    start = repo.commit({"dags/a.py": source()})
    repo.commit({"dags/theirs.py": source(name="theirs")})
    repo.git("switch", "--create", "feature", start)
    head = repo.commit({"dags/mine.py": source(name="mine")})
    repo.git("switch", "main")
    repo.git("merge", "feature", "--no-edit")
    merge = repo.git("rev-parse", "HEAD")
    pull_request = {"GITHUB_EVENT_NAME": "pull_request", "PULL_REQUEST_BASE": start}

    for page in (
        summarise(merge, **pull_request, PATHS="dags\ndags/a.py", ARGS="--fail-on error --airflow-version 2.9"),
        summarise(head, "--no-tags", **pull_request, GITHUB_SHA=merge),
        summarise(head, BEFORE=start),
    ):
        assert "1 DAG added" in page
        assert "`mine`" in page
    assert summarise(head, BEFORE="0" * 40) == ""
    warning = summarise(head, **pull_request, GITHUB_SHA=merge)
    assert warning.startswith("::warning")
    assert "fetch-depth: 0" in warning
