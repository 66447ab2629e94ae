from __future__ import annotations

from collections.abc import Iterator
from datetime import timedelta
from typing import TYPE_CHECKING

from dagcheck.project.types import Project
from dagcheck.rules._base import Draft, Rule

if TYPE_CHECKING:
    from dagcheck.snapshot.files import Snapshot


LONG_WAIT = 15 * 60
_OTHER_BOUNDS = ("execution_timeout", "delta")
DEFAULT_TIMEOUT = 7 * 24 * 3600


def check(snapshot: Snapshot, project: Project) -> Iterator[Draft]:
    cluster = project.cluster
    for task in snapshot.tasks:
        if not (task.operator.is_sensor and task.dag is not None and task.settings.value("mode", "poke") == "poke"):
            continue
        if "subdag" in task.arguments.values:  # parse-time-metadata-db says to replace it
            continue
        can_defer = "deferrable" in (task.operator.parameters or ())
        if task.settings.value("deferrable", cluster.default_deferrable and can_defer) not in (False, None):
            continue
        waits = (
            task.settings.value("timeout", cluster.sensor_timeout or DEFAULT_TIMEOUT),
            *map(task.settings.value, _OTHER_BOUNDS),
            # WaitSensor takes a bare number as minutes.
            wait * 60 if isinstance(wait := task.settings.value("time_to_wait"), (int, float)) else wait,
        )
        seconds = [wait.total_seconds() if isinstance(wait, timedelta) else wait for wait in waits if wait is not None]
        long = [wait for wait in seconds if isinstance(wait, (int, float)) and wait > LONG_WAIT]
        if long and len(long) == len(seconds):
            message = f"`{task.operator.name}` can hold a worker slot for {_duration(min(long))} while it waits"
            help = f'pass {"`deferrable=True` or " if can_defer else ""}`mode="reschedule"`'
            yield Draft(task.site, message, help, task.operator.name)


def _duration(seconds: float) -> str:
    unit, size = ("days", 86400) if seconds >= 172800 else ("hours", 3600) if seconds >= 7200 else ("minutes", 60)
    return f"{seconds / size:.0f} {unit}"


RULE = Rule("DAG304", "blocking-sensor", "note", "A sensor in poke mode can hold a worker slot for long", check)
