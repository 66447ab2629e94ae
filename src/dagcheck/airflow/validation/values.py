"""Values that an argument refuses: ids, choices, and values of the wrong type."""

from __future__ import annotations

import re
from collections.abc import Collection, Container
from datetime import date, datetime, timedelta

from dagcheck.airflow.state import state_of
from dagcheck.airflow.validation.faults import Given, own_exception_or
from dagcheck.api.index import every_release
from dagcheck.api.keywords import keyword_advice
from dagcheck.api.refusals import Owner, ValueKind
from dagcheck.evaluate.clock import sample_of
from dagcheck.evaluate.describing import describe
from dagcheck.evaluate.doubt import OPTION, Doubt
from dagcheck.evaluate.uncertainty import options
from dagcheck.evaluate.values import Dict, Either, Function, List, Unknown, Value

_ID, _GROUP_ID = re.compile(r"[a-z_\w.-]{1,250}\n?"), re.compile(r"[a-z_\w-]{1,200}\n?")  # `\w` alone is slow
_KINDS: dict[type, tuple[ValueKind, ...]] = {
    bool: ("flag",),
    type(None): ("none",),
    tuple: ("tuple",),
    List: ("list", "tuple"),  # the evaluator's lists stand for tuples too
    Dict: ("dict",),
    timedelta: ("timedelta",),
    datetime: ("datetime",),
    date: ("date",),
}
_EXPECTED = {
    "timedelta": ("a timedelta", "write `timedelta(minutes=30)`"),
    "datetime": ("a datetime", "write `datetime(year, month, day)`"),
    "number": ("a whole number", "convert it with `int()`"),
    "text": ("a string", "convert it with `str()`"),
    "flag": ("True or False", "write one of them, without quotes"),
}


def _tolerance(given: Given) -> Doubt:
    """One of several possible values may be a fallback that is never used, and a test of its type may keep one out."""
    is_in_doubt = any(choice == OPTION or (choice.asks_type and choice.may_guard()) for choice in given.m.choices)
    return Doubt.SOME if is_in_doubt else Doubt.MUCH


def check_id(given: Given, kind: str, keyword: str, name: str | None) -> None:
    if name is not None and not (_GROUP_ID if kind == "group" else _ID).fullmatch(name):
        allowed = "200 letters, digits, `_` and `-`" if kind == "group" else "250 letters, digits, `_`, `-` and `.`"
        exception = own_exception_or(given.m, "ValueError")
        message = f"Airflow rejects the {kind} id `{name[:80]}`"
        given.refuse(keyword, exception, message, f"use 1 to {allowed}", subject=name, despite=_tolerance(given))


def check_pieces_of_id(given: Given, kind: str, keyword: str) -> None:
    """Judge an id that is known only in part, unless a test that we could not work out has looked at it."""
    value = given.get(keyword)
    parts = getattr(value, "parts", ())
    if not parts or any(choice.looks_at(value) for choice in given.m.choices):
        return
    known = "".join(part for part in parts if type(part) is str)
    if not (_GROUP_ID if kind == "group" else _ID).fullmatch(known):
        check_id(given, kind, keyword, "".join(part if type(part) is str else "{...}" for part in parts))


def check_choice(given: Given, name: str, choices: Collection[str]) -> None:
    if type(value := given.get(name)) is str and value not in choices:
        from difflib import get_close_matches

        help = f"did you mean `{get_close_matches(value, choices, 1, 0)[0]}`?"
        if name == "trigger_rule" and value in every_release().words("trigger-rules").sometimes:
            instead = keyword_advice("trigger-rules").get(value)
            help = f"use {instead}" if instead else "it came with a later Airflow: upgrade, or use another rule"
        exception = own_exception_or(given.m, "ValueError")
        given.refuse(name, exception, f"`{value[:80]}` is not a valid `{name}`", help, despite=_tolerance(given))


def check_tags(given: Given) -> None:
    tags = given.get("tags")
    for tag in tags.data if type(tags) is List and not tags.data.is_loose else ():
        if tag is None or type(tag) is int:
            message, help = f"a tag cannot be {describe(tag)}", "give each tag as a string"
            given.refuse("tags", "TypeError", message, help, despite=Doubt.SLIGHT)
        elif type(tag) is str and len(tag) > 100:
            exception, message = own_exception_or(given.m, "ValueError"), "a tag is longer than 100 characters"
            given.refuse("tags", exception, message, "shorten it", despite=_tolerance(given))


def check_types(given: Given, owner: Owner, judged: Container[str] | None = None) -> None:
    """Of the arguments in `judged`, or of all."""
    refused_as = state_of(given.m).library.refusals.of
    for name, value in given.arguments.values.items():
        if name == "execution_timeout" and owner != "dag":
            _check_timeout(given, name, value)
        elif (judged is None or name in judged) and (refused := refused_as(owner, name)):
            if _is_among(value, refused):
                first = options(value)[0]
                _wrong_type(given, name, first, refused[_kinds_of(first)[0]], refused)
            elif name.endswith("_date") and "dict" in refused and _is_uncalled(value):  # which fails as a dict does
                message = f"`{name}` is given a function, and not the time that it returns"
                help = "write a fixed date: `datetime(year, month, day)`"
                given.refuse(name, refused["dict"], message, help, despite=_tolerance(given))


def _is_uncalled(value: Value) -> bool:
    return type(value) is Function or callable(sample_of(value))


def _is_among(value: Value, refused: Container[str]) -> bool:
    if type(value) is Either:
        return all(_is_among(option, refused) for option in value.options)
    kinds = _kinds_of(value)
    return bool(kinds) and kinds[0] in refused and kinds[-1] in refused


def _check_timeout(given: Given, name: str, value: Value) -> None:
    """A number is reported whatever the release, though some fail only when the task runs."""
    if type(value) in (int, float, str) and value:
        example = f"timedelta(seconds={value})" if type(value) is not str else "timedelta(minutes=30)"
        given.refuse(name, "ValueError", f"`{name}` must be a timedelta", f"write `{example}`")


def _kinds_of(value: Value) -> tuple[ValueKind, ...]:
    """The one or two that it may be. None if that is not known."""
    if isinstance(value, Unknown) and (sample := sample_of(value)) is not None:
        return ("text",) if type(sample) is str else _kinds_of(sample)
    if type(value) in (int, float):
        return ("zero" if not value else "fraction" if type(value) is float else "number" if value > 0 else "negative",)
    if (type(value) is str and value) or (isinstance(value, Unknown) and value.kind in ("text", "filled")):
        return ("text",)
    return ("text",) if getattr(value, "is_text_if_set", False) else _KINDS.get(type(value), ())


def _wrong_type(given: Given, name: str, value: Value, exception: str, refused: Container[str]) -> None:
    # One that takes any empty value is no flag, though it takes False.
    taken = (kind for kind in _EXPECTED if kind not in refused and (kind != "flag" or "zero" in refused))
    noun, help = _EXPECTED.get(next(taken, ""), ("", "leave it out" if value is None else "check its value"))
    if noun == "a timedelta" and name.startswith(("max_active", "concurrency")):  # it is stored as a number
        noun, help = _EXPECTED["number"]
    elif noun == "a timedelta" and type(value) in (int, float) and value > 0:
        help = f"write `timedelta(seconds={value})`"
    if name == "tags":
        noun, help = "a list", "put it in square brackets"
    if name == "task_id" and type(value) is int:
        message, help = f"the task id {value} is not a string", "build it with an f-string"
    elif type(value) is int and "number" not in refused:
        message, help = f"`{name}` cannot be {value}", "give a number above 0"
    else:
        message = f"`{name}` must be {noun}" if noun else f"`{name}` cannot be {describe(value)}"
    if getattr(value, "is_text_if_set", False):
        message += ", but a Variable that is set gives a string"
    given.refuse(name, exception, message, help, despite=_tolerance(given) if value is not None else Doubt.SLIGHT)
