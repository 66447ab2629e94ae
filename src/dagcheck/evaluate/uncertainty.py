"""Values that depend on an unknown condition: joining them, and allowing for their absence."""

from __future__ import annotations

from collections.abc import Iterable

from dagcheck.evaluate.contents import escape
from dagcheck.evaluate.values import CONSTANT_TYPES, MISSING, UNKNOWN, Either, Outside, Unknown, Value

MAX_OPTIONS = 8
_COMPARED = CONSTANT_TYPES.keys() - {slice}  # by value; a slice cannot be hashed


def options(value: Value) -> tuple[Value, ...]:
    return value.options if type(value) is Either else (value,)


def join(*values: Value) -> Value:
    """A value that may be any of these."""
    if len(values) < 2:
        return values[0] if values else UNKNOWN
    first = values[0]
    distinct = first.distinct.copy() if type(first) is Either else {}
    known, is_blurred = len(distinct), False
    for value in values[1:] if known else values:
        for option in value.options if type(value) is Either else (value,):
            kind = type(option)
            if kind in _COMPARED:
                distinct.setdefault(option if kind is str else (kind, option), option)
            elif kind is Outside:
                key = option.origin, option.marks
                other: Value = distinct.setdefault(key, option)
                if other.given is not option.given:
                    distinct[key], is_blurred = Outside(other.origin, other.marks), True
            else:
                distinct[id(option)] = option
        if len(distinct) > MAX_OPTIONS:
            return _blur(values)
    if len(distinct) == known and not is_blurred:  # nested forks merge the same values again and again
        return first
    return Either(distinct) if len(distinct) > 1 else distinct.popitem()[1]


def _blur(values: Iterable[Value]) -> Value:
    every = [option for value in values for option in options(value)]
    blurred = Unknown(escape(every))
    return join(blurred, MISSING) if MISSING in every else blurred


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
