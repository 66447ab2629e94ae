"""Turning values into text."""

from __future__ import annotations

import re

from dagcheck.evaluate.calls import apply, special
from dagcheck.evaluate.containers import iterate
from dagcheck.evaluate.contents import marks_of
from dagcheck.evaluate.foreign import Foreign
from dagcheck.evaluate.machine import MAX_TEXT, Machine
from dagcheck.evaluate.uncertainty import join
from dagcheck.evaluate.values import (
    CONSTANT_TYPES,
    Either,
    Instance,
    List,
    Set,
    Unknown,
    Value,
    core,
)
from dagcheck.model import Span

_WIDE_SPEC = re.compile(r"\d{7}")  # a width that could fill the memory


def to_text(m: Machine, value: Value, span: Span) -> Value:
    """What `str(value)` gives."""
    if type(value) is str:
        return value
    if type(value) in CONSTANT_TYPES and type(value) is not re.Match:
        return str(value)
    if type(value) is Either:
        return join(*(to_text(m, option, span) for option in value.options))
    if method := special(value, "__str__"):
        return apply(m, method, span)
    if type(value) is Instance and value.cls.members is not None and value.core is None:
        return f"{value.cls.name}.{value.data['name']}"
    if isinstance(core(value), Foreign):
        return Unknown(kind="filled")
    marks = marks_of(value)
    if type(value) in (Set, List) and (shuffle := iterate(m, value, span).shuffle):
        marks += (shuffle,)
    return Unknown(marks, "filled" if getattr(value, "kind", "") == "filled" else "text")


def concatenate(m: Machine, pieces: list[Value], span: Span) -> Value:
    if set(map(type, pieces)) <= {str}:
        size = sum(map(len, pieces))
        m.steps -= size >> 10
        return "".join(pieces) if size <= MAX_TEXT else m.too_large(span)
    is_filled = any(piece for piece in pieces if type(piece) is str)
    return Unknown(marks_of(*pieces), "filled" if is_filled else "text")


def format_value(m: Machine, value: Value, conversion: str | None, spec: Value, span: Span) -> Value:
    """One replacement field of an f-string or of `str.format`."""
    if not spec and conversion in (None, "s"):
        return to_text(m, value, span)
    if type(value) not in CONSTANT_TYPES or type(spec) is not str or "{" in spec:
        return Unknown(marks_of(value, spec), "text")
    if _WIDE_SPEC.search(spec):
        return m.too_large(span)
    try:
        return format(str(value) if conversion == "s" else repr(value) if conversion else value, spec)
    except (TypeError, ValueError, OverflowError):
        return Unknown(kind="text")
