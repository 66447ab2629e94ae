"""The GitHub Action."""

import json
import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest
import yaml

ACTION_FILE = Path(__file__).parents[2] / "action.yml"
ACTION = yaml.safe_load(ACTION_FILE.read_text())
BAD_DAG = "import time\nfrom airflow import DAG\ndag = DAG('{}')\ntime.sleep(1)\n"


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_actionlint_accepts_the_action_and_its_steps(write):
    # actionlint reads an action's steps only as a workflow's, so they are given to it as one too.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    use = {"uses": "./", "with": {name: spec["default"] or "x" for name, spec in ACTION["inputs"].items()}}
    job = {"runs-on": "ubuntu-latest", "steps": [use, *ACTION["runs"]["steps"]]}
    workflow = yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"lint": job}})
    root = write({"action.yml": ACTION_FILE.read_bytes(), ".github/workflows/lint.yml": workflow})
    subprocess.run(["git", "init", "--quiet"], cwd=root, check=True)
    done = subprocess.run(["actionlint"], cwd=root, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_actionlint_accepts_the_workflows():
    done = subprocess.run(["actionlint"], cwd=ACTION_FILE.parent, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


def run_step(root, **inputs):
    command = shutil.which("dagcheck", path=sysconfig.get_path("scripts"))
    environment = {**os.environ, "DAGCHECK": command, "PATHS": "", "ARGS": "", "SARIF_FILE": "", **inputs}
    bash = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", ACTION["runs"]["steps"][-1]["run"]]
    return subprocess.run(bash, cwd=root, env=environment, capture_output=True, text=True)


def test_the_action_annotates_fails_and_writes_sarif(write):
    root = write({"dags/a $(touch x).py": BAD_DAG.format("a"), "dags/b.py": BAD_DAG.format("b")})
    done = run_step(root, PATHS="dags/a $(touch x).py\n", SARIF_FILE="out.sarif")
    assert done.returncode == 1
    assert done.stdout.startswith("::error file=dags/a $(touch x).py,line=4,")
    assert len(json.loads((root / "out.sarif").read_text())["runs"][0]["results"]) == 1
    assert not (root / "x").exists()
    assert run_step(root).stdout.count("::error") == 2
    assert run_step(root, ARGS="--ignore\n DAG109").returncode == 0
    assert run_step(root, ARGS="--ignore nonsense").returncode == 2
    assert run_step(root, ARGS="--ignore DAG109", SARIF_FILE="no/such/folder").returncode != 0
