"""Whether a DAG runs by itself, for the rules about its runs."""

from __future__ import annotations

from datetime import timedelta
from typing import TYPE_CHECKING

from dagcheck.project.types import Project

if TYPE_CHECKING:
    from dagcheck.model import Dag


def runs_repeatedly(dag: Dag, project: Project) -> bool:
    """Whether it surely has a schedule in time."""
    given = [dag.setting(name, ...) for name in ("schedule", "schedule_interval", "timetable")]
    schedule = next(
        (value for value in given if value is not ...), "@daily" if project.airflow.newest < (3, 0) else None
    )
    if isinstance(schedule, str):
        return schedule not in ("@once", "@continuous")
    origin = getattr(schedule, "origin", "")
    return isinstance(schedule, timedelta) or any(word in origin for word in ("Cron", "Delta", "relativedelta"))


def has_no_run_limit(dag: Dag, project: Project) -> bool:
    return not dag.is_subdag and dag.setting("max_active_runs", project.cluster.max_active_runs) is None
