"""Corners of Airflow's graph that the generator seldom or never reaches, some of which differ between releases."""

from textwrap import dedent

import pytest
from differential.compare import compare_project

PRELUDE = """\
import os
from datetime import timedelta
from airflow import DAG
from airflow.decorators import task, task_group, teardown
from airflow.exceptions import AirflowException, DuplicateTaskIdFound, TaskNotFound
from airflow.operators.bash import BashOperator
from airflow.operators.empty import EmptyOperator
from airflow.utils.edgemodifier import Label
from airflow.utils.task_group import TaskGroup

HOUR = timedelta(hours=1)
def op(name, **options): return EmptyOperator(task_id=name, **options)
@task
def f(x=None, y=None): pass
@task_group
def g(x=None): f(x)
"""

KNOWN = {
    "group repeated": 'with DAG("d"): g(); g(); g.override(group_id="g__7")(); g()',
    "group repeated in another": 'with DAG("d"), TaskGroup("outer"): g(); g()',
    "group thrice in another": 'with DAG("d"), TaskGroup("outer"): g(); g(); g()',
    "group named like an outer one": """
        with DAG("d"):
            g()
            with TaskGroup("outer"): g()""",
    "plain group named like its parent": 'with DAG("d"), TaskGroup("a"), TaskGroup("a"): op("t")',
    "group named like a task": 'with DAG("d"): op("g"); g()',
    "positional id of task_group is ignored": 'with DAG("d"): task_group("name")(g.function)()',
    "dotted group that is no prefix": 'with DAG("d"), TaskGroup("a.b", prefix_group_id=False): op("t")',
    "named parent": """
        with DAG("d"):
            outer = TaskGroup("outer", default_args={"execution_timeout": HOUR})
            op("t", task_group=TaskGroup("inner", parent_group=outer))""",
    "renaming continues from the highest suffix": 'with DAG("d"): op("f__4"); f(); f(); f.override(task_id="f__4")()',
    "zero suffix": 'with DAG("d"): op("f__0"); f(); f()',
    "label out of a group": """
        with DAG("d"):
            with TaskGroup("group"): a, b = op("a"), op("b")
            a >> Label("all of the group") >> op("c")
            op("d") >> Label("only this") >> a
            b << Label("all of the group") << op("e")""",
    "group waits for work, not teardowns": """
        with DAG("d"):
            with TaskGroup("group") as group:
                start, end = op("start"), op("end")
                start >> op("work") >> end.as_teardown(setups=start) >> op("last").as_teardown()
            group >> op("after")""",
    "teardown called twice": """
        clean = teardown(f.function)
        with DAG("d"): clean(); clean()""",
    "teardown overridden after a call": """
        clean = teardown(f.function)
        with DAG("d"): clean(); clean.override(task_id="again")()""",
    "teardown overridden for each call": """
        clean = teardown(f.function)
        with DAG("d"): op("work") >> [clean.override(task_id=name)() for name in "ab"]""",
    "mapped group": """
        @task_group
        def each(x, y): op("first"); f(x) >> f(y)
        with DAG("d"): each.partial(y=1).expand(x=f()); each.expand_kwargs(f()) >> op("end")""",
    "mapped in a mapped group": """
        @task_group
        def each(x): f.expand(x=x)
        with DAG("d"): each.expand(x=[[1]])""",
    "mapped over what is set": 'with DAG("d"): BashOperator.partial(task_id="b", cwd="a").expand(cwd=["b"])',
    "zipped outputs": 'with DAG("d"): f.expand(x=f().zip(f(), f()["key"].operator.output).map(str))',
    "partial keeps its place": """
        with DAG("d", default_args={"execution_timeout": HOUR}): waiting = BashOperator.partial(task_id="b")
        waiting.expand(bash_command=["true"])""",
    "joining late takes no defaults": """
        d = DAG("d", default_args={"execution_timeout": HOUR})
        op("a", dag=d) >> op("b"); d.add_task(op("c")); op("e").dag = d""",
    "two dags linked": 'a, b = DAG("a"), DAG("b"); op("t", dag=a) >> op("u", dag=b)',
    "dag.task": 'd = DAG("d"); d.task(f.function)(d.task(task_id="first")(f.function)())',
    "positional dag arguments": 'd = DAG("d", "a description")',
    "registered by a later with": 'def make():\n d = DAG("d")\n with d: op("t")\nmake()',
    "not registered": 'with DAG("d", auto_register=False): op("t")',
    "missing task caught": """
        d = DAG("d")
        try: d.get_task("t")
        except TaskNotFound: op("t", dag=d)""",
    "duplicate caught": """
        d = DAG("d"); op("t", dag=d)
        try: op("t", dag=d)
        except DuplicateTaskIdFound: op("u", dag=d)
        try: op("t", dag=d)
        except AirflowException: op("v", dag=d)""",
}

DOUBTFUL = {
    "label after one of two tasks": """
        with DAG("d"):
            first = op("a") if os.getenv("DAGCHECK_A") else op("b")
            [first] >> Label("l") >> op("c")""",
    "group linked to itself": """
        with DAG("d"):
            with TaskGroup("g") as group: op("a"); op("b")
            group >> group""",
    "empty group between tasks": 'with DAG("d"): op("a") >> TaskGroup("empty") >> op("b")',
    "group without an open dag": """
        d = DAG("d", default_args={"execution_timeout": HOUR})
        with TaskGroup("group", dag=d): t = op("t")
        op("a", dag=d) >> t""",
    "teardown as a context": """
        with DAG("d"), TaskGroup("group") as group:
            with op("end").as_teardown(setups=op("start")): op("work")""",
    "unknown decorator under task": """
        import tenacity
        @task
        @tenacity.retry(reraise=True)
        def patient(): pass
        @task_group
        @tenacity.retry(reraise=True)
        def section(): op("inner")
        with DAG("d"): patient(); section()""",
    "loop of unknown length": """
        with DAG("d"):
            tasks = [f(name) for name in os.environ.get("NAMES", "a b c").split()]
            for index in range(len(tasks) - 1): tasks[index] >> tasks[index + 1]""",
    "renamed in the order of a set": """
        with DAG("d"):
            for name in set("abcdexyz"): f(name) >> op(name)""",
    "chained in the order of a set": """
        with DAG("d"):
            last = op("start")
            for name in set("abcdexyz"): last = last >> op(name)
            last >> op("end")""",
    "copied dag": """
        import copy
        with DAG("d") as d: op("t")
        clone = copy.deepcopy(d)
        clone.dag_id = 'clone'""",
    "added only if absent": """
        with DAG("d") as d:
            op("t")
            if os.environ.get("MORE"): op("u")
            if "t" not in d.task_ids: op("t")""",
    "dag among unknown keywords": """
        import json
        d = DAG("d")
        op("t", **dict(json.loads(os.environ.get("OPTIONS", "{}")), dag=d))""",
}


def compare(real, write, source, **options):
    root = write({"dags/corner.py": f"{PRELUDE}{dedent(source)}\n"})
    tally = compare_project(real, root, environments=[{}], **options)
    assert tally.files == 1
    assert not tally.disagreements
    return tally


@pytest.mark.parametrize("source", KNOWN.values(), ids=KNOWN)
def test_the_model_knows_it_all(real, write, source):
    tally = compare(real, write, source)
    assert tally.known == tally.facts


@pytest.mark.parametrize("source", DOUBTFUL.values(), ids=DOUBTFUL)
def test_the_model_says_nothing_false(real, write, source):
    assert not compare(real, write, source).failures


@pytest.mark.parametrize("source", KNOWN.values(), ids=KNOWN)
def test_it_holds_for_either_airflow_when_the_version_is_not_told(real, write, source):
    compare(real, write, source, tells_version=False)


def test_the_second_argument_of_a_group_depends_on_the_release(real, write):
    second = {"2": "False", "3": "'Shown name'"}[real.version[0]]
    source = f'with DAG("d"), TaskGroup("a", {second}): op("t")'
    assert compare(real, write, source).share_known == 1
    assert compare(real, write, source, tells_version=False).share_known < 1
