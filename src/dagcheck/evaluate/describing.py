"""Words for values, in messages."""

from __future__ import annotations

from dagcheck.evaluate.clock import sample_of
from dagcheck.evaluate.doubt import Doubt
from dagcheck.evaluate.foreign import Foreign
from dagcheck.evaluate.values import (
    Bound,
    Class,
    Dict,
    Function,
    Instance,
    Iterator,
    List,
    Module,
    Set,
    Unknown,
    Value,
    is_view,
)

_NOUNS: dict[type, str] = {
    type(None): "`None`",
    str: "a string",
    int: "a number",
    float: "a number",
    bool: "a bool",
    tuple: "a tuple",
    List: "a list",
    Dict: "a dict",
    Set: "a set",
    Bound: "a method",
    Iterator: "a generator",
}


def describe(value: Value) -> str:
    if isinstance(value, Foreign):
        return value.noun
    if type(value) is Function:
        return f"the function `{value.code.name}`"
    if type(value) is Class:
        return f"the class `{value.name}`"
    if type(value) is Instance:
        return f"a `{value.cls.name}` object"
    if type(value) is Module:
        return "this module" if value.is_main else f"the module `{value.name}`"
    if is_view(value):
        return "a view of a dict"
    if (sample := sample_of(value)) is not None:
        return f"the function `{value.name}`" if callable(sample) else describe(sample)
    if isinstance(value, Unknown):
        return "a string" if value.kind in ("text", "filled") else "this value"
    return _NOUNS.get(type(value)) or f"a `{type(value).__name__.removeprefix('PurePosix')}`"


def is_placeholder(value: Value) -> bool:
    return isinstance(value, Foreign) and value.is_placeholder


def is_node(value: Value) -> bool:
    return isinstance(value, Foreign) and value.is_node


def is_looked_up_text(value: Value) -> bool:
    return getattr(value, "is_text_if_set", False) and value.kind == "text"


def tolerance(*values: Value) -> Doubt:
    """The doubt despite which a wrong type is reported. None is what an unknown test most often keeps out."""
    return Doubt.SLIGHT if any(value is None for value in values) else Doubt.SOME


def advice(*values: Value) -> str:
    if text := next(filter(is_looked_up_text, values), None):
        if not text.marks:  # it is `ds`, or a rendered argument
            return "`ds` and rendered arguments are text: convert it, or use `logical_date` or the task's result"
        return "a Variable is text: convert it, or pass `deserialize_json=True`"
    if len(values) > 1 and any(map(is_node, values)) and all(is_node(each) or type(each) is List for each in values):
        return "link tasks with `>>`, and put them in square brackets to make a list"
    if any(map(is_placeholder, values)):
        return "it has no value while the file is parsed: do this inside a task"
    if any(value is None for value in values):
        return "if a function should have returned this value, check that it has a `return`"
    if any(type(value) in (Function, Bound) or callable(sample_of(value)) for value in values):
        return "if its result is meant, call it: add `()`"
    return "check what this value is, and convert it or use another"
