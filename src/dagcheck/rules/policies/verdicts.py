"""Whether a value passes a test. None means that only running the code would tell."""

from __future__ import annotations

import datetime
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase

from dagcheck.project.policies import Constraint, Operand, Test
from dagcheck.snapshot.values import (
    Absent,
    External,
    Func,
    Map,
    Object,
    OneOf,
    Result,
    Seq,
    Text,
    Unknown,
    Val,
    options,
)

Verdict = bool | None
_HOLE = "\0"  # stands for an unknown part of a text
_OPAQUE = (Unknown, Absent, Result, External, Object)


def all_of(verdicts: Iterable[Verdict]) -> Verdict:
    found = set(verdicts)
    return False if False in found else None if None in found else True


def any_of(verdicts: Iterable[Verdict]) -> Verdict:
    return negated(all_of(map(negated, verdicts)))


def negated(verdict: Verdict) -> Verdict:
    return None if verdict is None else not verdict


def passes(value: Val, test: Test, constraint: Constraint) -> Verdict:
    def judge(option: Val) -> Verdict:
        verdict = _JUDGES[test.name](option, test.operands)
        return any_of([verdict, negated(is_set(option))]) if constraint.is_optional else verdict

    return _either_way(value, judge)


def is_set(value: Val) -> Verdict:
    """It is neither None nor empty. Zero and False are values like any other."""
    match value:
        case Unknown() | Absent():
            return None
        case External(origin):  # an instance of a class, or a function to call later; a call's result may be anything
            return True if re.fullmatch(r"[\w.]+\.[A-Z]\w*\(\)|[\w.]+\.[a-z_]+", origin) else None
        case Text(parts):
            return any(isinstance(part, str) and part for part in parts) or None
        case Seq(_, items, is_loose):
            return None if is_loose else bool(items)
        case Map(values, _, is_open):
            return any(map(_is_there, values.values())) or (None if is_open or values else False)
    return value is not None and value != ""


def fits(value: Val, patterns: Sequence[str]) -> Verdict:
    """Whether it is a text or a name that one of the patterns matches. In those, only `*` and `?` are special."""
    return _either_way(value, lambda option: any_of(_fits(option, pattern) for pattern in patterns))


def has_item(value: Val, patterns: Sequence[str]) -> Verdict:
    return _either_way(value, lambda option: negated(_every_item(option, lambda item: negated(fits(item, patterns)))))


def _is_there(entry: Val) -> bool:
    """Whether a dict has this entry on every path."""
    return not any(isinstance(option, Absent) for option in options(entry))


def _either_way(value: Val, judge: Callable[[Val], Verdict]) -> Verdict:
    """Which arm of a condition runs is not known, so all must agree."""
    verdicts = set(map(judge, options(value)))
    return verdicts.pop() if len(verdicts) == 1 else None


def _every_item(value: Val, judge: Callable[[Val], Verdict]) -> Verdict:
    """Anything but a list stands for a list of itself."""
    if not isinstance(value, Seq):
        return judge(value)
    verdict = all_of(_either_way(item, judge) for item in value.items)
    return None if value.is_loose and not verdict else verdict


def _name(value: Val) -> str | None:
    """What a policy calls a function, a notifier or one of a library's values."""
    match value:
        case Func(name) | Object(name):
            return name
        case External(origin):
            return origin.removesuffix("()").rpartition(".")[2]
    return None


def _by_name(value: Val, judge: Callable[[str], bool]) -> Verdict:
    """A wrong name accuses only a top-level function: anything else may wrap the right one, or equal the text."""
    if (name := _name(value)) is not None and judge(name):
        return True
    if not isinstance(value, Func) or value.signature is None or value.place is None:
        return None
    return False if value.name.isidentifier() and not value.place.scope else None


def _fits(value: Val, pattern: str) -> Verdict:
    glob = pattern.replace("[", "[[]")
    if isinstance(value, Text):
        text = "".join(part if isinstance(part, str) else _HOLE for part in value.parts)
        if "?" not in pattern and fnmatchcase(text, glob):
            return True
        known, wanted = text.split(_HOLE), re.split(r"[*?]", pattern)
        ends = [(known[0], wanted[0]), (known[-1][::-1], wanted[-1][::-1])]
        return None if all(one.startswith(other) or other.startswith(one) for one, other in ends) else False
    if isinstance(value, (Func, *_OPAQUE)):
        return _by_name(value, lambda name: fnmatchcase(name, glob) or pattern.endswith(f".{name}"))
    return isinstance(value, str) and fnmatchcase(value, glob)


def _is_same(value: Val, wanted: Operand) -> Verdict:
    if isinstance(value, OneOf):
        return _either_way(value, lambda option: _is_same(option, wanted))
    if wanted in ("", [], {}):
        return negated(is_set(value))
    if isinstance(value, (Func, *_OPAQUE)):
        return _by_name(value, lambda name: name == str(wanted).rpartition(".")[2])
    if isinstance(value, Seq) or isinstance(wanted, list):
        items = value if isinstance(value, Seq) else Seq("list", (value,))
        return _has_same_items(items, wanted if isinstance(wanted, list) else [wanted])
    if isinstance(value, Map):
        return _has_same_entries(value, wanted) if isinstance(wanted, Mapping) else False
    if isinstance(value, Text):
        return None if isinstance(wanted, str) and _fits(value, wanted) is not False else False
    return _comparable(value) == _comparable(wanted)


def _has_same_items(value: Seq, wanted: Sequence[Operand]) -> Verdict:
    if value.is_loose:
        return None
    if value.kind != "set":
        return len(value.items) == len(wanted) and all_of(map(_is_same, value.items, wanted))
    present = (any_of(_is_same(item, each) for item in value.items) for each in wanted)
    return all_of([_one_of(value, wanted), *present])


def _has_same_entries(value: Map, wanted: Mapping[str, Operand]) -> Verdict:
    if value.is_open or not all(map(_is_there, value.values.values())):
        return None
    return value.values.keys() == wanted.keys() and all_of(_is_same(value.values[key], wanted[key]) for key in wanted)


def _comparable(value: object) -> object:
    """A duration is its seconds, and a moment its day."""
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    return value.date() if isinstance(value, datetime.datetime) else value


def _one_of(value: Val, wanted: Sequence[Operand]) -> Verdict:
    return _every_item(value, lambda item: any_of(_is_same(item, each) for each in wanted))


def _none_of(value: Val, unwanted: Sequence[Operand]) -> Verdict:
    return _every_item(value, lambda item: negated(any_of(_is_same(item, each) for each in unwanted)))


def _matches(value: Val, operands: Sequence[Operand]) -> Verdict:
    pattern = re.compile(str(operands[0]), re.DOTALL)
    is_anchored = re.search(r"^(\(\?\w+\))?\^|(?<!\\)\$$", pattern.pattern)
    match = pattern.search if is_anchored else pattern.fullmatch

    def judge(item: Val) -> Verdict:
        if isinstance(item, (Func, *_OPAQUE)):
            return _by_name(item, lambda name: isinstance(item, Func) and bool(match(name)))
        if isinstance(item, (str, int, float)):
            return bool(match(str(item)))
        return False if item is None else None

    return _every_item(value, judge)


def _contains(value: Val, patterns: Sequence[Operand]) -> Verdict:
    if isinstance(value, Map):
        keys: list[Val] = [key if _is_there(each) else OneOf((key, None)) for key, each in value.values.items()]
        value = Seq("list", (*keys, *[Unknown()] * value.is_open))
    anywhere = "*" * isinstance(value, (str, Text))
    return all_of(has_item(value, [f"{anywhere}{pattern}{anywhere}"]) for pattern in patterns)


def _compare(value: Val, bound: Operand, is_within: Callable[[float, float], bool]) -> Verdict:
    size = _comparable(value)
    if value is None:
        return False
    if isinstance(bound, datetime.date):
        return is_within(size.toordinal(), bound.toordinal()) if isinstance(size, datetime.date) else None
    if isinstance(value, str) and value.isdecimal():  # Airflow takes `retries="2"`
        size = float(value)
    elif isinstance(value, Seq) and not value.is_loose and all(isinstance(item, str) for item in value.items):
        size = len(value.items)
    return is_within(size, bound) if isinstance(size, (int, float)) and isinstance(bound, (int, float)) else None


_JUDGES: dict[str, Callable[[Val, Sequence[Operand]], Verdict]] = {
    "required": lambda value, _: is_set(value),
    "equals": lambda value, operands: _is_same(value, operands[0]),
    "one-of": _one_of,
    "none-of": _none_of,
    "matches": _matches,
    "contains": _contains,
    "min": lambda value, operands: _compare(value, operands[0], lambda size, bound: size >= bound),
    "max": lambda value, operands: _compare(value, operands[0], lambda size, bound: size <= bound),
}
