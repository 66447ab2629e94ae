"""The comparison can fail: the model of one program is held against Airflow's load of a slightly different one."""

import pytest
from differential.compare import compare_file, models

PROGRAM = """\
import os
from datetime import timedelta
from airflow import DAG
from airflow.operators.empty import EmptyOperator

dag = DAG("sales", schedule=None)
a = EmptyOperator(task_id="a", dag=dag, execution_timeout=timedelta(minutes=5))
b = EmptyOperator(task_id="b", dag=dag)
c = EmptyOperator(task_id="c", dag=dag)
a >> b
"""
CHANGES = {
    "dag id": PROGRAM.replace('"sales"', '"other"'),
    "lost dag": PROGRAM + "del dag",
    "second dag": PROGRAM + 'other = DAG("other", schedule=None)',
    "task id": PROGRAM.replace('"c"', '"d"'),
    "another task": PROGRAM + 'EmptyOperator(task_id="d", dag=dag)',
    "another edge": PROGRAM + "b >> c",
    "reversed edge": PROGRAM.replace(">>", "<<"),
    "other timeout": PROGRAM.replace("minutes=5", "minutes=6"),
    "added timeout": PROGRAM + "b.execution_timeout = timedelta(minutes=1)",
    "cycle": PROGRAM + "b >> a",
    "duplicate task": PROGRAM.replace('"c"', '"b"'),
    "bad id": PROGRAM.replace('"c"', '"c d"'),
    "exception": PROGRAM + "raise ValueError",
}


@pytest.fixture
def compare(real, write):
    def run(modelled, loaded):
        ((project, folder, model),) = models(write({"dags/sales.py": modelled}), real.version)
        write({"dags/sales.py": loaded})
        return compare_file(model, project, [real.load(project, folder, model.path, {})], is_exhaustive=False)

    return run


@pytest.mark.parametrize("changed", CHANGES.values(), ids=CHANGES)
def test_a_difference_is_seen_in_both_directions(compare, changed):
    assert not compare(changed, changed).disagreements
    assert compare(PROGRAM, changed).disagreements
    assert compare(changed, PROGRAM).disagreements


def test_what_is_unknown_agrees_but_is_not_counted_as_known(compare):
    assert compare(PROGRAM, PROGRAM).share_known == 1
    tally = compare(PROGRAM.replace('"b"', 'os.environ["NAME"]'), PROGRAM)
    assert not tally.disagreements
    assert tally.facts - tally.known == {"task": 1, "timeout": 1, "edge": 1, "cycle": 1}


def test_a_file_that_needs_a_service_is_stopped_and_counted(compare, tmp_path):
    tally = compare(PROGRAM, f"{PROGRAM}os.system('touch {tmp_path}/ran')")
    assert tally.not_compared == {"os.system": 1}
    assert not tally.facts
    assert not (tmp_path / "ran").exists()
