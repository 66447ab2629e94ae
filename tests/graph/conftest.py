import gc
import json
import shutil
import subprocess
import textwrap
from pathlib import Path
from types import SimpleNamespace

import pytest
from filelock import FileLock

from dagcheck.cli import main

HERE = Path(__file__).parent
IMPORTS = """\
from datetime import datetime, timedelta

from airflow import DAG, Dataset
from airflow.decorators import dag, task, task_group
from airflow.models import Variable
from airflow.operators.bash import BashOperator as Bash
from airflow.operators.empty import EmptyOperator as Empty
from airflow.operators.python import PythonOperator
from airflow.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.sensors.external_task import ExternalTaskSensor
from airflow.utils.task_group import TaskGroup
from airflow.utils.trigger_rule import TriggerRule
"""


class Repository:
    """A git repository with an Airflow 2.10 project in it."""

    def __init__(self, root, write, capsys):
        self.root, self.write, self._capsys = root, write, capsys
        self.git("init", "--initial-branch=main")
        write({"dagcheck.toml": 'airflow-version = "2.10"\n'})

    def git(self, *arguments):
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", *map(str, arguments)]
        return subprocess.run(command, cwd=self.root, check=True, capture_output=True, text=True).stdout.strip()

    def commit(self, files=None):
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message=step")
        return self.git("rev-parse", "HEAD")

    def run(self, *arguments):
        status = main(list(map(str, arguments)))
        gc.enable()
        out, err = self._capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    def text(self, *arguments):
        done = self.run(*arguments)
        assert done.status == 0, done.err
        return done.out

    def json(self, *arguments):
        return json.loads(self.text(*arguments, "--format=json"))


@pytest.fixture
def repo(tmp_path, write, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("dagcheck.analysis.workers.processes_for", lambda files: 0)
    return Repository(tmp_path, write, capsys)


@pytest.fixture(scope="session")
def source():
    """A DAG file, from the body of its `with` block."""

    def build(body="Empty(task_id='a')", arguments="schedule=None", name="d", top=""):
        if "start_date" not in arguments and "schedule=None" not in arguments:
            arguments = f"start_date=datetime(2024, 1, 1), {arguments}"
        block = textwrap.indent(textwrap.dedent(body).strip(), "    ")
        return f"{IMPORTS}{textwrap.dedent(top)}\nwith DAG({name!r}, {arguments}):\n{block}\n"

    return build


@pytest.fixture(scope="session")
def mermaid():
    """Have the real Mermaid, installed from npm on first use, parse and draw some diagrams."""
    if not shutil.which("npm"):
        pytest.skip("Node.js and npm are not installed")
    folder = HERE.parents[1] / ".tools/mermaid"
    folder.mkdir(parents=True, exist_ok=True)
    wanted = (HERE / "mermaid/package.json").read_text()
    with FileLock(f"{folder}.lock"):
        shutil.copytree(HERE / "mermaid", folder, dirs_exist_ok=True)
        if not (ready := folder / "ready").exists() or ready.read_text() != wanted:
            subprocess.run(["npm", "install", "--silent", "--ignore-scripts", "--no-audit"], cwd=folder, check=True)
            ready.write_text(wanted)

    def draw(*diagrams):
        done = subprocess.run(["node", "draw.js"], input=json.dumps(diagrams).encode(), cwd=folder, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()[-2000:]
        return json.loads(done.stdout.decode().replace("\u200b", ""))

    return draw
