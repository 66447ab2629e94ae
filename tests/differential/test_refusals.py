"""What Airflow refuses as it builds a DAG, each beside the nearest thing that it takes."""

import pytest
from differential.compare import compare_project

PRELUDE = """\
import json, logging, os
from datetime import datetime, timedelta
from airflow import DAG
from airflow.decorators import dag, task, task_group
from airflow.models import BaseOperator
from airflow.models.baseoperator import chain_linear, cross_downstream
from airflow.models.param import Param
from airflow.operators.empty import EmptyOperator
from airflow.operators.python import get_current_context
from airflow.utils.task_group import TaskGroup

def op(name, **options): return EmptyOperator(task_id=name, **options)
@task
def f(x=None): pass
def own(attribute):
    class Own(BaseOperator):
        def __init__(self, **options):
            super().__init__(**options)
            setattr(self, attribute, "a")
    return Own(task_id="own")
def factory(use):
    @dag(schedule=None)
    def made(size="a"): use(size)
    return made()
"""
DAG = 'other = DAG("other", start_date=datetime(2024, 1, 1), {})'.format
PAIRS = [
    ('op("a") >> {"b": op("b")}.values()', 'op("a") >> list({"b": op("b")}.values())'),
    ('(op(name) for name in "bc") >> op("a")', 'cross_downstream((op(name) for name in "bc"), [op("a")])'),
    ('chain_linear(op("a"), {"b": op("b")}.values())', 'chain_linear({"b": op("b")}.values(), op("a"))'),
    ('cross_downstream(op("a"), [op("b")])', 'cross_downstream([op("a")], op("b"))'),
    ('op("a").set_downstream(op("b"), op("c"))', 'op("a").set_downstream([op("b"), op("c")])'),
    ('op("a") >> op("b") > op("c")', 'op("a") >> op("b") >> op("c")'),
    ("f() > f()", "f() == f()"),
    ('[op("a")] + op("b")', '[op("a")] + [op("b")]'),
    ('f.expand(x=op("a"))', 'f.expand(x=op("a").output)'),
    ("f.expand(x=f)", "f.expand(x=f())"),
    ('f.expand(x={"a": 1}.keys())', 'f.expand(x={"a": 1})'),
    ("f.expand(x=map(str, [1]))", "f.expand(x=range(2))"),
    ("op(f())", "op(f().operator.task_id + '_next')"),
    ('os.path.join("a", f())', 'os.path.join("a", str(f()))'),
    ('json.dumps({"a": f()})', 'json.dumps({"a": f()}, default=str)'),
    ("factory(lambda size: size.upper())", "factory(lambda size: size.resolve)"),
    ("factory(lambda size: timedelta(days=size))", "factory(f)"),
    ("task(lambda self: 1)", "task_group(lambda self: 1)"),
    ("get_current_context()", "f(get_current_context)"),
    ('own("log")', 'own("logger_of_mine")'),
    ('own("dag_id")', 'own("owner")'),
    ('own("output")', 'own("params_used")'),
    ('TaskGroup("a").task_id', 'g = TaskGroup("a"); g.task_id = g.group_id; g.task_id'),
    (DAG("tags=[None]"), DAG('tags=["a" * 100]')),
    (DAG('tags=["a" * 101]'), DAG("tags=[]")),
    (DAG('schedule=("0 0 * * *",)'), DAG('schedule=("0 0 * * *")')),
]
ONLY_AIRFLOW_3_REFUSES = [
    DAG('params={"day": datetime(2024, 1, 1)}'),
    DAG('params={"day": Param(datetime.now())}'),
    'op("a", params={"wait": timedelta(1)})',
]
REWIRED = [
    'a.downstream_task_ids.remove("b"); b.upstream_task_ids.discard("a")',
    "a.downstream_task_ids = set(); b.upstream_task_ids = set()",
]


def failures(real, write, source):
    tally = compare_project(real, write({"dags/one.py": f'{PRELUDE}with DAG("d", schedule=None):\n    {source}\n'}))
    assert not tally.disagreements
    assert tally.known["file"] == 1
    assert tally.known["exception"] == tally.facts["exception"]
    return tally.failures


@pytest.mark.parametrize(("refused", "taken"), PAIRS, ids=[refused[-40:] for refused, _ in PAIRS])
def test_it_is_reported_as_airflow_raises_it(real, write, refused, taken):
    assert failures(real, write, refused) == 1
    assert failures(real, write, taken) == 0


@pytest.mark.parametrize("source", ONLY_AIRFLOW_3_REFUSES)
def test_params_must_suit_json(real, write, source):
    assert failures(real, write, source) == real.version.startswith("3")


@pytest.mark.parametrize("removal", REWIRED)
def test_a_dependency_that_is_turned_round_is_no_cycle(real, write, removal):
    assert failures(real, write, f'a, b = op("a"), op("b"); a >> b; {removal}; b >> a') == 0


def test_an_import_may_depend_on_what_is_installed(real, write):
    source = 'import importlib.util\n    if importlib.util.find_spec("airflow.sdk"): import airflow.sdk'
    assert failures(real, write, source) == 0
