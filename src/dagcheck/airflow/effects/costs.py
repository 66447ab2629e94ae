"""Noting what a call costs, and the credentials that it is given."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import PurePosixPath

from dagcheck.airflow.library import Meaning
from dagcheck.airflow.objects.nodes import known_text
from dagcheck.catalogue import secrets
from dagcheck.catalogue.costs import Exemption
from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.values import MISSING, UNKNOWN, Dict, Mark, Marks, Value
from dagcheck.snapshot.events import Cost, Secret
from dagcheck.snapshot.sites import Condition, Span

_ENGINES = ("create_engine()", "get_sqlalchemy_engine()", ".engine")
_TESTS: dict[str, Callable[[Value], bool]] = {
    "absent": lambda value: value is MISSING or value is None,
    "given": lambda value: value is not MISSING and value is not None,
    "none": lambda value: value is None,
    "false": lambda value: value is False,
    "zero": lambda value: type(value) is int and value == 0,
    "buffer": lambda value: getattr(value, "origin", "") in ("io.StringIO()", "io.BytesIO()"),
    "no-engine": lambda value: not getattr(value, "origin", "").endswith(_ENGINES),
    "local-path": lambda value: _start(value).startswith(("file://", "local://", "/")),
    "in-memory": lambda value: ":memory:" in _start(value) or (type(value) is str and value == "sqlite://"),
}


def note_cost(m: Machine, kind: str, subject: str, span: Span, key: str | None = None) -> Marks:
    needs_absence, is_fallback = any(map(_finds_no_file, m.guard)), any(each.kind == "except" for each in m.guard)
    m.note(Cost(kind, subject, m.moment(span), key, needs_absence=needs_absence, is_fallback=is_fallback))
    return (Mark("cost", subject, m.moment(span), key),)


def _finds_no_file(condition: Condition) -> bool:
    asks = re.fullmatch(
        r"(not )?(?:[\w.]*path\.(?:exists|isfile|isdir)\(.*\)|\S+\.(?:exists|is_file|is_dir)\(\))", condition.test
    )
    return asks is not None and bool(asks[1]) == condition.holds


def charge(m: Machine, meaning: Meaning, call: Call) -> Marks:
    """Note the call's cost and the credentials that it is given, and return the marks for its result."""
    if meaning.takes_credentials:
        for name, value in (*(("an argument", value) for value in call.args), *call.kwargs.items()):
            inspect_secret(m, name, value, call.spans.get(name, call.span))
    if not meaning.cost or any(_holds(exemption, call) for exemption in meaning.exemptions):
        return ()
    first = next(iter((*call.args[:1], *call.kwargs.values())), UNKNOWN if call.is_open else "")
    key = known_text(call.get(0, "key") if meaning.cost == "variable" else first)
    if meaning.is_lazy:
        return (Mark("cost", meaning.subject, m.moment(call.span), key),)
    return note_cost(m, meaning.cost, meaning.subject, call.span, key)


def charge_listing(m: Machine, meaning: Meaning, marks: Marks) -> None:
    """A lazy listing is iterated. The finding is at the call that made it."""
    for mark in marks if meaning.is_lazy and meaning.cost else ():
        if mark.subject == meaning.subject:
            m.note(Cost(meaning.cost or "", mark.subject, mark.site, mark.key))


def is_local(meaning: Meaning, call: Call) -> bool:
    """Whether the call makes something that lives in this process or on its disk."""
    return any(exemption.is_local and _holds(exemption, call) for exemption in meaning.exemptions)


def _holds(exemption: Exemption, call: Call) -> bool:
    position, name, test, _ = exemption
    if test == "not-given":
        return call.kwargs.get(name) is None
    if test == "local-path" and call.kwargs.get("protocol") not in (None, "file", "local"):
        return False
    return _TESTS[test](call.get(len(call.args) if position is None else position, name, MISSING))


def _start(value: Value) -> str:
    """What is known of the start of a text."""
    first = next(iter(getattr(value, "parts", ())), value)
    return str(first) if type(first) in (str, PurePosixPath) else ""


def inspect_secret(m: Machine, name: str, value: Value, span: Span) -> None:
    if type(value) is str:
        if secret := secrets.literal_secret(name, value):
            m.note(Secret(name, secret, m.moment(span)))
    elif type(value) is Dict:
        for key, entry in value.data.items():
            if type(key) is str and type(entry) is str:
                inspect_secret(m, key, entry, value.data.spans.get(key, span))
