"""What each test of a policy accepts, how its findings read, and that its values are those of real Airflow."""

import json
import re

import pytest

from dagcheck.analysis import Analyser
from dagcheck.analysis.checker import Checker
from dagcheck.analysis.forms import Forms
from dagcheck.cache import Cache
from dagcheck.datafiles import load
from dagcheck.project import policies
from dagcheck.project.files import Files
from dagcheck.project.load import load_project
from dagcheck.rules import RULES
from dagcheck.rules.policies.reading import dag_value, task_value
from dagcheck.rules.policies.verdicts import passes
from dagcheck.syntax.stack import on_deep_stack

START = """\
import os
from datetime import datetime, timedelta
from functools import partial

import acme
import pendulum
from airflow import DAG
from airflow.decorators import dag, task, teardown
from airflow.operators.bash import BashOperator
from airflow.utils.trigger_rule import TriggerRule

def notify(context): pass
def shrug(context): pass
X = os.environ["X"]
MADE = [acme.Notifier(), acme.callback_for("a")]
"""


@pytest.fixture
def check(write):
    def run(settings, code, version="2.10", **files):
        root = write({"dagcheck.toml": settings.encode(), "dags/a.py": (START + code).encode(), **files})
        return Analyser(
            load_project(root, rules=RULES, airflow_version=version, select=["DAG5"]), use_cache=False
        ).run()

    return run


def policy(*lines, name="p"):
    return "\n".join(["[[policies]]", f'name = "{name}"', *lines, ""])


def one_task(arguments, dag_arguments=""):
    return f"with DAG('d', {dag_arguments}):\n    BashOperator(task_id='t', bash_command='true', {arguments})\n"


# For each test: the arguments that pass, those that fail, and those that cannot be told.
VERDICTS = {
    "dag.tags = { required = true }": (
        ["tags=['a']", "tags=[X]"],
        ["", "tags=[]", "tags=None"],
        ["tags=acme.TAGS", "**acme.MORE"],
    ),
    'dag.tags = { contains = ["team:*", "a"] }': (
        ["tags=['a', f'team:{X}']"],
        ["tags=['a']", "tags=['team:x', 'ab']", "tags=['a', f'x{X}']"],
        ["tags=['a', X]", "tags=X.split()"],
    ),
    'dag.tags = { one-of = ["a", "b"] }': (["", "tags=['b', 'a']"], ["tags=['a', 'c']", "tags=[X, 'c']"], ["tags=[X]"]),
    'dag.tags = { equals = ["a", "b"] }': (["tags=['b', 'a']"], ["", "tags=['a']"], ["tags=['a', X]"]),
    "dag.tags = { max = 1 }": (["", "tags=['a']"], ["tags=['a', 'b']"], ["tags=X.split()"]),
    'dag.schedule = { none-of = ["* * * * *"] }': (
        ["schedule='0 * * * *'", "schedule=None"],
        ["schedule='* * * * *'", "schedule_interval='* * * * *'"],
        ["timetable=acme.Often()"],
    ),
    'dag.schedule = { equals = "" }': (["schedule=None", "schedule_interval=None"], ["", "schedule='@daily'"], []),
    "dag.schedule = { min = 3600 }": (
        ["schedule=timedelta(hours=1)"],
        ["schedule=timedelta(minutes=5)"],
        ["schedule='@daily'"],
    ),
    "dag.start_date = { min = 2020-01-01 }": (
        ["start_date=datetime(2020, 1, 1)", "default_args={'start_date': pendulum.datetime(2021, 1, 1, tz='UTC')}"],
        ["", "start_date=datetime(2019, 12, 31)"],
        ["start_date=datetime.now()"],
    ),
    'dag.description = { required = false, matches = ".{3,}" }': (
        ["", "description='a\\nb'"],
        ["description='ab'"],
        ["description=X"],
    ),
    'dag.id = { matches = "[a-c]" }': ([], [""], []),
    "dag.default_args.retries = { max = 3 }": (
        ["default_args={'retries': 3}"],
        ["", "default_args={}", "default_args={'retries': 4}"],
        ["default_args={**acme.MORE}", "default_args=acme.defaults()"],
    ),
    'dag.params = { contains = "stage" }': (["params={'stage': X}"], ["", "params={'a': 1}"], ["params={X: 1}"]),
    'task.owner = { matches = "[a-z]+" }': (["", "owner='data'"], ["owner='data team'"], ["owner=f'a{X}'"]),
    'task.owner = { matches = "^team_" }': (["owner='team_data'"], ["owner='my_team_'"], []),
    'task.owner = { none-of = ["airflow"] }': (
        ["owner='a'", "owner=f'team-{X}'"],
        ["", "owner='airflow'"],
        ["owner=X"],
    ),
    "task.retries = { required = true, max = 3 }": (
        ["retries=0", "retries='3'"],
        ["retries=4", "retries=None"],
        ["retries=int(X)"],
    ),
    "task.execution_timeout = { max = 60 }": (
        ["execution_timeout=timedelta(minutes=1)"],
        ["", "execution_timeout=timedelta(1)"],
        [],
    ),
    'task.email = { contains = "*@acme.com" }': (
        ["email='a@acme.com'", "email=['b', 'a@acme.com']"],
        ["", "email=['b']"],
        [],
    ),
    'task.pool = { equals = "default_pool" }': (["", "pool=None"], ["pool='a'"], []),
    'task.trigger_rule = { none-of = ["all_done"] }': (
        ["", "trigger_rule=TriggerRule.ONE_FAILED"],
        ["trigger_rule=TriggerRule.ALL_DONE"],
        [],
    ),
    "task.on_failure_callback = { required = true }": (
        [
            "on_failure_callback=notify",
            "on_failure_callback=partial(acme.page)",
            "on_failure_callback=acme.page",
            "on_failure_callback=MADE[0]",
        ],
        ["", "on_failure_callback=[]"],
        ["on_failure_callback=MADE[1]"],
    ),
    'task.on_failure_callback = { contains = "notify" }': (
        [
            "on_failure_callback=notify",
            "on_failure_callback=[shrug, acme.notify]",
            "on_failure_callback=partial(notify)",
        ],
        ["", "on_failure_callback=shrug"],
        ["on_failure_callback=acme.page", "on_failure_callback=lambda context: notify(context)"],
    ),
    'task.env = { equals = { a = "1" } }': (["env={'a': '1'}"], ["", "env={'a': '1', 'b': '2'}"], ["env={'a': X}"]),
    'task.operator = { one-of = ["@task"] }': ([], [""], []),
}


@pytest.mark.parametrize("test", VERDICTS)
def test_what_passes_fails_and_is_unchecked(test, check):
    cases = [(arguments, verdict) for each, verdict in zip(VERDICTS[test], "+-?", strict=True) for arguments in each]
    code = "".join(one_task(*((each, "") if test.startswith("task") else ("", each))) for each, _ in cases)
    report = check(policy(test), code)
    found = dict.fromkeys(range(len(cases)), "+")
    for verdict, places in (
        ("?", [each.link.place for each in report.unchecked]),
        ("-", [each.place for each in report.findings]),
    ):
        found |= {(place.line - START.count("\n") - 1) // 2: verdict for place in places}
    assert [(arguments, found[number]) for number, (arguments, _) in enumerate(cases)] == cases


def test_how_findings_read(check):
    tests = ['dag.tags = { contains = "team:*" }', "task.retries = { min = 2 }", 'task.owner = { one-of = ["a", "b"] }']
    report = check(
        policy(*tests) + policy('message = "Be patient"', 'level = "warning"', tests[1], name="q"),
        one_task("owner='c'"),
    )
    assert [(each.level, each.message, each.help) for each in report.findings] == [
        (
            "error",
            'policy `p`: DAG `d` has no `tags`, which must contain "team:*"',
            "`dagcheck explain p` shows the policy",
        ),
        (
            "error",
            "policy `p`: task `t` leaves `retries` at Airflow's default, 0, but it must be at least 2",
            "set `retries` on the task or in `default_args`; `dagcheck explain p` shows the policy",
        ),
        (
            "error",
            'policy `p`: `task.owner` is "c", but must be one of "a", "b"',
            "`dagcheck explain p` shows the policy",
        ),
        (
            "warning",
            "policy `q`: task `t` leaves `retries` at Airflow's default, 0, but it must be at least 2",
            "Be patient",
        ),
    ]


def test_the_parameters_of_a_dag_function_are_params(check):
    code = "@dag()\ndef one(stage='dev'): pass\none()\n@dag()\ndef other(): pass\nother()"
    [finding] = check(policy('dag.params = { contains = "stage" }'), code).findings
    assert "DAG `other`" in finding.message


def test_a_credential_is_not_repeated(check):
    [finding] = check(
        policy('task.env.API_TOKEN = { matches = "^[{]" }'), one_task("env={'API_TOKEN': 'hunter2hunter2'}")
    ).findings
    assert "hunter2" not in finding.message


def test_a_default_that_differs_between_possible_releases_is_unchecked(check):
    settings, code = policy("dag.catchup = { equals = false }", "task.retries = { max = 0 }"), one_task("")
    verdicts = {version: check(settings, code, version) for version in ("2", "3", None)}
    assert {version: (len(each.findings), len(each.unchecked)) for version, each in verdicts.items()} == {
        "2": (1, 0),
        "3": (0, 0),
        None: (0, 1),
    }


def test_the_clusters_configuration_comes_before_airflows_default(check):
    settings = policy("task.retries = { min = 2 }", 'task.owner = { equals = "Data" }')
    config = "[core]\ndefault_task_retries = 1\n[operators]\ndefault_owner = Data\n"
    [finding] = check(settings, one_task(""), **{"airflow.cfg": config}).findings
    assert "leaves `retries` at the cluster's default, 1" in finding.message
    assert check(settings + "[cluster]\nretries = 2", one_task("")).findings == []


def test_a_cluster_policy_whose_code_is_elsewhere_may_set_any_default(check):
    files = {"config/airflow_local_settings.py": "from acme.policies import task_policy"}
    report = check(policy("task.retries = { min = 2 }"), one_task("") + one_task("retries=1"), **files)
    assert (len(report.findings), len(report.unchecked)) == (1, 1)


def test_a_policy_is_not_called_idle_where_dags_or_tasks_may_be_hidden(check):
    settings = policy('where.operator = "DbtOperator"', "task.retries = { min = 2 }")
    [idle] = check(settings, one_task("")).findings
    assert (idle.level, idle.place[:2], idle.message) == (
        "warning",
        ("dagcheck.toml", 2),
        "policy `p` matches no task that takes `retries`",
    )
    hidden = check(settings, "d = DAG('d')\nacme.add_tasks(d)")
    assert (hidden.findings, len(hidden.unchecked)) == ([], 1)


def test_a_baseline_records_each_policy_apart_and_the_summary_counts_what_is_unchecked(write, dagcheck):
    retries = policy("task.retries = { min = 2 }", "dag.description = { required = true }")
    write({"dagcheck.toml": retries, "dags/a.py": START + one_task("", "description=X")})
    dagcheck("--write-baseline")
    for _ in ("cold", "warm"):
        done = dagcheck()
        assert done.returncode == 0
        assert "; 1 policy value could not be checked" in done.stdout
    write({"dagcheck.toml": retries + policy("task.retries = { min = 1 }", name="q")})
    document = json.loads(dagcheck("--format", "json").stdout)
    assert [each["subject"] for each in document["findings"]] == ["q: task.retries"]
    assert [(each["name"], each["count"]) for each in document["unchecked"]] == [("p", 1)]


def test_an_idle_policy_is_reported_when_the_whole_dag_folder_is_named(write, dagcheck):
    settings = policy('where.tag = "prod"', "dag.catchup = { equals = false }")
    write(
        {
            "dagcheck.toml": settings,
            **{f"dags/{name}.py": f"from airflow import DAG\nd = DAG('{name}')" for name in "ab"},
        }
    )
    assert "policy `p` matches no DAG" in dagcheck("check", "dags").stdout
    assert "policy" not in dagcheck("check", "dags/a.py").stdout


def test_explain_shows_a_policy(write, dagcheck):
    lines = ['message = "Be [b]patient"', 'where = { path = "dags/", tag = ["a", "b"] }', 'unless.operator = "@task"']
    write({"dagcheck.toml": policy(*lines, "task.retries = { min = 2, max = 5 }", name="patient")})
    assert dagcheck("explain", "Patient").stdout.splitlines()[:7] == [
        "policy patient  error",
        "Be [b]patient",
        "",
        "Applies to: DAGs in dags/, with the tag a or b",
        "Except: tasks that use @task",
        "",
        "   task.retries must be at least 2 and be at most 5",
    ]
    assert re.search(r"policy +patient +error +Be", dagcheck("explain").stdout)
    assert "did you mean `patient`?" in dagcheck("explain", "pateint").stderr


DAGS = '''
from airflow.sensors.bash import BashSensor
from airflow.utils.task_group import TaskGroup

class Own(BashOperator):
    def __init__(self, retries=7, **kwargs):
        super().__init__(retries=retries, queue="own", **kwargs)

with DAG("plain", start_date=datetime(2024, 1, 1)) as plain:
    BashOperator(task_id="bash", bash_command="true")
    BashSensor(task_id="sensor", bash_command="true")
    BashOperator(task_id="last", bash_command="true").as_teardown()
    Own(task_id="own", bash_command="true")

@dag(start_date=datetime(2024, 1, 1), tags=["a"], default_args={"retries": 2, "owner": "data", "poke_interval": 5})
def decorated(stage="dev"):
    """About it."""
    @task
    def first() -> dict:
        """About this."""
    first()
    with TaskGroup("group", default_args={"retries": 3}):
        Own(task_id="own", bash_command="true", default_args={"pool": "p"})
        BashSensor(task_id="sensor", bash_command="true", owner="ops")
        first.override(task_id="second", priority_weight=4)()

built = decorated()
'''
REAL_VALUES = """
import datetime, enum, os
os.environ.update(question["environment"])
import sys, unittest.mock
sys.modules["acme"] = unittest.mock.Mock()
with open("dags.py", "w") as file:
    file.write(question["code"])
import dags

def plain(value):
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if isinstance(value, enum.Enum):
        return value.value
    if hasattr(value, "get_weight"):
        return type(value).__name__.removeprefix("_").removesuffix("PriorityWeightStrategy").lower()
    if value is None or isinstance(value, (str, int, float)):
        return "" if value is None else value
    return sorted(value) if isinstance(value, (list, set)) and all(isinstance(each, str) for each in value) else None

def values(thing, names):
    found = {name: plain(getattr(thing, name)) for name in names if hasattr(thing, name)}
    return {name: value for name, value in found.items() if value is not None}

answer = []
for dag in (dags.plain, dags.built):
    schedule = plain(dag.schedule if hasattr(dag, "schedule") else dag.schedule_interval)
    answer.append([dag.dag_id, None, {**values(dag, question["dag"]), "schedule": schedule}])
    answer += [[dag.dag_id, task.task_id, values(task, question["task"])] for task in dag.tasks]
"""
# Those that teams test, and that must never be left unchecked.
USUAL = "catchup schedule tags max_active_runs description owner retries retry_delay pool queue email execution_timeout"
FILLED_IN = "display_name|filepath|default_args"  # by Airflow, while a policy asks what the code gives
CONFIGURATION = {
    "AIRFLOW__CORE__MAX_ACTIVE_TASKS_PER_DAG": "3",
    "AIRFLOW__CORE__MAX_ACTIVE_RUNS_PER_DAG": "2",
    "AIRFLOW__CORE__DEFAULT_TASK_RETRIES": "4",
    "AIRFLOW__CORE__DEFAULT_TASK_RETRY_DELAY": "30",
    "AIRFLOW__CORE__DEFAULT_TASK_WEIGHT_RULE": "absolute",
    "AIRFLOW__CORE__DEFAULT_TASK_EXECUTION_TIMEOUT": "90",
    "AIRFLOW__OPERATORS__DEFAULT_OWNER": "Platform",
    "AIRFLOW__OPERATORS__DEFAULT_QUEUE": "batch",
    "AIRFLOW__EMAIL__DEFAULT_EMAIL_ON_FAILURE": "False",
    "AIRFLOW__EMAIL__DEFAULT_EMAIL_ON_RETRY": "False",
    "AIRFLOW__SENSORS__DEFAULT_TIMEOUT": "600",
    "AIRFLOW__SCHEDULER__CATCHUP_BY_DEFAULT": "False",
}


@pytest.mark.parametrize("configuration", [{}, CONFIGURATION], ids=["stock", "configured"])
def test_every_value_that_a_policy_sees_is_the_one_in_real_airflow(configuration, airflow, ask_airflow, write):
    names = {target: list(load("schema.json")["definitions"][target]["properties"]) for target in ("dag", "task")}
    names = {target: [name for name in each if not re.search(FILLED_IN, name)] for target, each in names.items()}
    real = ask_airflow(REAL_VALUES, {"code": START + DAGS, "environment": {"X": "x", **configuration}, **names})
    dockerfile = "FROM apache/airflow\n" + "".join(f"ENV {name}={value}\n" for name, value in configuration.items())
    root = write({"dags/a.py": (START + DAGS).encode(), "Dockerfile": dockerfile})
    project = load_project(root, rules=RULES, airflow_version=airflow[0])
    checker = Checker(project, project.folders[0], Forms(Cache(str(root), False)))
    snapshot, _ = on_deep_stack(lambda: checker.evaluate(checker.world(Files(root, {})), "dags/a.py"))
    dags = {dag.dag_id: dag for dag in snapshot.dags}

    verdicts = {}
    for dag_id, task_id, values in real:
        dag = dags[dag_id]
        task = next((task for task in dag.tasks if task.task_id == task_id), None)
        for name, value in values.items():
            if setting := task_value(task, dag, [name]) if task_id else dag_value(dag, [name]):
                test = policies.Test("equals", (value,))
                verdicts[dag_id, task_id, name, str(value)] = passes(
                    setting.value, test, policies.Constraint("dag", (), ())
                )
    assert [key for key, verdict in verdicts.items() if verdict is False] == []
    assert [key for key, verdict in verdicts.items() if verdict is None and key[2] in USUAL.split()] == []
    assert sum(verdict is True for verdict in verdicts.values()) > 250
