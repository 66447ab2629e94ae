"""Corners of Airflow's graph that the generator seldom or never reaches, some of which differ between releases."""

from textwrap import dedent

import pytest
from differential.compare import compare_project

PRELUDE = """\
import logging
import os
from datetime import timedelta
from airflow import DAG, XComArg
from airflow.decorators import task, task_group, teardown
from airflow.exceptions import AirflowException, DuplicateTaskIdFound, TaskNotFound
from airflow.operators.bash import BashOperator
from airflow.operators.empty import EmptyOperator
from airflow.utils.edgemodifier import Label
from airflow.utils.task_group import TaskGroup

HOUR = timedelta(hours=1)
def flag(): return os.getenv("DAGCHECK_A")
def op(name, **options): return EmptyOperator(task_id=name, **options)
@task
def f(x=None, y=None): pass
@task_group
def g(x=None): f(x)
"""
BOTH_WAYS = ({}, {"DAGCHECK_A": "1"})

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
    "teardown as a context": """
        with DAG("d"), TaskGroup("group") as group:
            with op("end").as_teardown(setups=op("start")): op("first") >> op("second"); op("other")""",
    "setup as a context": """
        with DAG("d"):
            start, early = op("start").as_setup(), op("early")
            start >> op("end").as_teardown()
            with start as context: early >> op("work"); f.expand(x=[1])
            with op("alone").as_setup() as context: context.add_task(op("outer")); teardown(f.function)()""",
    "results at any depth": """
        from typing import NamedTuple
        class Pair(NamedTuple):
            x: object
        with DAG("d"): f({"k": [(f(), {f.override(task_id="deep")().operator.task_id: f()})]}, Pair(f()))""",
    "an operator stands for the results that it holds": """
        with DAG("d"): f(BashOperator(task_id="b", bash_command=f()))""",
    "results outside template fields": """
        with DAG("d"): BashOperator(task_id="b", bash_command="true", skip_on_exit_code=[f()], env={"k": f()})""",
    "result for a flavour's own field": 'with DAG("d"): task.bash(env={"k": f()})(f.function)()',
    "result only shown": """
        with DAG("d"): t = f(); logging.getLogger("x").info("made %s", [t]); f(t.__str__(), os.getcwd())""",
    "method of an unknown text": 'with DAG("d"): f(os.getenv("PATH").upper(), f())',
    "result added to a field in place": """
        class Own(BashOperator):
            def __init__(self, given, **kwargs):
                super().__init__(bash_command="true", env={}, **kwargs)
                self.env["GIVEN"] = given
        with DAG("d"): Own(given=f(), task_id="own")""",
    "field replaced in the constructor": """
        class Own(BashOperator):
            def __init__(self, **kwargs):
                super().__init__(**kwargs)
                self.bash_command = "true"
        with DAG("d"): Own(bash_command=f(), task_id="own")""",
    "own operator called": 'class Own(EmptyOperator): pass\nwith DAG("d"): Own(task_id="t")()',
    "relatives": """
        with DAG("d") as d:
            op("a") >> op("b") >> op("c")
            for t in d.tasks:
                if not t.get_direct_relatives(upstream=True): op("before") >> t
                if "b" in t.upstream_task_ids: t >> op("after")""",
    "children of a group": """
        with DAG("d"):
            with TaskGroup("outer") as outer: op("a"); g()
            outer.children["outer.a"] >> outer.get_child_by_label("g") >> op(f"n{len(outer.children)}")""",
    "lists added in place": """
        import functools, operator
        with DAG("d"): [op(name) for name in functools.reduce(operator.iadd, [["a"], ["b"]], [])]""",
}

# The graph is the same whether or not DAGCHECK_A is set.
SAME = {
    "one id for two operators": """
        with DAG("d"):
            if flag(): t = op("t")
            else: t = BashOperator(task_id="t", bash_command="true")
            op("a") >> t >> op("b"); t.set_downstream(op("c")); f(t.output)""",
    "early return into a group that is no prefix": """
        def place(aside):
            if flag():
                with aside: return g()
            return g()
        with DAG("d") as d:
            aside = TaskGroup("aside", prefix_group_id=False)
            op("a") >> place(aside) >> op("b")
            op(f"n{len(d.tasks)}")""",
    "renamed alike in each arm": """
        with DAG("d"):
            with TaskGroup("outer") as outer:
                f()
                x = f(f()) if flag() else f(f())
                f(x)
            outer >> op("end")""",
    "lists from each arm": """
        from airflow.models.baseoperator import chain
        def pair(stem):
            if flag(): return [op(stem + "1"), op(stem + "2")]
            return [op(stem + name) for name in "12"]
        with DAG("d"): chain(op("start"), pair("a"), pair("b"))""",
    "arm that repeats an edge": """
        with DAG("d"):
            a, b = op("a"), op("b"); a >> b
            if flag(): b << a""",
    "other arm raises": """
        with DAG("d"):
            if not os.getenv("DAGCHECK_B"): op("t")
            else: raise ValueError""",
    "result that is also linked outright": """
        with DAG("d"): x = f(); x >> f(x if flag() else None)""",
    "constructor with two ways to its base": """
        class Own(EmptyOperator):
            def __init__(self, **kwargs):
                if flag(): super().__init__(retries=1, **kwargs)
                else: super().__init__(**kwargs)
        with DAG("d"): Own(task_id="a") >> Own(task_id="b")""",
}

# It is not, though the arms look alike.
DIFFERENT = {
    "edge in one arm": """
        with DAG("d"):
            a = op("a")
            if flag(): a >> op("b")
            else: op("b")""",
    "group that holds the task in one arm": """
        with DAG("d"):
            aside = TaskGroup("aside", prefix_group_id=False); op("in", task_group=aside)
            op("t", task_group=aside) if flag() else op("t")
            aside >> op("end")""",
    "role in one arm": """
        with DAG("d"):
            with TaskGroup("group") as group:
                t = op("a") >> op("t")
                if flag(): t.as_teardown()
            group >> op("end")""",
    "same ids, other ends": """
        with DAG("d"): a, b = op("a"), op("b"); (a if flag() else b) >> op("c")""",
    "lists in another order": """
        from airflow.models.baseoperator import chain
        with DAG("d"): a, b = op("a"), op("b"); chain([a, b] if flag() else [b, a], [op("c"), op("e")])""",
    "raise that is caught": """
        with DAG("d"):
            try:
                if flag(): raise ValueError
                else: op("t")
            except ValueError: pass""",
    "result in one arm": 'with DAG("d"): x = f(); f(x if flag() else None)',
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
    "result behind a property": """
        class Own(EmptyOperator):
            template_fields = ("source",)
            source = property(lambda self: self.hidden)
            def __init__(self, given, **kwargs):
                super().__init__(**kwargs)
                self.hidden = given
        with DAG("d"): Own(given=f(), task_id="own")""",
    "nested contexts": """
        with DAG("d"), op("end").as_teardown(setups=op("start")):
            with op("stop").as_teardown(setups=op("go")): op("work")""",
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


def compare(real, write, source, environments=({},), **options):
    root = write({"dags/corner.py": f"{PRELUDE}{dedent(source)}\n"})
    tally = compare_project(real, root, environments, **options)
    assert tally.files == 1
    assert not tally.disagreements
    return tally


@pytest.mark.parametrize("source", KNOWN.values(), ids=KNOWN)
def test_the_model_knows_it_all(real, write, source):
    tally = compare(real, write, source)
    assert tally.known == tally.facts


@pytest.mark.parametrize("source", SAME.values(), ids=SAME)
def test_a_condition_that_does_not_change_the_graph_leaves_it_known(real, write, source):
    tally = compare(real, write, source, BOTH_WAYS)
    assert tally.known == tally.facts


@pytest.mark.parametrize("source", DIFFERENT.values(), ids=DIFFERENT)
def test_a_condition_that_changes_the_graph_is_not_passed_over(real, write, source):
    tally = compare(real, write, source, BOTH_WAYS)
    assert not tally.failures
    assert tally.known != tally.facts


@pytest.mark.parametrize("source", DOUBTFUL.values(), ids=DOUBTFUL)
def test_the_model_says_nothing_false(real, write, source):
    assert not compare(real, write, source).failures


@pytest.mark.parametrize("source", KNOWN.values(), ids=KNOWN)
def test_it_holds_for_either_airflow_when_the_version_is_not_told(real, write, source):
    compare(real, write, source, tells_version=False)


def test_an_asset_is_a_dag_of_one_task(real, write):
    source = """
        from airflow.sdk import asset
        @asset(schedule=None, name="named")
        def plain(): pass
        @asset(schedule=plain, dag_id="other")
        @task(task_id="inner")
        def decorated(): pass
        @asset.multi(schedule=None, outlets=[plain])
        def several(): pass"""
    if real.version.startswith("2"):
        pytest.skip("Airflow 2 has no `@asset`")
    tally = compare(real, write, source)
    assert (tally.known["DAG"], tally.known["task"], tally.known["cycle"]) == (3, 3, 3)


def test_the_second_argument_of_a_group_depends_on_the_release(real, write):
    second = {"2": "False", "3": "'Shown name'"}[real.version[0]]
    source = f'with DAG("d"), TaskGroup("a", {second}): op("t")'
    assert compare(real, write, source).share_known == 1
    assert compare(real, write, source, tells_version=False).share_known < 1
