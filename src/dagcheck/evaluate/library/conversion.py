"""Between the evaluator's values and plain Python ones."""

from __future__ import annotations

from typing import Any

from dagcheck.evaluate.machine import MAX_ITEMS
from dagcheck.evaluate.values import CONSTANT_TYPES, REST, UNKNOWN, Dict, Entries, Epoch, Items, List, Value, core


class NotKnown(Exception):
    """The value has no plain Python equivalent."""


def to_python(value: Value, budget: list[int] | None = None) -> Any:
    budget = budget or [MAX_ITEMS]
    value = core(value)
    kind = type(value)
    budget[0] -= 1 + (len(value) >> 5 if kind is str else 0)
    if budget[0] < 0:  # also stops at a container that holds itself
        raise NotKnown
    if kind in CONSTANT_TYPES:
        return value
    if kind is tuple:
        return tuple(to_python(item, budget) for item in value)
    if kind is List and not (value.data.is_loose or value.data.shuffle):
        return [to_python(item, budget) for item in value.data]
    if kind is Dict and REST not in value.data:
        return {to_python(key, budget): to_python(item, budget) for key, item in value.data.items()}
    raise NotKnown


def from_python(value: Any, born: Epoch, made: dict[int, Value] | None = None) -> Value:
    """A container that occurs twice, as through a YAML anchor, stays one."""
    kind = type(value)
    if kind in CONSTANT_TYPES:
        return value
    made = {} if made is None else made
    if kind is tuple:
        return tuple(from_python(item, born, made) for item in value)
    if id(value) in made:
        return made[id(value)]
    if kind is dict:
        mapping = made[id(value)] = Dict(born, Entries())
        mapping.data.update({key: from_python(item, born, made) for key, item in value.items()})
        return mapping
    if kind is list:
        items = made[id(value)] = List(born, Items())
        items.data.extend([from_python(item, born, made) for item in value])
        return items
    return UNKNOWN
