"""Turning values into text."""

from __future__ import annotations

import re
from collections.abc import Callable

from dagcheck.evaluate.calls import apply, special
from dagcheck.evaluate.contents import marks_of
from dagcheck.evaluate.foreign import Foreign
from dagcheck.evaluate.iterating import iterate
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
from dagcheck.snapshot.events import EatenBraces
from dagcheck.snapshot.sites import Span

MAX_PARTS = 500  # of one text with holes
_HOLE = "\U0010fffd"  # a character for private use
_SINGLE_BRACES = re.compile(r"(?<![{$])\{[^{}]{1,200}\}(?!\})")
_WIDE_SPEC = re.compile(r"\d{7}")  # a width that could fill the memory


def to_text(m: Machine, value: Value, span: Span) -> Value:
    """What `str(value)` gives."""
    if type(value) is str:
        return value
    if type(value) in CONSTANT_TYPES and type(value) is not re.Match:
        return str(value)
    if type(value) is Unknown and value.kind in ("text", "filled"):
        return value
    if type(value) is Either:
        return join(*(to_text(m, option, span) for option in value.options))
    if method := special(value, "__str__"):
        return apply(m, method, span)
    if type(value) is Instance and value.cls.members is not None and value.core is None:
        return f"{value.cls.name}.{value.data['name']}"
    if isinstance(foreign := core(value), Foreign):
        return concatenate(m, foreign.text_pieces(), span)
    marks = marks_of(value)
    if type(value) in (Set, List) and (shuffle := iterate(m, value, span).shuffle):
        marks += (shuffle,)
    return Unknown(marks, "filled" if getattr(value, "kind", "") == "filled" else "text")


def concatenate(m: Machine, pieces: list[Value], span: Span) -> Value:
    try:
        size = sum(map(len, pieces))
        text = "".join(pieces) if size <= MAX_TEXT else m.too_large(span)
    except TypeError:
        return _with_holes(pieces)
    m.steps -= size >> 10
    return text


def _with_holes(pieces: list[Value]) -> Unknown:
    parts: list[Value] = []
    for piece in pieces:
        for part in getattr(piece, "parts", None) or (piece,):
            if type(part) is str and parts and type(parts[-1]) is str:
                parts[-1] += part
            elif part != "":
                parts.append(part)
    size = sum(len(part) for part in parts if type(part) is str)
    is_kept = 0 < size <= MAX_TEXT and len(parts) <= MAX_PARTS
    is_filled = size or any(getattr(piece, "kind", "") == "filled" for piece in pieces)
    return Unknown(marks_of(*pieces), "filled" if is_filled else "text", tuple(parts) if is_kept else ())


def through_holes(m: Machine, function: Callable[..., str], arguments: list[Value], span: Span) -> Value:
    """What a function that only trims, joins or replaces makes of text with holes. None if it cannot be told."""
    if not any(type(argument) is Unknown and argument.parts for argument in arguments):
        return None
    plain = []
    for argument in arguments:
        parts = argument.parts if type(argument) is Unknown and argument.parts else (argument,)
        if any(type(part) is str and _HOLE in part for part in parts):
            return None
        plain.append("".join(part if type(part) is str else _HOLE for part in parts))
    try:
        first, *rest = function(*plain).split(_HOLE)
    except (TypeError, ValueError, OverflowError):
        return None
    hole = Unknown(marks_of(*arguments), "text")
    return concatenate(m, [first, *(piece for text in rest for piece in (hole, text))], span) if rest else None


def note_eaten_braces(m: Machine, literal: str, span: Span) -> None:
    """For a piece of an f-string or format string, whose doubled braces have become single."""
    for match in _SINGLE_BRACES.finditer(literal):
        m.note(EatenBraces(match[0], m.moment(span)))


def format_value(m: Machine, value: Value, conversion: str | None, spec: Value, span: Span) -> Value:
    """One replacement field of an f-string or of `str.format`."""
    if conversion is None and (method := special(value, "__format__")):
        return apply(m, method, span, spec)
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
