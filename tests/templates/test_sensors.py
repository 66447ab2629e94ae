"""What is said of sensors, against real Airflow."""

import itertools
from datetime import datetime, timedelta

import pytest
from croniter import croniter

from dagcheck.analysis import Analyser
from dagcheck.project.load import load_project
from dagcheck.rules import RULES
from dagcheck.rules._crons import _as_cron

HEAD = """
from datetime import datetime, timedelta
from airflow import DAG
from airflow.sensors.external_task import ExternalTaskSensor
from airflow.utils.state import DagRunState, State, TaskInstanceState
"""
TARGETS = ["", "external_task_id='t'", "external_task_ids=['t']", "external_task_group_id='g'"]
STATES = [
    "allowed_states=['success', 'failed']",
    "allowed_states=['success', 'skipped']",
    "allowed_states='success'",
    "allowed_states=['SUCCESS']",
    "allowed_states=['succes']",
    "allowed_states=[State.SUCCESS], failed_states=[DagRunState.FAILED]",
    "allowed_states=[State.FAILED], failed_states=('failed',)",
    "allowed_states=['failed'], failed_states=['success']",
    "failed_states=['success']",
    "failed_states=[TaskInstanceState.UPSTREAM_FAILED]",
    "failed_states=['failed', 'queued'], allowed_states=None",
]
ARGUMENTS = [
    *(f"{target}, {states}".lstrip(", ") for target in TARGETS[:2] for states in STATES),
    *(f"{one}, {other}" for one, other in itertools.combinations(TARGETS[1:], 2)),
    "external_task_group_id='g', failed_states=['skipped']",
    "external_task_id='t', external_task_ids=None",
    "external_task_id='t', external_task_ids=[]",
    "execution_delta=timedelta(hours=1), execution_date_fn=lambda date: date",
    "execution_delta=timedelta(hours=1), execution_date_fn=None",
    "soft_fail=True, never_fail=True",
    "soft_fail=True, never_fail=False",
    "timeout=-1",
    "timeout='60'",
    "mode='rescheduled'",
]


def findings(root, version, rule):
    project = load_project(root, rules=RULES, airflow_version=version, select=[rule])
    return Analyser(project, use_cache=False).run().findings


def sensor(arguments, of_dag=""):
    return f"{HEAD}with DAG('a', {of_dag}): ExternalTaskSensor(task_id='s', external_dag_id='b', {arguments})\n"


def test_a_sensor_is_accused_just_if_airflow_refuses_it(write, airflow, ask_airflow):
    programs = [sensor(arguments, "start_date=datetime(2025, 1, 1)") for arguments in ARGUMENTS]
    programs.append(sensor("failed_states=['skipped']", "default_args={'external_task_id': 't'}"))
    programs.append(sensor("failed_states=['success']", "default_args={'allowed_states': ['failed']}"))
    code = """
        answer = []
        for program in question:
            try:
                exec(program, {})
            except Exception:
                answer.append(program)
    """
    files = {f"dags/d{number}.py": program for number, program in enumerate(programs)}
    accused = {files[finding.place.path] for finding in findings(write(files), airflow[0], "invalid-argument")}
    assert accused == set(ask_airflow(code, programs))
    assert 0 < len(accused) < len(programs)


def test_an_interval_that_catches_up_has_the_dates_of_its_cron(ask_airflow):
    start, steps = datetime(2025, 1, 1, 7, 25), [1, 20, 60, 360, 1440]
    code = """
        from datetime import timedelta
        from airflow.timetables.base import TimeRestriction
        from airflow.timetables.interval import DeltaDataIntervalTimetable
        from airflow.timetables import trigger
        import airflow, pendulum

        answer = []
        limits = TimeRestriction(pendulum.datetime(2025, 1, 1, 7, 25), None, catchup=True)
        for minutes in question:
            table, last, dates = DeltaDataIntervalTimetable(timedelta(minutes=minutes)), None, []
            if airflow.__version__ >= "3":
                table = trigger.DeltaTriggerTimetable(timedelta(minutes=minutes))
            for _ in range(30):
                last = table.next_dagrun_info(last_automated_data_interval=last, restriction=limits).data_interval
                dates.append(last.start.naive().isoformat())
            answer.append(dates)
    """
    for minutes, dates in zip(steps, ask_airflow(code, steps), strict=True):
        cron = croniter(_as_cron(start, timedelta(minutes=minutes)), start - timedelta(seconds=1))
        assert [cron.get_next(datetime).isoformat() for _ in dates] == dates


@pytest.mark.parametrize(
    ("timing", "arguments", "is_reported"),
    [
        ("schedule=timedelta(days=1), catchup=True", "", True),
        ("schedule=timedelta(days=1), catchup=True", "execution_delta=timedelta(hours=3)", False),
        ("schedule=timedelta(hours=3), catchup=True", "", False),
        ("schedule=timedelta(hours=2), catchup=True", "", True),
        ("schedule=timedelta(hours=5), catchup=True", "", False),
        ("schedule=timedelta(days=1), catchup=False", "", False),
        ("schedule=timedelta(days=1)", "", False),
        ("schedule=timedelta(days=1), catchup=True", "start_date=datetime(2024, 1, 1, 2)", False),
    ],
)
def test_an_interval_is_judged_only_if_its_dates_are_known(write, timing, arguments, is_reported):
    other = "with DAG('b', schedule='0 2 * * *', start_date=datetime(2025, 1, 1)): pass"
    root = write({"dags/a.py": sensor(arguments, f"start_date=datetime(2025, 1, 1, 5), {timing}") + other})
    assert len(findings(root, "2.11", "sensor-never-met")) == is_reported
