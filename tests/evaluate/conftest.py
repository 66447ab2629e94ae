import pytest

from dagcheck.analysis.cache import Cache
from dagcheck.analysis.checker import Checker
from dagcheck.analysis.forms import Forms
from dagcheck.analysis.workers import on_deep_stack
from dagcheck.project.files import Files
from dagcheck.project.load import load_project
from dagcheck.rules import RULES
from dagcheck.snapshot.events import Failure
from dagcheck.snapshot.sites import Gap


@pytest.fixture
def evaluated(write):
    """What the evaluator makes of the name `result` at the end of a program."""

    def evaluate(program, files=None):
        ending = "\nfrom airflow import DAG\ndag = DAG('a', description=result)\n"
        root = write({"dags/main.py": (program + ending).encode(), **(files or {})})
        project = load_project(root, rules=RULES)
        checker = Checker(project, project.folders[0], Forms(Cache(str(root), False)))
        snapshot, _ = on_deep_stack(lambda: checker.evaluate(checker.world(Files(root, {})), "dags/main.py"))
        assert not snapshot.at_import.of(Gap)
        assert not snapshot.at_import.of(Failure)
        return snapshot.dags[-1].arguments.values["description"]

    return evaluate
