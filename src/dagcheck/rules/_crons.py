"""A DAG's cron schedule and its time zone."""

from __future__ import annotations

from datetime import date, datetime, timedelta

from dagcheck.snapshot.dags import Dag
from dagcheck.snapshot.values import External, Val

_TIMETABLES = (".CronTriggerTimetable()", ".CronDataIntervalTimetable()")
_CLOCK = ("hour", "minute", "second", "microsecond")
_NAMED_ZONES = ("pendulum.timezone()", "pendulum.tz.timezone()", "zoneinfo.ZoneInfo()", "pytz.timezone()")


def cron_of(dag: Dag, schedule: Val) -> tuple[str, str] | None:
    """With the name of its zone, which is empty for the cluster's own. None if either is not known."""
    cron, zone = schedule, _of_start(dag)
    if isinstance(schedule, External) and schedule.origin.endswith(_TIMETABLES) and not schedule.kwargs.is_open:
        given = {**dict(zip(("cron", "timezone"), schedule.args, strict=False)), **schedule.kwargs.values}
        cron, zone = given.get("cron"), _named(given.get("timezone")) if "interval" not in given else None
    elif isinstance(schedule, timedelta) and zone in ("", "UTC") and _counts_from_start(dag):
        cron = _as_cron(_start_of(dag), schedule)
    return (cron, zone) if isinstance(cron, str) and zone is not None else None


def _counts_from_start(dag: Dag) -> bool:
    """Without catchup, the dates depend on the release and on when it was switched on. A task may start earlier."""
    has_one_start = all(task.arguments.lacks("start_date") for task in dag.tasks)
    return dag.settings.value("catchup") is True and has_one_start


def _as_cron(start: Val, step: timedelta) -> str | None:
    """For a step that divides an hour into minutes, or a day into hours."""
    if isinstance(start, External) and start.origin.endswith(".datetime()") and not start.kwargs.is_open:
        given = {**dict(zip(_CLOCK, start.args[3:], strict=False)), **start.kwargs.values}
        hour, minute, *finer = (given.get(unit, 0) for unit in _CLOCK)
    elif isinstance(start, datetime):
        hour, minute, *finer = (getattr(start, unit) for unit in _CLOCK)
    else:
        return None
    minutes, rest = divmod(step, timedelta(minutes=1))
    if rest or minutes <= 0 or finer != [0, 0] or type(hour) is not int or type(minute) is not int:
        return None
    if minutes < 60:
        return None if 60 % minutes else f"{_every(minutes, minute, 60)} * * * *"
    return None if minutes % 60 or 24 * 60 % minutes else f"{minute} {_every(minutes // 60, hour, 24)} * * *"


def _every(step: int, first: int, count: int) -> str:
    return str(first) if step == count else "*" if step == 1 else f"{first % step}-{count - 1}/{step}"


def _start_of(dag: Dag) -> Val:
    start, defaults = dag.settings.value("start_date"), dag.default_args
    is_default = start is None and defaults.may_hold("start_date")
    return defaults.values.get("start_date", External("")) if is_default else start


def _of_start(dag: Dag) -> str | None:
    start = _start_of(dag)
    if isinstance(start, datetime) and start.tzinfo:
        return "UTC" if start.utcoffset() == timedelta() else None
    if start is None or isinstance(start, date):
        return ""
    return _of_call(start) if isinstance(start, External) else None


def _of_call(start: External) -> str | None:
    origin, args, kwargs = start
    if origin.endswith(".days_ago()"):
        return "UTC"
    if kwargs.is_open:
        return None
    if origin == "pendulum.datetime()":
        return _named(kwargs.values.get("tz", "UTC"))
    if origin == "datetime.datetime()" and len(args) < 8:
        return _named(kwargs.values["tzinfo"]) if "tzinfo" in kwargs.values else ""
    return None


def _named(zone: Val) -> str | None:
    if isinstance(zone, External) and zone.origin in _NAMED_ZONES and zone.args:
        zone = zone.args[0]
    return ("UTC" if zone.upper() == "UTC" else zone) if isinstance(zone, str) else None
