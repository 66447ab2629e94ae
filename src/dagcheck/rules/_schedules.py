"""Whether a DAG runs by itself, for the rules about its runs."""

from __future__ import annotations

import re
from datetime import timedelta
from typing import TYPE_CHECKING

from dagcheck.project.types import Project

if TYPE_CHECKING:
    from dagcheck.model import Dag

_PRESETS = [
    "@once",
    "@continuous",
    "@hourly",
    "@daily",
    "@midnight",
    "@weekly",
    "@monthly",
    "@quarterly",
    "@yearly",
    "@annually",
]


def runs_repeatedly(dag: Dag, project: Project) -> bool:
    """Whether it surely has a schedule in time."""
    given = [dag.setting(name, ...) for name in ("schedule", "schedule_interval", "timetable")]
    schedule = next(
        (value for value in given if value is not ...), "@daily" if project.airflow.newest < (3, 0) else None
    )
    return all(map(_repeats, getattr(schedule, "options", [schedule])))


def _repeats(schedule: object) -> bool:
    if isinstance(schedule, str):
        return schedule not in ("@once", "@continuous")
    origin = getattr(schedule, "origin", "")
    return isinstance(schedule, timedelta) or any(word in origin for word in ("Cron", "Delta", "relativedelta"))


def is_surely_not_cron(text: str) -> bool:
    """Only the plain mistakes: too few fields, an unknown preset, or a minute, hour, day or month out of range."""
    fields = text.split()
    if len(fields) < 5:
        return bool(fields) and text.strip().lower() not in _PRESETS
    numbers = [re.findall(r"(?<![/#\d])\d{1,9}", field) for field in fields]
    return any(int(number) > most for found, most in zip(numbers, (59, 23, 31, 12), strict=False) for number in found)


def has_no_run_limit(dag: Dag, project: Project) -> bool:
    return not dag.is_subdag and dag.setting("max_active_runs", project.cluster.max_active_runs) is None
