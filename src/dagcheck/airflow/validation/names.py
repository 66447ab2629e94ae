"""Modules, names and attributes that a library does not have."""

from __future__ import annotations

import datetime

from dagcheck.airflow.names import TASK_DECORATOR
from dagcheck.airflow.state import state_of
from dagcheck.airflow.validation.faults import did_you_mean, may_be_for_another_release
from dagcheck.api.absence import Absence
from dagcheck.evaluate.doubt import Doubt
from dagcheck.evaluate.exceptions import ancestry
from dagcheck.evaluate.importing.finding import finder
from dagcheck.evaluate.importing.missing import fail_import
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.values import UNKNOWN, Value
from dagcheck.project.finder import NOWHERE
from dagcheck.snapshot.sites import Span
from dagcheck.spelling import edits, near_miss

# The evaluator keeps pendulum's values as the standard library's.
_MAY_BE = {
    "datetime.datetime()": "pendulum.DateTime()",
    "datetime.time()": "pendulum.Time()",
    "datetime.date()": "pendulum.Date()",
    "datetime.timedelta()": "pendulum.Duration()",
    "datetime.timezone()": "pendulum.tz.timezone.Timezone()",
}
_ADDED_BY_VENDORS = ("airflow.composer",)


def check_import(m: Machine, module: str, name: str | None, span: Span) -> None:
    index, dotted = state_of(m).library.index, f"{module}.{name}" if name else module
    absence = _absence(m, dotted, name)
    if absence is None:
        if index.is_no_module(module) and not may_be_for_another_release(m):
            owner, _, last = module.rpartition(".")
            message, help = f"`{module}` is not a module", f"import it with `from {owner} import {last}`"
            fail_import(m, "ModuleNotFoundError", span, message, help, module)
        elif m.handlers and not index.has(dotted):
            m.risks += 1
        return
    exception = "ImportError" if absence.owner == module else "ModuleNotFoundError"
    if _went_with_airflow_3(m, absence):
        _removed(m, absence, name or absence.name, exception, span)
    else:
        what = "module" if exception != "ImportError" else ""
        fail_import(m, exception, span, _message(absence, what), _help(m, absence, name, exception), absence.origin)


def check_attribute(m: Machine, origin: str, span: Span, noun: str = "") -> bool:
    """Whether the attribute was found missing. `noun` names its owner, if the origin would mean little to the user."""
    if TASK_DECORATOR.match(origin) and (flavour := origin.rpartition(".task.")[2]).isidentifier():
        flavours = state_of(m).library.index.task_flavours()
        if flavour not in flavours and (meant := near_miss(flavour, flavours)):
            m.fail("AttributeError", span, f"`@task` has no `{flavour}`", f"did you mean `{meant}`?", subject=flavour)
            return True
    if (absence := _absence(m, origin)) is None or absence.origin != origin:
        return False
    if absence.owner in _MAY_BE and state_of(m).library.index.has(f"{_MAY_BE[absence.owner]}.{absence.name}"):
        return False
    if _went_with_airflow_3(m, absence) and absence.in_module:
        _removed(m, absence, absence.name, "AttributeError", span)
    else:
        message, help = _message(absence, noun=noun), _help(m, absence, absence.name, "AttributeError")
        despite = Doubt.MUCH if "(" not in origin else Doubt.SOME
        m.fail("AttributeError", span, message, help, subject=absence.name, despite=despite)
    return True


def check_method(m: Machine, noun: str, name: str, methods: tuple[str, ...], span: Span) -> Value:
    """For a modelled object that has more attributes than we know: only a slip for one of its methods is reported."""
    if len(name) > 4 and name[0] != "_" and (meant := near_miss(name, methods)):
        return m.fail("AttributeError", span, f"{noun} has no `{name}`", f"did you mean `{meant}`?", subject=name)
    return UNKNOWN


def _absence(m: Machine, origin: str, wanted: str | None = None) -> Absence | None:
    state = state_of(m)
    absence = state.library.index.absence(origin)
    if absence is None or absence.origin in _ADDED_BY_VENDORS:
        return None
    # Airflow takes any folder of its own name on Python's path for a part of itself.
    if origin.startswith("airflow.") and absence.in_module and _is_in_project(m, absence.origin):
        return None
    m.depend_on_importer()
    if state.has_patched(absence.name) or may_be_for_another_release(m) or absence.may_be_new(wanted):
        m.risks += 1
        return None
    return absence


def _is_in_project(m: Machine, module: str) -> bool:
    return any(route[-1] != NOWHERE for route in finder(m).routes(module.split(".")))


def _went_with_airflow_3(m: Machine, absence: Absence) -> bool:
    if state_of(m).library.airflow.oldest < (3, 0) or not absence.removed:
        return False
    name = absence.package.name
    return name.startswith("apache-airflow-") or (name == "apache-airflow" and not absence.removed.startswith("2."))


def _removed(m: Machine, absence: Absence, wanted: str, exception: str, span: Span) -> None:
    if absence.package.name == "apache-airflow":
        message = f"`{absence.origin}` was removed in {_release(absence, absence.removed)}"
    else:
        message = f"`{absence.origin}` is gone from {_release(absence, absence.removed)} on"
    m.fail(exception, span, message, _help(m, absence, wanted, exception), cause="removed", despite=Doubt.MUCH)


def _release(absence: Absence, version: str | None) -> str:
    name = absence.package.name
    if name == "apache-airflow":
        return f"Airflow {version}".removesuffix(".0")
    return f"{name.title() if name == 'python' else name} {version}"


def _message(absence: Absence, what: str = "", noun: str = "") -> str:
    if what:
        problem = f"there is no {what} `{absence.origin}`"
    else:
        problem = f"{noun or f'`{absence.owner}`'} has no `{absence.name}`"
    if absence.removed:
        return f"{problem} in {_release(absence, absence.removed)} or later"
    if absence.added and absence.package.name in ("apache-airflow", "python"):
        return f"{problem} before {_release(absence, absence.added)}"
    return problem


def _help(m: Machine, absence: Absence, wanted: str | None, exception: str) -> str:
    if m.catches(ancestry(exception)):  # nobody will read it, and it takes a search
        return ""
    if (advice := absence.advice(wanted)) is not None:
        return f"use {advice}" if advice else "delete it, with what uses it"
    is_known = absence.removed or absence.added
    neighbours = [] if is_known else absence.neighbours()
    if absence.owner == "datetime" and hasattr(datetime.datetime, absence.name):
        return f"this is the module, so write `datetime.datetime.{absence.name}`"
    close = (each for each in neighbours if len(each) > 2 and edits(absence.name, each, 1) == 1)
    if meant := near_miss(absence.name, neighbours) or next(close, None):
        return f"did you mean `{meant}`?"
    if wanted and absence.in_module and (home := absence.home(wanted)):
        return f"import `{wanted}` from `{home}`"
    if absence.owner == "datetime.datetime" and hasattr(datetime, absence.name):
        return f"this is the class, so import `{absence.name}` from `datetime` too"
    if absence.added:
        return f"it is in {_release(absence, absence.added)}: upgrade, or correct the version that the project names"
    if not absence.package.name.startswith("apache-airflow-"):
        return "use a name that it has"
    if absence.removed:
        return did_you_mean(absence.name, absence.neighbours(), "the provider's changelog names its replacement")
    return "use a name that it has; if a release newer than this dagcheck added it, pin the provider to that release"
