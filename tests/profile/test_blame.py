"""A failure is the guard's only if a placeholder or a blocked call led to it."""

import pytest

PRELUDE = """
import json, os, sys, yaml
from datetime import datetime, timedelta
from airflow import DAG
from airflow.models import Variable
from airflow.operators.bash import BashOperator
from airflow.utils.task_group import TaskGroup
env = Variable.get("env")
args = {"email": Variable.get("email"), "retries": int(Variable.get("retries"))}
dag = DAG("d", default_args=args, schedule=None, start_date=datetime(2024, 1, 1))
def task(name, **more):
    return BashOperator(task_id=name, bash_command=f"run {env}", dag=dag, **more)
"""
OWN_MISTAKES = {
    "name": "task('a') >> lod",
    "name_in_loop": "for table in Variable.get('tables', deserialize_json=True):\n    task(table) >> lod",
    "name_in_branch": "if env != 'prod':\n    task('a') >> lod",
    "name_in_decorated": "import airflow.decorators as d\n@d.dag(default_args=args)\ndef f():\n    lod\nf()",
    "method": "first = task('a')\nfirst.set_upstrem(task('b'))",
    "module_attribute": "task('a', execution_timeout=datetime.delta(args['retries']))",
    "key": "task('a', owner=args['ownr'])",
    "field": "class C:\n    def __init__(self):\n        self.bucket = env\nc = C()\nc.bukcet",
    "keyword": "task('a', emial=env)",
    "missing_argument": "BashOperator(task_id=env, dag=dag)",
    "own_function": "task(env, 'extra')",
    "duplicate": "task('a'); task('a')",
    "duplicate_from_variable": "task(f'load_{env}'); task(f'load_{env}')",
    "duplicate_group": "TaskGroup('g', dag=dag, default_args=args); TaskGroup('g', dag=dag, default_args=args)",
    "task_id": "task('no spaces')",
    "trigger_rule": "task('a', trigger_rule='all_sucess', pool=env)",
    "cron": "other = DAG('o', default_args=args, schedule='61 * * * *', start_date=datetime(2024, 1, 1))",
    "date": "DAG('o', default_args=args, start_date=datetime(2024, 13, 1))",
    "cycle": "a, b = task(env), task('b')\na >> b >> a",
    "lists": "a, b = task('a'), task('b')\n[a] >> [b]",
    "import": "import helprs",
    "file": "task('a', doc=open('absent.sql').read(), pool=env)",
    "raises": "with dag:\n    raise ValueError('unfinished')",
}
CAUSED = {
    "lookup": "{'dev': 1}[env]",
    "check": "if env not in ('dev', 'prod'):\n    raise ValueError('unknown stage')",
    "check_in_helper": "def size(stage):\n    if stage == 'dev':\n        return 1\n    raise ValueError\nsize(env)",
    "asserts": "assert env.lower() in ('dev', 'prod')",
    "exits": "if env != 'prod':\n    sys.exit('only in production')",
    "unbound": "if env == 'dev':\n    size = 1\nelif env == 'prod':\n    size = 8\ntask('a', retries=size)",
    "none": "settings = {'dev': {'size': 1}}.get(env)\nsettings['size']",
    "none_for_airflow": "name = {'dev': 'a'}.get(env)\ntask(name)",
    "number": "1 / (args['retries'] - 1)",
    "filtered": "chosen = [t for t in json.loads(Variable.get('tables')) if t['on'] is True]\nchosen[0]",
    "parsed": "yaml.safe_load(Variable.get('text'))['key']",
    "date": "datetime.strptime(Variable.get('start'), '%Y-%m-%d')",
    "cron": "other = DAG('o', schedule=Variable.get('cron'), start_date=datetime(2024, 1, 1))",
    "file": "open(f'settings/{env}.yaml')",
    "other_branch": "path = 'x'\nif env != 'prod':\n    open('local.yaml')",
    "unpacked": "BashOperator(dag=dag, **Variable.get('task', deserialize_json=True))",
    "type": "timedelta(minutes=Variable.get('wait', deserialize_json=True))",
}


@pytest.fixture(scope="module")
def blamed(airflow, new_project):
    files = {f"dags/own_{name}.py": PRELUDE + code for name, code in OWN_MISTAKES.items()}
    files |= {f"dags/caused_{name}.py": PRELUDE + code for name, code in CAUSED.items()}
    files["dags/no_dag.py"] = PRELUDE.partition("args =")[0] + "if env == 'prod':\n    dag = DAG('d', schedule=None)"
    files["dags/distinct.py"] = PRELUDE + "for key in 'ab':\n    task(Variable.get(key, deserialize_json=True)['id'])"
    return new_project(airflow[1], files).profile()


@pytest.mark.parametrize(("prefix", "status"), [("own_", "failed"), ("caused_", "stopped")])
def test_who_is_to_blame(blamed, prefix, status):
    files = {name: file for name, file in blamed.files.items() if name.startswith(prefix)}
    assert len(files) > 10
    assert {name: file["error"] or file["stopped"] for name, file in files.items() if file["status"] != status} == {}


def test_a_file_whose_dag_the_placeholder_left_out_is_not_measured(blamed):
    assert blamed.files["no_dag"]["status"] == "stopped"


def test_placeholders_do_not_clash_as_ids(blamed):
    assert blamed.files["distinct"]["tasks"] == 2


def test_a_file_that_was_not_measured_fails_the_run_and_says_what_to_pass(one_airflow, new_project):
    done = new_project(one_airflow, {"dags/a.py": PRELUDE + CAUSED["lookup"]}).run()
    assert done.returncode == 1
    assert "pass --variables FILE with a value for email, env, retries, or pass --live" in done.stdout
    assert "fits" not in done.stdout
