"""Values that depend on an unknown condition: joining them, and allowing for their absence."""

from __future__ import annotations

from collections.abc import Iterable

from dagcheck.evaluate.contents import escape
from dagcheck.evaluate.values import CONSTANT_TYPES, MISSING, UNKNOWN, Either, Outside, Unknown, Value

MAX_OPTIONS = 8


def options(value: Value) -> tuple[Value, ...]:
    return value.options if type(value) is Either else (value,)


def join(*values: Value) -> Value:
    """A value that may be any of these."""
    if len(values) == 1 and type(values[0]) is not Either:
        return values[0]
    distinct: list[Value] = []
    for value in values:
        if type(value) is Either and not distinct:
            distinct = list(value.options)
            continue
        for option in value.options if type(value) is Either else (value,):
            for index, other in enumerate(distinct):
                if option is other:
                    break
                if type(option) is type(other) and _same(option, other):
                    if type(other) is Outside and other.given is not option.given:
                        distinct[index] = Outside(other.origin, other.marks)
                    break
            else:
                distinct.append(option)
        if len(distinct) > MAX_OPTIONS:
            return _blur(values)
    return distinct[0] if len(distinct) == 1 else Either(tuple(distinct)) if distinct else UNKNOWN


def _same(one: Value, other: Value) -> bool:
    if type(one) is Outside:
        return bool(one.origin == other.origin and one.marks == other.marks)
    return type(one) in CONSTANT_TYPES and bool(one == other)


def _blur(values: Iterable[Value]) -> Value:
    every = [option for value in values for option in options(value)]
    blurred = Unknown(escape(every))
    return Either((blurred, MISSING)) if MISSING in every else blurred


def present(value: Value, otherwise: Value = MISSING) -> Value:
    """The value, with `otherwise` for the case that it is absent."""
    if value is MISSING:
        return otherwise
    if type(value) is Either and MISSING in value.options:
        others = [option for option in value.options if option is not MISSING]
        return join(*others) if otherwise is MISSING else join(*others, otherwise)
    return value


def may_be_missing(value: Value) -> bool:
    return value is MISSING or (type(value) is Either and MISSING in value.options)
