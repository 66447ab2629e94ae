"""A DAG's cron schedule and its time zone."""

from __future__ import annotations

from datetime import date, datetime, timedelta

from dagcheck.snapshot.dags import Dag
from dagcheck.snapshot.values import External, Val

_TIMETABLES = (".CronTriggerTimetable()", ".CronDataIntervalTimetable()")
_NAMED_ZONES = ("pendulum.timezone()", "pendulum.tz.timezone()", "zoneinfo.ZoneInfo()", "pytz.timezone()")


def cron_of(dag: Dag, schedule: Val) -> tuple[str, str] | None:
    """With the name of its zone, which is empty for the cluster's own. None if either is not known."""
    cron, zone = schedule, _of_start(dag)
    if isinstance(schedule, External) and schedule.origin.endswith(_TIMETABLES) and not schedule.kwargs.is_open:
        given = {**dict(zip(("cron", "timezone"), schedule.args, strict=False)), **schedule.kwargs.values}
        cron, zone = given.get("cron"), _named(given.get("timezone")) if "interval" not in given else None
    return (cron, zone) if isinstance(cron, str) and zone is not None else None


def _of_start(dag: Dag) -> str | None:
    start, defaults = dag.settings.value("start_date"), dag.default_args
    if start is None and defaults.may_hold("start_date"):
        start = defaults.values.get("start_date", External(""))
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
