"""Cut a snapshot's values loose from it, and from whatever a refactoring changes: places, modules and task numbers."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from dagcheck.snapshot.values import External, Func, Map, Object, OneOf, Result, Seq, Text, Unknown, Val

RESULT = "XComArg"
# Containers that share their parts can be vast when written out. Each level adds a fifth, which bounds the depth too.
MAX_WEIGHT = 200_000
_TEXT_ENUMERATION = re.compile(r"airflow\..*(?:Rule|State)\.([A-Z_]+)")  # each member equals its name in lower case


class Detacher:
    """What many tasks share is converted once, and stays shared."""

    def __init__(self, task_ids: Sequence[str | None]) -> None:
        self._task_ids = task_ids
        self._done: dict[int, tuple[Val, Val, int]] = {}  # the original is kept so that its id is not used again
        self._weight = 0

    def __call__(self, value: Val) -> Val:
        if not isinstance(value, tuple):
            self._weight += 1
            return str(value) if isinstance(value, PurePosixPath) else value
        if id(value) not in self._done:
            outer, self._weight = self._weight, 0
            converted = self._convert(value)
            weight, self._weight = 1 + self._weight * 6 // 5, outer
            self._done[id(value)] = (value, converted, weight) if weight < MAX_WEIGHT else (value, Unknown(), 1)
        _, converted, weight = self._done[id(value)]
        self._weight += weight
        return converted

    def _convert(self, value: Val) -> Val:
        match value:
            case Text(parts):
                return Text(tuple(map(self, parts)))
            case Seq(kind, items, is_loose, is_shuffled):
                return Seq(kind, tuple(map(self, items)), is_loose, is_shuffled)
            case OneOf(options):
                return OneOf(tuple(map(self, options)))
            case Map():
                return self._map(value)
            case Func(name):
                return Func(name)
            case Object(class_name, attributes) if "." in class_name:  # a member of an enumeration
                value = attributes.values.get("value")
                return value if isinstance(value, str) else Object(class_name, Map({}, {}))
            case Object(class_name, attributes):
                return Object(class_name, self._map(attributes))
            case Result(tasks):
                return External(f"{RESULT}()", tuple(self._task_ids[task] or Unknown() for task in tasks), Map({}, {}))
            case External(origin, args, kwargs):
                member = _TEXT_ENUMERATION.fullmatch(origin)
                return member[1].lower() if member else External(origin, tuple(map(self, args)), self._map(kwargs))
        return value

    def _map(self, entries: Map) -> Map:
        return Map({key: self(value) for key, value in entries.values.items()}, {}, entries.is_open)
