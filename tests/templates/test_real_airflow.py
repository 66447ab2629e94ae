"""What invalid-template says and advises, against what real Airflow renders."""

import pytest
from test_fixtures import CASES, MARKER, read_case

from dagcheck.analysis import Analyser
from dagcheck.analysis.products import Product
from dagcheck.project.load import load_project
from dagcheck.rules import RULES, invalid_template
from dagcheck.templates.vocabulary import SUCCESSORS

CONTEXTS = """
import os, uuid, pendulum, airflow
from unittest import mock

IS_2 = airflow.__version__.startswith("2.")
DAY = pendulum.datetime(2026, 3, 2)
sys.modules["weaving"] = mock.MagicMock(MACROS={})
os.environ.update(PRELUDE="", FOLDER="scripts")

def context_in_2(task):
    from airflow.models import DagRun, TaskInstance
    run = DagRun(task.dag_id, execution_date=DAY, data_interval=(DAY, DAY.add(days=1)), run_type="scheduled")
    instance = TaskInstance(task, run_id="r")
    instance.dag_run = run
    with mock.patch.object(TaskInstance, "get_dagrun", return_value=run):
        return instance.get_template_context(session=mock.MagicMock(scalar=lambda query: None))

def context_in_3(task):
    from airflow.sdk.api.datamodels._generated import DagRun
    from airflow.sdk.execution_time.task_runner import RuntimeTaskInstance
    day = None if isinstance(task.dag.schedule, list) else DAY  # as the scheduler makes a run after an asset
    dates = dict(logical_date=day, data_interval_start=day, data_interval_end=day, partition_date=None, run_after=DAY)
    run = DagRun.model_construct(run_id="r", conf=None, partition_key=None, consumed_asset_events=[], **dates)
    server = mock.MagicMock(dag_run=run)
    ids = dict(id=uuid.uuid4(), dag_id=task.dag_id, task_id=task.task_id, run_id="r")
    return RuntimeTaskInstance.model_construct(task=task, _ti_context_from_server=server, **ids).get_template_context()
"""
RENDER = """
if IS_2:
    from airflow.models import DagBag
else:
    from airflow.dag_processing.dagbag import DagBag

answer = {}
for folder in question:
    bag = DagBag(os.path.abspath(f"{folder}/dags"), **({"include_examples": False} if IS_2 else {}))
    assert not bag.import_errors, bag.import_errors
    for dag in bag.dags.values():
        for task in (task for task in dag.tasks if not hasattr(task, "expand_input")):
            context = (context_in_2 if IS_2 else context_in_3)(task)
            try:
                task.render_template_fields(context)
                if task.operator_name == "@task.bash":
                    task.render_template(task.python_callable(*task.op_args, **task.op_kwargs), context)
            except Exception as error:
                failure = type(error).__name__
            else:
                failure = None
            answer[f"{dag.dag_id}.{task.task_id}"] = failure
"""


def accused(evaluation):
    """Asks the rule about one task at a time."""
    snapshot = evaluation.snapshot
    return tuple(
        f"{snapshot.dag_of(snapshot.tasks[number]).dag_id}.{snapshot.tasks[number].task_id}"
        for number, templates in snapshot.templates.items()
        if any(invalid_template.check(snapshot._replace(templates={number: templates}), evaluation.project))
    )


ACCUSED = Product("accused", accused)


def test_each_task_that_is_accused_fails_to_render(airflow, ask_airflow, write):
    cases = {name: read_case(name) for name in CASES if name.startswith("invalid-template/")}
    cases = {name: files for name, (case, files) in cases.items() if case["airflow"] == airflow[0]}
    texts = {f"{name}/{path}": MARKER.sub("", text) for name, files in cases.items() for path, text in files.items()}
    root = write(texts | {f"{name}/dagcheck.toml": "" for name in cases})
    tasks = set()
    for name in cases:
        analyser = Analyser(load_project(root / name, rules=RULES, airflow_version=airflow[0]), use_cache=False)
        analyser.run(also=[ACCUSED])
        tasks.update(task for found in analyser.made(ACCUSED).values() for task in found or ())

    failures = ask_airflow(CONTEXTS + RENDER, list(cases))

    tasks &= failures.keys()
    assert len(tasks) > 10
    assert {task for task in tasks if not failures[task]} == set()
    assert {failures[task] for task in tasks} <= {
        *("UndefinedError", "TemplateNotFound", "TemplateSyntaxError", "TemplateAssertionError", "AttributeError"),
        "TypeError",
    }
    assert sum(failure is None for failure in failures.values()) > 5


RENDER_PAIRS = """
from airflow.operators.empty import EmptyOperator

with airflow.DAG("a", schedule="@daily", start_date=DAY):
    task = EmptyOperator(task_id="a")
answer = [[task.render_template("{{ %s }}" % each, context_in_2(task)) for each in pair] for pair in question]
"""


def test_a_successor_renders_what_the_old_name_did(airflow, ask_airflow):
    if airflow[0].startswith("3."):
        pytest.skip("only Airflow 2 has the old names")
    pairs = [(old, new.jinja) for old, new in SUCCESSORS.items() if new.is_equal or old.startswith("next_")]
    rendered = ask_airflow(CONTEXTS + RENDER_PAIRS, pairs)
    assert [old for old, _ in rendered] == [new for _, new in rendered]
    assert all(old.startswith("2026") for old, _ in rendered)
