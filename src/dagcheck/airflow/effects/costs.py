"""Noting what a call costs, and the credentials that it is given."""

from __future__ import annotations

from dagcheck.airflow.library import Meaning
from dagcheck.airflow.objects.nodes import known_text
from dagcheck.catalogue import secrets
from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.values import Dict, Mark, Marks, Value
from dagcheck.snapshot.events import Cost, Secret
from dagcheck.snapshot.sites import Span


def note_cost(m: Machine, kind: str, subject: str, span: Span, key: str | None = None) -> Marks:
    m.note(Cost(kind, subject, m.moment(span), key))
    return (Mark("cost", subject, m.moment(span), key),)


def charge(m: Machine, meaning: Meaning, call: Call) -> Marks:
    """Note the call's cost and the credentials that it is given, and return the marks for its result."""
    if meaning.takes_credentials:
        for name, value in (*(("an argument", value) for value in call.args), *call.kwargs.items()):
            inspect_secret(m, name, value, call.spans.get(name, call.span))
    if not meaning.cost or (meaning.needs and call.get(0, meaning.needs) is None):
        return ()
    if meaning.cost == "data-load" and getattr(call.get(0), "origin", "") in ("io.StringIO()", "io.BytesIO()"):
        return ()
    key = known_text(call.get(0, "key")) if meaning.cost == "variable" else None
    return note_cost(m, meaning.cost, meaning.subject, call.span, key)


def inspect_secret(m: Machine, name: str, value: Value, span: Span) -> None:
    if type(value) is str:
        if secret := secrets.literal_secret(name, value):
            m.note(Secret(name, secret, m.moment(span)))
    elif type(value) is Dict:
        for key, entry in value.data.items():
            if type(key) is str and type(entry) is str:
                inspect_secret(m, key, entry, value.data.spans.get(key, span))
