"""A DAG's schedule, and what a schedule asks of its start date and its params."""

from __future__ import annotations

from datetime import timedelta

from dagcheck.airflow.objects.nodes import DagValue
from dagcheck.airflow.state import state_of
from dagcheck.airflow.validation.faults import Given, own_exception_or
from dagcheck.airflow.validation.params import check_params
from dagcheck.airflow.validation.timetables import check_timetable
from dagcheck.api.cron import is_surely_not_a_schedule
from dagcheck.evaluate.comparison import truth
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.uncertainty import options
from dagcheck.evaluate.values import List, Outside, Value
from dagcheck.snapshot.values import Map

_SCHEDULES = ("schedule", "schedule_interval", "timetable")
_CRON_TIMETABLES = ("CronTriggerTimetable()", "CronDataIntervalTimetable()")
_DELTA_TIMETABLES = ("DeltaTriggerTimetable()", "DeltaDataIntervalTimetable()")


def check_schedule(given: Given, dag: DagValue) -> None:
    airflow = state_of(given.m).library.airflow
    names = [name for name in given.sure_names() if name in _SCHEDULES and truth(given.m, given.get(name))]
    if len(names) > 1 and airflow.newest < (3, 0):
        message = f"the DAG takes only one of `{names[0]}` and `{names[1]}`"
        given.refuse(names[1], "ValueError", message, "delete one of them")
    for name in _SCHEDULES:
        for text in filter(is_surely_not_a_schedule, _texts_of(given.get(name))):
            if text.startswith("@") and _may_add_presets(given.m):
                continue
            help = "write five cron fields, a preset such as `@daily`, or `None` without quotes"
            given.refuse(name, "AirflowTimetableInvalid", f"`{text[:80]}` is not a schedule", help)
        check_timetable(given, given.get(name))
    _check_kind(given)
    if airflow.oldest >= (2, 8):  # older releases ask only when a task is added
        check_start_date(given, dag, Map())
    is_daily = airflow.newest < (3, 0) and not any(map(given.arguments.may_hold, _SCHEDULES))
    if _is_timed(given.arguments) or is_daily or airflow.newest < (2, 8):
        check_params(given)


def _may_add_presets(m: Machine) -> bool:
    """Airflow keeps them in a plain dict, which some teams extend. Since 3.3 the one that counts is the SDK's."""
    m.depend_on_importer()
    names = [b"CRON_PRESETS", *[b"cron_presets"] * (state_of(m).library.airflow.oldest < (3, 3))]
    return any(name in m.modules.world.source(record.module.path) for record in m.modules.records for name in names)


def _check_kind(given: Given) -> None:
    schedule, runs = given.get("schedule"), given.get("max_active_runs")
    if type(schedule) in (int, float) and schedule:
        given.refuse("schedule", "ValueError", "a number is not a schedule", "write a `timedelta` or a cron expression")
    elif type(schedule) is List and not schedule.data.is_loose and any(type(each) is str for each in schedule.data):
        help = "make each an `Asset` or `Dataset`; for several cron expressions use a timetable"
        given.refuse("schedule", "ValueError", "a list in `schedule` cannot hold a string", help)
    elif type(schedule) is tuple and len(schedule) == 1 and type(schedule[0]) is str:
        given.refuse("schedule", "ValueError", "a tuple is not a schedule", "delete the comma after the text")
    elif schedule == "@continuous" and type(runs) is int and runs > 1:
        exception = own_exception_or(given.m, "ValueError")
        given.refuse("max_active_runs", exception, "a `@continuous` DAG has one run at a time", "set it to 1")


def check_start_date(given: Given, dag: DagValue, *of_task: Map) -> None:
    airflow, arguments = state_of(given.m).library.airflow, dag.settings.arguments
    sources = arguments, dag.settings.assigned, dag.first_default_args, *of_task
    if any(source.may_hold("start_date") for source in sources):
        return
    schedule: Value = arguments.values.get("schedule")
    has_assets = type(schedule) is List and truth(given.m, schedule)
    catches_up = arguments.values.get("catchup") is True
    if (_is_timed(arguments) and catches_up) or ((_is_timed(arguments) or has_assets) and airflow.newest < (3, 0)):
        problem = "has a schedule but no `start_date`"
    elif airflow.newest < (2, 8):
        problem = "has no `start_date`, which Airflow needs before 2.8"
    else:
        return
    label = f"DAG `{dag.dag_id}`" if dag.dag_id else "this DAG"
    exception = "AirflowException" if airflow.newest < (2, 8) else "ValueError"
    Given(given.m, dag.site, Map()).refuse("start_date", exception, f"{label} {problem}", "give it a fixed date")


def _is_timed(arguments: Map) -> bool:
    return any(_is_by_time(arguments.values.get(name)) for name in _SCHEDULES)


def _is_by_time(schedule: Value) -> bool:
    if type(schedule) is Outside:
        return schedule.origin.startswith("airflow.") and schedule.name in (*_CRON_TIMETABLES, *_DELTA_TIMETABLES)
    return (type(schedule) in (str, timedelta) and bool(schedule)) or getattr(schedule, "kind", "") == "filled"


def _texts_of(schedule: Value) -> list[str]:
    """Of several possible values only those that are meant as cron, as code may keep a word such as "manual" out."""
    possible = [_cron_of(each) for each in options(schedule)]
    return [text for text in possible if type(text) is str and (len(possible) == 1 or " *" in text)]


def _cron_of(schedule: Value) -> Value:
    if type(schedule) is Outside and schedule.origin.startswith("airflow.") and schedule.name in _CRON_TIMETABLES:
        return schedule.given and next(iter(schedule.given.args), schedule.given.kwargs.get("cron"))
    return schedule
