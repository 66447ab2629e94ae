"""Fixes that read or change several files."""

import pytest

from dagcheck.analysis import Analyser
from dagcheck.fix import mark
from dagcheck.project.load import load_project
from dagcheck.rules import RULES

SETTINGS = "from airflow.models import Variable\nREGION = 'eu'\nBUCKET = Variable.get('bucket')\n"
IN_A_TASK = """\
from airflow.decorators import task
from settings import BUCKET  # for a dag
@task
def run():
    return BUCKET
"""
IN_A_TEMPLATE = """\
from airflow import DAG
from airflow.operators.bash import BashOperator
from settings import BUCKET
BashOperator(task_id="t", bash_command=BUCKET, dag=DAG("a", schedule=None))
"""


@pytest.mark.parametrize("locked", ["dags/sales.py", "dags/settings.py"])
def test_half_of_a_fix_is_never_saved(locked, write, dagcheck):
    files = {"dags/settings.py": SETTINGS, "dags/sales.py": IN_A_TASK}
    root = write(files)
    (root / locked).chmod(0o444)
    done = dagcheck("--fix", "--unsafe-fixes")
    assert (done.returncode, done.stderr.count("was not fixed")) == (2, 2)
    assert {path: (root / path).read_text() for path in files} == files


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("dags/sales.py", IN_A_TEMPLATE + "if DAG is None: len(BUCKET)\n"),
        ("scripts/report.py", "from settings import BUCKET\n"),
    ],
)
def test_a_cached_verdict_ends_when_another_file_changes(path, text, write):
    def fixes():
        analyser = Analyser(load_project(root, rules=RULES, select=["DAG102"]))
        return [finding.fix for finding in mark(analyser.run(), analyser).findings]

    root = write({"dags/settings.py": SETTINGS, "dags/sales.py": IN_A_TEMPLATE})
    assert fixes() == fixes() == ["unsafe"]
    write({path: text})
    assert fixes() == [None]
    write({path: IN_A_TEMPLATE if path.startswith("dags") else ""})
    assert fixes() == ["unsafe"]
    write({path: text})
    assert fixes() == [None]
