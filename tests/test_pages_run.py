"""Runs the examples of the DAG4xx pages in real Airflow: the bad one must fail, and the good one must work."""

import json
import os
import subprocess

import pytest
from test_pages import example

from dagcheck.analysis import Analyser
from dagcheck.project.load import load_project
from dagcheck.rules import RULES

NAMES = [name for name, rule in RULES.items() if rule.code.startswith("DAG4")]

# Examples share ids, so each has the DAG folder and a copy of the empty database to itself.
RUN_EACH_EXAMPLE = """
import glob, json, os, shutil, sys
import pendulum
from airflow import settings
from airflow.dag_processing.dagbag import DagBag
from airflow.utils import db
from croniter import croniter

def run():
    sys.path.insert(0, os.path.abspath("dags"))
    bag = DagBag(dag_folder=os.path.abspath("dags"))
    assert bag.dags and not bag.import_errors, bag.import_errors
    day = pendulum.datetime(2025, 6, 2)
    # A DAG that waits for another, or triggers it, runs after it.
    for dag in sorted(bag.dags.values(), key=lambda dag: "dag_id" in str([t.template_fields for t in dag.tasks])):
        date = croniter(dag.schedule, day).get_next(pendulum.DateTime) if isinstance(dag.schedule, str) else day
        yield str(dag.test(logical_date=date).state)

db.initdb()
settings.engine.dispose()
shutil.copy("airflow.db", "empty.db")
for folder in sys.argv[1:]:
    settings.Session.remove()
    settings.engine.dispose()
    for path in glob.glob("airflow.db-*"):
        os.remove(path)
    shutil.copy("empty.db", "airflow.db")
    shutil.rmtree("dags", ignore_errors=True)
    shutil.copytree(f"{folder}/dags", "dags")
    with open(f"{folder}/states.json", "w") as file:
        json.dump(list(run()), file)
    for name, module in list(sys.modules.items()):
        if str(vars(module).get("__file__")).startswith(os.path.abspath("dags")):
            del sys.modules[name]
"""


HEAD = """import sys
from airflow.providers.standard.operators.python import ExternalPythonOperator
from airflow.sdk import DAG, BaseOperator, BaseSensorOperator, task
with DAG("more"):
"""
# Faults that no page shows: the rule, the code, and what to replace in it to make it good.
MORE = {
    "field": (
        "task-crash",
        """class Query(BaseOperator):
            template_fields = ("sqll",)
            def __init__(self, sql, **others): super().__init__(**others); self.sql = sql
            def execute(self, context): pass
        Query(task_id="query", sql="SELECT 1")""",
        ("sqll", "sql"),
    ),
    "execute": (
        "task-crash",
        """class Load(BaseOperator):
            def exeucte(self, context): pass
        Load(task_id="load")""",
        ("exeucte", "execute"),
    ),
    "run": (
        "task-crash",
        """@task
        def day(dag_run): print(dag_run.execution_date)
        day()""",
        ("dag_run.execution_date", "getattr(dag_run, 'execution_date', None) or dag_run.logical_date"),
    ),
    "instance": (
        "task-crash",
        """@task
        def day(ti): print(ti.execution_date)
        day()""",
        ("execution_date", "start_date"),
    ),
    "sensor": (
        "callable-mismatch",
        """@task.sensor
        def ready(**context): return bool(context["execution_date"])
        ready()""",
        ("execution_date", "logical_date"),
    ),
    "elsewhere": (
        "callable-mismatch",
        """def add(one, other): pass
        ExternalPythonOperator(task_id="add", python=sys.executable, python_callable=add, op_args=[1])""",
        ("[1]", "[1, 2]"),
    ),
    "command": (
        "invalid-template",
        """@task.bash
        def stamp(table): return "echo {{ table }} {{ execution_date }}"
        stamp(table="orders")""",
        ("execution_date", "logical_date"),
    ),
    "arithmetic": (
        "invalid-template",
        """@task
        def show(day): print(day)
        show("{{ ds - macros.timedelta(1) }}")""",
        ("ds -", "logical_date -"),
    ),
    "param": (
        "callable-mismatch",
        """@task(params={"table": "orders"})
        def load(params): print(params["tables"])
        load()""",
        ("tables", "table"),
    ),
    "taken": (
        "callable-mismatch",
        """@task
        def load(ti, **context): print(context["ti"])
        load()""",
        ('context["ti"]', "ti"),
    ),
    "poke": (
        "callable-mismatch",
        """class Ready(BaseSensorOperator):
            def poke(self): return True
        Ready(task_id="ready")""",
        ("(self)", "(self, context)"),
    ),
    "database": (
        "task-crash",
        """@task
        def day(ti): print(ti.get_dagrun())
        day()""",
        ("get_dagrun()", "run_id"),
    ),
    "rendered": (
        "task-crash",
        """@task
        def follow(count): print(count + 1)
        follow("{{ 12 }}")""",
        ("count +", "int(count) +"),
    ),
    "whole": (
        "task-crash",
        """@task(retries=0)
        def count(): return {"rows": 12}
        @task
        def show(rows): print(rows)
        show(count()["rows"])""",
        ("retries=0", "multiple_outputs=True"),
    ),
    "nested": (
        "task-crash",
        """@task
        def count(): return 12
        @task
        def check(): assert count() == 12
        check()""",
        ("count() ==", "count.function() =="),
    ),
    "choice": (
        "task-crash",
        """@task.branch
        def choose(): return True
        @task
        def load(): pass
        choose() >> load()""",
        ("True", "'load'"),
    ),
    "in-code": (
        "unrendered-template",
        """@task
        def check(ds):
            import subprocess
            subprocess.run("test '{{ ds }}' = " + ds, shell=True, check=True)
        check()""",
        ("{{ ds }}", "2025-06-02"),
    ),
}


def more(name, heading):
    _, code, mend = MORE[name]
    return {"dags/more.py": f"{HEAD}        {code.replace(*mend) if heading == 'Good' else code}\n"}


@pytest.mark.parametrize("heading", ["Bad", "Good"])
@pytest.mark.parametrize("name", MORE)
def test_only_the_bad_one_of_each_further_pair_is_reported(name, heading, write):
    report = Analyser(load_project(write(more(name, heading)), rules=RULES), use_cache=False).run()
    found = [each.rule for each in report.findings if each.level == "error" or each.rule in NAMES]
    assert found == [MORE[name][0]] * (heading == "Bad")


def test_bad_examples_fail_and_good_ones_work(airflow, write):
    version, python = airflow
    if version.startswith("2."):
        pytest.skip("the examples are written for Airflow 3")
    folders = {f"{name}/{heading}": example(name, heading) for name in NAMES for heading in ("Bad", "Good")}
    folders |= {f"{name}/{heading}": more(name, heading) for name in MORE for heading in ("Bad", "Good")}
    root = write({f"{folder}/{path}": text for folder, files in folders.items() for path, text in files.items()})
    environment = {
        **os.environ,
        "AIRFLOW_HOME": str(root),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
        "AIRFLOW__SENSORS__DEFAULT_TIMEOUT": "0",  # a sensor looks once
    }
    command = [python, "-B", "-c", RUN_EACH_EXAMPLE, *folders]
    result = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True)

    assert result.returncode == 0, result.stderr
    works = {folder: set(json.loads((root / folder / "states.json").read_text())) == {"success"} for folder in folders}
    assert works == {folder: folder.endswith("Good") for folder in folders}
