import pytest

from dagcheck.templates.vocabulary import SUCCESSORS

RENDER = """
import pendulum
from airflow import DAG
from airflow.models import DagRun, TaskInstance
from airflow.operators.empty import EmptyOperator
from unittest import mock

day = pendulum.datetime(2024, 3, 1, 5)
with DAG("a", schedule="0 5 * * *", start_date=day) as dag:
    task = EmptyOperator(task_id="a")
instance = TaskInstance(task, run_id="r")
run = DagRun("a", run_id="r", execution_date=day, data_interval=(day, day.add(days=1)), external_trigger=False)
with mock.patch.object(TaskInstance, "get_dagrun", return_value=run):
    context = instance.get_template_context(session=mock.MagicMock())
answer = [[task.render_template("{{ %s }}" % each, context) for each in pair] for pair in question]
"""


def test_a_successor_renders_what_the_old_name_did(airflow, ask_airflow):
    if airflow[0].startswith("3."):
        pytest.skip("only Airflow 2 has the old names")
    pairs = [(old, new.jinja) for old, new in SUCCESSORS.items() if new.is_equal or old.startswith("next_")]
    rendered = ask_airflow(RENDER, pairs)
    assert [old for old, _ in rendered] == [new for _, new in rendered]
    assert all(old.startswith("2024") for old, _ in rendered)
