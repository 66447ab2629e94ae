"""Whether a DAG runs by itself, for the rules about its runs."""

from __future__ import annotations

from datetime import timedelta
from typing import TYPE_CHECKING

from dagcheck.project.types import Project
from dagcheck.snapshot.values import External, Seq, Val, options

if TYPE_CHECKING:
    from dagcheck.snapshot.dags import Dag

DEFAULT_RUNS = 16
SCHEDULES = ("schedule", "schedule_interval", "timetable")


def schedule_of(dag: Dag, project: Project) -> Val:
    given = [setting.value for name in SCHEDULES if (setting := dag.settings.written(name))]
    return given[0] if given else timedelta(days=1) if project.airflow.newest < (3, 0) else None


def runs_repeatedly(dag: Dag, project: Project) -> bool:
    """Whether it surely has a schedule in time."""
    return all(map(_repeats, options(schedule_of(dag, project))))


def runs_after_assets(dag: Dag, project: Project) -> bool:
    """Whether it surely does, and has no schedule in time."""
    return all(map(_is_assets, options(schedule_of(dag, project))))


def _is_assets(schedule: Val) -> bool:
    if isinstance(schedule, Seq):
        return bool(schedule.items) and not schedule.is_loose
    return isinstance(schedule, External) and schedule.origin.endswith((".Asset()", ".Dataset()"))


def _repeats(schedule: Val) -> bool:
    if isinstance(schedule, External):
        return any(word in schedule.origin for word in ("Cron", "Delta", "relativedelta"))
    return schedule not in ("@once", "@continuous") if isinstance(schedule, str) else isinstance(schedule, timedelta)


def has_no_run_limit(dag: Dag, project: Project) -> bool:
    is_lowered = (project.cluster.max_active_runs or DEFAULT_RUNS) < DEFAULT_RUNS
    return not (dag.is_subdag or is_lowered) and dag.settings.value("max_active_runs") is None
