"""A value as short text in the manner of Python, and as JSON."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable
from datetime import date, datetime, time, timedelta
from typing import TypeAlias

from dagcheck.snapshot.values import Absent, External, Func, Map, Object, OneOf, Seq, Text, Unknown, Val

HOLE, NOT_SET = "{?}", "not set"
SIGNS = {"operator.or_()": " | ", "operator.and_()": " & "}
Json: TypeAlias = "str | int | float | list[Json] | dict[str, Json] | None"


def spell(value: Val) -> str:
    match value:
        case str():
            return json.dumps(value, ensure_ascii=False)
        case Text():
            return spell(outline(value, with_sources=True))
        case Unknown(source):
            return f"unknown ({source})" if source else "unknown"
        case Absent():
            return NOT_SET
        case OneOf(options):
            return " or ".join(map(spell, options))
        case Seq(kind, items, is_loose):
            words = sorted(map(spell, items)) if kind == "set" else map(spell, items)
            return f"[{_listed(words, is_loose)}]"
        case Map(values, _, is_open):
            return f"{{{_listed((f'{spell(key)}: {spell(each)}' for key, each in values.items()), is_open)}}}"
        case Func(name):
            return name
        case External(origin, args) if origin in SIGNS:
            return SIGNS[origin].join(
                f"({spell(each)})" if _has_other_sign(each, origin) else spell(each) for each in args
            )
        case External(origin, args, kwargs):
            return _call(short_name(origin), args, kwargs) if origin.endswith("()") else origin
        case Object(class_name, attributes):
            return _call(class_name, (), attributes) if attributes.values else class_name
        case timedelta():
            return _duration(value)
        case datetime():
            return value.isoformat(" ").replace(" 00:00:00+00:00", " UTC").removesuffix(" 00:00:00")
    return str(value)


def as_json(value: Val) -> Json:
    """What JSON has no form for is an object whose first key starts with `$`."""
    match value:
        case float() if not math.isfinite(value):
            return str(value)
        case str() | int() | float() | None:
            return value
        case Absent():
            return None
        case Text():
            return {"$unknown": outline(value, with_sources=True)}
        case Unknown(source):
            return {"$unknown": source}
        case OneOf(options):
            return {"$one_of": list(map(as_json, options))}
        case Seq(kind, items, is_loose):
            listed = list(map(as_json, sorted(items, key=spell) if kind == "set" else items))
            return {"$unknown": "", "items": listed} if is_loose else listed
        case Map(values, _, is_open):
            entries = {str(key): as_json(each) for key, each in values.items()}
            return {"$unknown": "", "entries": entries} if is_open else entries
        case Func(name):
            return {"$function": name}
        case External(origin, args, kwargs) if origin.endswith("()"):
            return {"$call": origin[:-2], "args": list(map(as_json, args)), "kwargs": as_json(kwargs)}
        case External(origin):
            return {"$name": origin}
        case Object(class_name, attributes):
            return {"$object": class_name, "attributes": as_json(attributes)}
        case timedelta():
            return {"$seconds": int(seconds) if (seconds := value.total_seconds()).is_integer() else seconds}
        case date() | time():
            return value.isoformat()
    return str(value)


def plain(value: Val) -> str:
    """Text without its quotes, for a table or a label."""
    return value if isinstance(value, str) else outline(value) if isinstance(value, Text) else spell(value)


def outline(text: Text, with_sources: bool = False) -> str:
    """The known pieces, with a mark for each hole."""
    pieces = [part if isinstance(part, str) else _hole(part, with_sources) for part in text.parts]
    return "".join(piece for before, piece in zip(["", *pieces], pieces, strict=False) if not before == piece == HOLE)


def short_name(origin: str) -> str:
    """A class by its own name, as libraries export it from several modules. A function keeps its module."""
    name = origin.removesuffix("()")
    last = name.rpartition(".")[2]
    return last if last[:1].isupper() and "(" not in name else name


def _has_other_sign(value: Val, origin: str) -> bool:
    return isinstance(value, External) and value.origin in SIGNS and value.origin != origin


def _hole(value: Val, with_source: bool) -> str:
    if not with_source:
        return HOLE
    source = value.source if isinstance(value, Unknown) else spell(value).replace('"', "'")
    return f"{{{source}}}" if source else HOLE


def _call(name: str, args: Iterable[Val], kwargs: Map) -> str:
    words = [*map(spell, args), *(f"{key!s}={spell(value)}" for key, value in kwargs.values.items())]
    return f"{name}({_listed(words, kwargs.is_open)})"


def _listed(words: Iterable[str], has_more: bool) -> str:
    return ", ".join([*words, *["..."] * has_more])


def _duration(span: timedelta) -> str:
    left, words = abs(span.total_seconds()), []
    for unit, size in ("d", 86_400), ("h", 3_600), ("min", 60):
        count, left = divmod(left, size)
        words += [f"{count:.0f} {unit}"] if count else []
    words += [f"{left:g} s"] if left or not words else []
    return "-" * (span < timedelta(0)) + " ".join(words)
