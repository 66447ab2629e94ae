from __future__ import annotations

from collections.abc import Iterator
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from dagcheck.api.keywords import CURRENT_NAMES, meant_keyword
from dagcheck.project.types import Airflow, Project, Requirements
from dagcheck.rules._base import Draft, Rule
from dagcheck.rules._schedules import SCHEDULES
from dagcheck.snapshot.values import Seq

if TYPE_CHECKING:
    from dagcheck.snapshot.dags import Dag
    from dagcheck.snapshot.files import Snapshot

_CRON_RANGES = (range(60), range(24), range(1, 29), range(1, 13), range(7))  # the values that any calendar has


def check(snapshot: Snapshot, project: Project) -> Iterator[Draft]:
    from dagcheck.api.index import BASE_SENSOR, index_for

    index = index_for(project.airflow, project.requirements)
    of_tasks, dag_only = index.parameters(BASE_SENSOR) - {"context"}, index.dag_settings()
    for dag in snapshot.dags:
        taken = of_tasks.union(dag.own_parameters, *{task.operator.parameters or () for task in dag.tasks})
        has_strangers = bool(dag.gaps) or any(
            task.operator.parameters is None and not task.operator.is_taskflow for task in dag.tasks
        )
        for defaults, site in (
            (dag.default_args, dag.site),
            *((group.default_args, group.site) for group in dag.groups),
        ):
            for key in set(defaults.names()) - taken:
                if key in defaults.spans and defaults.spans[key] == dag.arguments.spans.get(key):
                    continue  # the same text also goes to the DAG itself, so deleting it would lose the setting
                where = site.at(defaults.spans.get(key))
                if key in dag_only and not (has_strangers and key in ("tags", "description")):
                    message = f"`{key}` is a setting of the DAG, and has no effect in `default_args`"
                    evidence = _move(key, dag, project.airflow) if defaults is dag.default_args else None
                    yield Draft(where, message, _how_to_move(key, dag), key, data=evidence, identity="")
                elif current := CURRENT_NAMES.get(key):  # a task's, since no release of the project takes it
                    message = f"Airflow 3 has no `{key}` and drops it from `default_args`, so the limit is lost"
                    value = defaults.values[key]
                    can_rename = type(value) is int and value > 0 and defaults.lacks(current)
                    yield Draft(
                        where,
                        message,
                        f"use `{current}`",
                        key,
                        data=(None, current) if can_rename else None,
                        identity="",
                    )
                # Too many real words are a letter away from one as short as `pool`.
                elif (meant := meant_keyword(key, of_tasks | dag_only)) and len(meant) > 4:
                    message = f"no task takes `{key}`, so Airflow drops it from `default_args`"
                    to_dag = ", given to the DAG itself" if meant in dag_only else ""
                    yield Draft(where, message, f"did you mean `{meant}`{to_dag}?", key, identity="")


def _how_to_move(key: str, dag: Dag) -> str:
    if key in dag.arguments.values:
        return f"delete it here; the DAG has its own `{key}`"
    return "pass it to the DAG itself, or delete it if the DAG is right as it runs today"


def _move(key: str, dag: Dag, airflow: Airflow) -> tuple[Any, str] | None:
    """Where `default_args` is given, and the keyword to add there (none if the DAG has it), if the DAG will load."""
    from dagcheck.api.index import DAG, index_for

    given, value = dag.arguments, dag.default_args.values[key]
    if given.is_open or dag.is_foreign or "default_args" not in given.spans:
        return None
    span, current = given.spans["default_args"][:], CURRENT_NAMES.get(key, key)
    names = SCHEDULES if key in SCHEDULES else (current, *(old for old, new in CURRENT_NAMES.items() if new == current))
    if any(name in given.values for name in names):
        return span, ""
    if sum(name in dag.default_args.values for name in names) > 1:
        return None
    ends = (index_for(Airflow(version, version, ""), Requirements()) for version in (airflow.oldest, airflow.newest))
    accepted = frozenset.intersection(*(index.parameters(DAG) for index in ends))
    keyword = next((name for name in ("schedule" if key in SCHEDULES else current, key) if name in accepted), None)
    has_start = any(source.values.get("start_date") is not None for source in (given, dag.default_args))
    is_continuous = dag.settings.value("schedule") == "@continuous"  # it allows one run limit only
    return (span, keyword) if keyword and not is_continuous and _is_accepted(current, value, has_start) else None


def _is_accepted(key: str, value: Any, has_start: bool) -> bool:
    """Whether the DAG is sure to take this value, which nothing has looked at so far."""
    if key in ("schedule", "schedule_interval"):
        from dagcheck.api.cron import PRESETS, is_plain_cron

        is_cron = type(value) is str and (value in (*PRESETS, "@once") or is_plain_cron(value, _CRON_RANGES))
        is_timed = is_cron or (isinstance(value, timedelta) and value > timedelta())
        return value is None or (is_timed and has_start)
    if key in ("max_active_runs", "max_active_tasks", "max_consecutive_failed_dag_runs"):
        return type(value) is int and value > 0
    if key == "tags":
        is_list = isinstance(value, Seq) and value.kind == "list"
        return is_list and all(type(tag) is str and len(tag) <= 100 for tag in value.items)
    kinds = {"catchup": bool, "is_paused_upon_creation": bool, "description": str, "dagrun_timeout": timedelta}
    return type(value) is kinds.get(key) and (has_start or key != "catchup" or not value)


RULE = Rule("DAG205", "misplaced-argument", "warning", "A key in default_args has no effect", check)
