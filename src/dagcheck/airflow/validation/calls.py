"""Calls to a library's functions, methods and classes that cannot work."""

from __future__ import annotations

import sys

from dagcheck.airflow.state import state_of
from dagcheck.airflow.validation.faults import did_you_mean, may_be_for_another_release
from dagcheck.api.index import time_zones
from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.binding import fail_to_bind, mismatch_of_all
from dagcheck.evaluate.doubt import Doubt
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.values import CONSTANT_TYPES, Outside

# These have checks, and words, of their own.
_BUILDERS = ("DAG", "dag", "TaskGroup", "task_group")
# The position and the keyword of the argument that names a time zone, and what an unknown one raises.
_TAKE_A_ZONE = {
    "zoneinfo.ZoneInfo": (0, "key", "ZoneInfoNotFoundError"),
    "pytz.timezone": (0, "zone", "UnknownTimeZoneError"),
    **dict.fromkeys(("pendulum.timezone", "pendulum.tz.timezone"), (0, "name", "InvalidTimezone")),
    **dict.fromkeys(("pendulum.now", "pendulum.today", "pendulum.yesterday"), (0, "tz", "InvalidTimezone")),
    "airflow.timetables.trigger.CronTriggerTimetable": (1, "timezone", "InvalidTimezone"),
    "pendulum.datetime": (7, "tz", "InvalidTimezone"),
}


def check_call(m: Machine, callee: Outside, call: Call) -> bool:
    """Whether it was found to fail."""
    origin, state = callee.origin, state_of(m)
    if callee.is_guess or origin.startswith("builtins.") or not call.is_checked:
        return False
    if origin in _TAKE_A_ZONE and _check_zone(m, origin, call):
        return True
    if origin in sys.stdlib_module_names and state.library.index.is_module(origin):
        help = (
            f"write `{origin}.{origin}(...)`" if state.library.index.has(f"{origin}.{origin}") else "call a name in it"
        )
        m.fail("TypeError", call.span, f"the module `{origin}` cannot be called", help, despite=Doubt.MUCH)
        return True
    signatures = state.library.index.signatures(origin)
    if not (problem := mismatch_of_all(signatures, call)):
        return False
    owner, _, name = origin.rpartition(".")
    # The method of a value that the evaluator holds is called with that value first, whatever kind of method it is.
    is_of_value = bool(call.args) and CONSTANT_TYPES.get(type(call.args[0])) == owner
    meaning = state.library.meaning(origin)
    if is_of_value or meaning.api in _BUILDERS or meaning.api.startswith("task."):
        return False
    m.depend_on_importer()
    if may_be_for_another_release(m) or state.has_patched(name):
        return False
    if _has_own_words(meaning.cost, call):
        return False
    if problem.kind == "unexpected" and all(state.library.index.may_gain(origin, n) for n in problem.names):
        return False
    fail_to_bind(m, meaning.subject, signatures[0], call, problem)
    return True


def _has_own_words(cost: str | None, call: Call) -> bool:
    return cost == "variable" and "default_var" in call.kwargs


def _check_zone(m: Machine, origin: str, call: Call) -> bool:
    position, keyword, exception = _TAKE_A_ZONE[origin]
    name = call.get(position, keyword)
    if (
        type(name) is not str
        or name.lower() in ("utc", "", "local", "localtime")
        or name.startswith(("posix", "right/"))
    ):
        return False
    if name.lower() in time_zones():
        return False
    help = did_you_mean(name, time_zones().values(), "name a zone such as `Europe/Paris`, or `UTC`")
    m.fail(exception, call.span, f"there is no time zone `{name[:80]}`", help, subject=name)
    return True
