from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import date, timedelta
from typing import TYPE_CHECKING

from dagcheck.findings import Place
from dagcheck.project.types import Airflow, Project
from dagcheck.rules._arguments import Parameters, near_miss
from dagcheck.rules._base import Draft, Rule
from dagcheck.rules._failures import draft_of
from dagcheck.rules._schedules import is_surely_not_cron

if TYPE_CHECKING:
    from dagcheck.snapshot.dags import Dag, Task
    from dagcheck.snapshot.files import Snapshot
    from dagcheck.snapshot.sites import Site
    from dagcheck.snapshot.values import Map


_ID, _GROUP_ID = r"[\w.-]{1,250}\n?", r"[\w-]{1,200}\n?"
_TRIGGER_RULES = [
    "all_success",
    "all_failed",
    "all_done",
    "all_done_min_one_success",
    "all_done_setup_success",
    "all_skipped",
    "always",
    "dummy",
    "none_failed",
    "none_failed_min_one_success",
    "none_failed_or_skipped",
    "none_skipped",
    "one_done",
    "one_failed",
    "one_success",
]
_ONCE_ACCEPTED = ("provide_context", "task_concurrency")  # removed-api reports these where they fail


def check(snapshot: Snapshot, project: Project) -> Iterator[Draft]:
    yield from map(draft_of, snapshot.at_import.failures("argument"))
    for dag in snapshot.dags:
        yield from _check_dag(dag, project.airflow)
    for task in snapshot.tasks:
        yield from _check_task(task, project.airflow)


def _check_dag(dag: Dag, airflow: Airflow) -> Iterator[Draft]:
    from dagcheck.api.releases import removed_argument

    known, arguments = Parameters(airflow), dag.arguments
    yield from _check_id("DAG", dag.dag_id, _ID, dag.site.at(arguments.spans.get("dag_id")))
    yield from _check_duration("dagrun_timeout", arguments, dag.site)
    if type(arguments.values.get("start_date")) in (str, date) and arguments.values["start_date"]:
        where = dag.site.at(arguments.spans.get("start_date"))
        yield Draft(where, "`start_date` must be a datetime", "write `datetime(year, month, day)`", "start_date")
    yield from _check_schedule(dag, airflow)
    for group in dag.groups:
        yield from _check_id("group", group.label, _GROUP_ID, group.site.at(group.id_span))
    for name in () if dag.is_foreign else set(arguments.sure_names()) - known.dag:
        site = dag.site.at(arguments.spans.get(name))
        if name in known.task:
            yield Draft(
                site, f"`{name}` is an argument of tasks, and the DAG rejects it", "put it in `default_args`", name
            )
        elif not removed_argument("dag", name, airflow):
            meant = near_miss(name, known.dag)
            yield Draft(site, f"the DAG takes no `{name}`", f"did you mean `{meant}`?" if meant else "delete it", name)


def _check_schedule(dag: Dag, airflow: Airflow) -> Iterator[Draft]:
    values, spans, _ = dag.arguments
    given = [name for name in dag.arguments.names() if name in ("schedule", "schedule_interval", "timetable")]
    if len(given) > 1 and airflow.newest < (3, 0) and "schedule" in given:
        message = f"the DAG takes only one of `{given[0]}` and `{given[1]}`"
        yield Draft(dag.site.at(spans.get(given[1])), message, "delete one of them", given[1])
    for name in given:
        if isinstance(text := values[name], str) and is_surely_not_cron(text):
            help = "write five cron fields, a preset such as `@daily`, or `None` without quotes"
            yield Draft(dag.site.at(spans.get(name)), f"`{text[:80]}` is not a schedule", help, name)
    has_schedule = any(isinstance(values[name], (str, timedelta)) and values[name] for name in given)
    is_needed = airflow.newest < (3, 0) or values.get("catchup") is True
    sources = dag.arguments, dag.default_args, *(task.arguments for task in dag.tasks)
    if (
        has_schedule
        and is_needed
        and (dag.tasks or airflow.oldest >= (2, 11))
        and not any(source.may_hold("start_date") for source in sources)
    ):
        yield Draft(dag.site, f"{dag.label} has a schedule but no `start_date`", "give it a fixed date", "start_date")


def _check_task(task: Task, airflow: Airflow) -> Iterator[Draft]:
    known, arguments = Parameters(airflow), task.arguments
    if task.label is not None:
        name = task.task_id if not task.label or len(task.task_id or "") > 250 else task.label
        yield from _check_id("task", name, _ID, task.site.at(arguments.spans.get("task_id")))
    elif type(number := arguments.values.get("task_id")) is int:
        where = task.site.at(arguments.spans.get("task_id"))
        yield Draft(where, f"the task id {number} is not a string", "build it with an f-string", "task_id")
    source = arguments if arguments.may_hold("execution_timeout") else task.settings.default_args
    yield from _check_duration("execution_timeout", source, task.site)
    yield from _check_choice("trigger_rule", _TRIGGER_RULES, task)
    if task.operator.parameters is None:
        return
    if task.operator.is_sensor:
        yield from _check_choice("mode", ["poke", "reschedule"], task)
    span = arguments.spans.get("python_callable")
    is_written = type(span) is Place  # and not the result of a call, which callable-called reports
    given = arguments.values.get("python_callable", ...)
    if is_written and (isinstance(given, (str, int)) or (given is None and task.operator.is_core)):
        help = "pass the function itself, and not its name in quotes or what it returns"
        yield Draft(task.site.at(span), "`python_callable` must be a function", help, "python_callable")
    # A provider's release may take arguments that ours did not, so there only two mistakes are certain.
    for name in set(arguments.sure_names()) - known.task - task.operator.parameters:
        meant = near_miss(name, known.task)
        is_for_dag = name in known.dag_only and name not in ("tags", "description")
        if meant or is_for_dag or (task.operator.is_core and name not in _ONCE_ACCEPTED):
            elsewhere = "put it in `op_kwargs`" if "op_kwargs" in task.operator.parameters else "delete it"
            help = f"did you mean `{meant}`?" if meant else "pass it to the DAG" if is_for_dag else elsewhere
            yield Draft(
                task.site.at(arguments.spans.get(name)), f"`{task.operator.name}` takes no `{name}`", help, name
            )


def _check_choice(name: str, choices: list[str], task: Task) -> Iterator[Draft]:
    source = task.arguments if task.arguments.may_hold(name) else task.settings.default_args
    if type(value := source.values.get(name)) is str and value not in choices:
        from difflib import get_close_matches

        help = f"did you mean `{get_close_matches(value, choices, 1, 0)[0]}`?"
        yield Draft(task.site.at(source.spans.get(name)), f"`{value[:80]}` is not a valid `{name}`", help, name)


def _check_id(kind: str, name: str | None, pattern: str, site: Site) -> Iterator[Draft]:
    if name is not None and not re.fullmatch(pattern, name):
        allowed = "200 letters, digits, `_` and `-`" if kind == "group" else "250 letters, digits, `_`, `-` and `.`"
        yield Draft(site, f"Airflow rejects the {kind} id `{name[:80]}`", f"use 1 to {allowed}", name)


def _check_duration(name: str, arguments: Map, site: Site) -> Iterator[Draft]:
    value = arguments.values.get(name)
    if isinstance(value, (int, float, str)) and value:
        example = f"timedelta(seconds={value})" if not isinstance(value, str) else "timedelta(minutes=30)"
        yield Draft(site.at(arguments.spans.get(name)), f"`{name}` must be a timedelta", f"write `{example}`", name)


RULE = Rule("DAG206", "invalid-argument", "error", "Airflow rejects an argument, so the import fails", check)
