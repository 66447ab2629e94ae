"""What is evaluated during the wait for the parser leaves no trace in the result."""

import pytest

from dagcheck.airflow.processor import DagProcessor
from dagcheck.analysis.forms import Forms

JOBS = """\
from airflow import DAG
NAME = {name!r}
if __name__ != "jobs":
    import helper
    dag = DAG(helper.name())
"""
MANY = """\
from airflow import DAG
from airflow.operators.empty import EmptyOperator
with DAG({name!r}):
    for number in range(5000):
        EmptyOperator(task_id=f"t{{number}}")
"""


@pytest.fixture
def snapshots(tmp_path, monkeypatch):
    """Of every evaluation, while the parser never seems to be done."""
    (tmp_path / "dags").mkdir()
    made, evaluate = [], DagProcessor.evaluate

    def kept(*given, **named):
        snapshot, questions = evaluate(*given, **named)
        made.append(snapshot)
        return snapshot, questions

    monkeypatch.setattr(Forms, "is_awaited", True)
    monkeypatch.setattr(DagProcessor, "evaluate", kept)
    return made


def test_a_helper_that_imports_the_edited_file_gets_its_new_text(tmp_path, analyse, snapshots):
    (tmp_path / "dags/helper.py").write_text("def name():\n    from jobs import NAME\n    return NAME")
    for name in ("old", "new"):
        (tmp_path / "dags/jobs.py").write_text(JOBS.format(name=name))
        assert [dag.dag_id for dag in analyse(use_cache=True).dags] == [name]
    assert len(snapshots) == 3


def test_a_long_file_is_rehearsed_only_in_part(tmp_path, analyse, snapshots):
    for name in ("old", "new"):
        (tmp_path / "dags/many.py").write_text(MANY.format(name=name))
        report = analyse(use_cache=True)
    first, rehearsed, last = (len(snapshot.tasks) for snapshot in snapshots)
    assert first == last == 5000
    assert 0 < rehearsed < 500
    assert "incomplete-analysis" not in {finding.rule for finding in report.findings}


def test_a_rehearsal_that_was_cut_short_hides_nothing(tmp_path, analyse, snapshots):
    helper = "from airflow.decorators import task\n@task\ndef count(): return 'rows: ' + 1"
    (tmp_path / "dags/helper.py").write_text(helper)
    for name in ("old", "new"):
        text = MANY.format(name=name).replace("    for ", "    count()\n    for ")
        (tmp_path / "dags/many.py").write_text(f"from helper import count\n{text}")
        assert "task-crash" in {finding.rule for finding in analyse(use_cache=True).findings}
