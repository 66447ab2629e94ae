from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from dagcheck.project.types import Airflow, Project
from dagcheck.rules._arguments import Parameters, near_miss
from dagcheck.rules._base import Draft, Rule

if TYPE_CHECKING:
    from dagcheck.model import Arguments, Dag, Model, Site, Task


_ID, _GROUP_ID = r"[\w.-]{1,250}\n?", r"[\w-]{1,200}\n?"


def check(model: Model, project: Project) -> Iterator[Draft]:
    for fact in model.facts("rejected"):
        yield Draft(fact.site, fact.subject, fact.detail)
    for dag in model.dags:
        yield from _check_dag(dag, project.airflow)
    for task in model.tasks:
        yield from _check_task(task, project.airflow)


def _check_dag(dag: Dag, airflow: Airflow) -> Iterator[Draft]:
    from dagcheck.knowledge.releases import removed_argument

    known, arguments = Parameters(airflow), dag.arguments
    yield from _check_id("DAG", dag.dag_id, _ID, dag.site.at(arguments.spans.get("dag_id")))
    yield from _check_duration("dagrun_timeout", arguments, dag.site)
    for group in dag.groups:
        yield from _check_id("group", group.label, _GROUP_ID, group.site.at(group.id_span))
    for name in () if dag.is_foreign else arguments.values.keys() - known.dag:
        site = dag.site.at(arguments.spans.get(name))
        if name in known.task:
            yield Draft(
                site, f"`{name}` is an argument of tasks, and the DAG rejects it", "put it in `default_args`", name
            )
        elif not removed_argument("dag", name, airflow):
            meant = near_miss(name, known.dag)
            yield Draft(site, f"the DAG takes no `{name}`", f"did you mean `{meant}`?" if meant else "delete it", name)


def _check_task(task: Task, airflow: Airflow) -> Iterator[Draft]:
    known, arguments = Parameters(airflow), task.arguments
    if task.label is not None:
        name = task.task_id if task.task_id and len(task.task_id) > 250 else task.label
        yield from _check_id("task", name, _ID, task.site.at(arguments.spans.get("task_id")))
    source = arguments if "execution_timeout" in arguments.values or arguments.is_open else task.defaults
    yield from _check_duration("execution_timeout", source, task.site)
    if task.operator.parameters is None:
        return
    # A provider's release may take arguments that ours did not, so only these two mistakes are certain.
    for name in arguments.values.keys() - known.task - task.operator.parameters:
        meant = near_miss(name, known.task)
        if meant or (name in known.dag_only and name not in ("tags", "description")):
            help = f"did you mean `{meant}`?" if meant else "pass it to the DAG"
            yield Draft(
                task.site.at(arguments.spans.get(name)), f"`{task.operator.name}` takes no `{name}`", help, name
            )


def _check_id(kind: str, name: str | None, pattern: str, site: Site) -> Iterator[Draft]:
    if name is not None and not re.fullmatch(pattern, name):
        allowed = "200 letters, digits, `_` and `-`" if kind == "group" else "250 letters, digits, `_`, `-` and `.`"
        yield Draft(site, f"Airflow rejects the {kind} id `{name[:80]}`", f"use 1 to {allowed}", name)


def _check_duration(name: str, arguments: Arguments, site: Site) -> Iterator[Draft]:
    value = arguments.values.get(name)
    if isinstance(value, (int, float, str)) and value:
        example = f"timedelta(seconds={value})" if not isinstance(value, str) else "timedelta(minutes=30)"
        yield Draft(site.at(arguments.spans.get(name)), f"`{name}` must be a timedelta", f"write `{example}`", name)


RULE = Rule("DAG206", "invalid-argument", "error", "Airflow rejects an argument, so the import fails", check)
