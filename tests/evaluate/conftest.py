import pytest

from dagcheck.analysis.checker import Checker
from dagcheck.analysis.forms import Forms
from dagcheck.cache import Cache
from dagcheck.project.files import Files
from dagcheck.project.load import load_project
from dagcheck.rules import RULES
from dagcheck.snapshot.events import Failure
from dagcheck.snapshot.sites import Gap
from dagcheck.syntax.stack import on_deep_stack


@pytest.fixture
def snapshot_of(write):
    """Of a program as the one DAG file of a project."""

    def evaluate(program, files=None):
        root = write({"dags/main.py": f"{program}\n# an airflow dag\n".encode(), **(files or {})})
        project = load_project(root, rules=RULES, airflow_version="2.11")
        checker = Checker(project, project.folders[0], Forms(Cache(str(root), False)))
        return on_deep_stack(lambda: checker.evaluate(checker.world(Files(root, {})), "dags/main.py"))[0]

    return evaluate


@pytest.fixture
def evaluated(snapshot_of):
    """What the evaluator makes of the name `result` at the end of a program."""

    def evaluate(program, files=None):
        snapshot = snapshot_of(f"{program}\nfrom airflow import DAG\ndag = DAG('a')\ndag.result = result", files)
        assert not snapshot.at_import.of(Gap)
        assert not snapshot.at_import.of(Failure)
        return snapshot.dags[-1].settings.value("result")

    return evaluate
