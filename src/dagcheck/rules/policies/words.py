"""How a policy's tests, and the values that fail them, are put into words."""

from __future__ import annotations

import datetime
import json
from collections.abc import Sequence

from dagcheck.catalogue.secrets import literal_secret
from dagcheck.project.policies import Operand, Test
from dagcheck.snapshot.values import External, Func, Map, Object, OneOf, Seq, Text, Val

MAX_ITEMS = 6
MAX_TEXT = 60
_DEMANDS = {
    "equals": "be",
    "one-of": "be one of",
    "none-of": "not be",
    "matches": "match",
    "contains": "contain",
    "min": "be at least",
    "max": "be at most",
}


def demand(test: Test, most: int | None = MAX_ITEMS) -> str:
    """It reads after "must"."""
    if test.name == "required":
        return "be set"
    if test.name == "equals" and test.operands[0] in ("", [], {}):
        return "not be set"
    words = [f"`{operand}`" if test.name == "matches" else _operand(operand) for operand in test.operands]
    joint = {"none-of": " or ", "contains": " and "}.get(test.name, ", ")
    return f"{_DEMANDS[test.name]} {_listed(words, joint, most)}"


def shown(value: Val, name: str) -> str:
    """A value, unless it may be a credential."""
    match value:
        case str():
            return (
                "a text"
                if literal_secret(name, value)
                else _operand(value[:MAX_TEXT] + "..." * (len(value) > MAX_TEXT))
            )
        case Text():
            return "a text that is built as the code runs"
        case Seq(_, items):
            return f"[{_listed([shown(item, name) for item in items], ', ', MAX_ITEMS)}]"
        case OneOf(options):
            return _listed([shown(option, name) for option in options], " or ", MAX_ITEMS)
        case Map(values):
            return "a dict" if values else "{}"
        case Func(label) | Object(label) | External(label):
            return f"`{label}`"
        case datetime.timedelta():
            return f"{value.total_seconds():.10g} seconds"
        case datetime.date():
            return f"{value:%Y-%m-%d}"
    return "..." if isinstance(value, tuple) else str(value)


def _operand(operand: Operand) -> str:
    return (
        json.dumps(operand, ensure_ascii=False, default=str) if isinstance(operand, (str, list, dict)) else str(operand)
    )


def _listed(words: Sequence[str], joint: str, most: int | None) -> str:
    return joint.join([*words[:most], *["..."] * (len(words) > len(words[:most]))])
