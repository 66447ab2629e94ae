"""Looking inside a value, to any depth."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from dagcheck.evaluate.values import (
    CONSTANT_TYPES,
    Dict,
    Either,
    Instance,
    Iterator,
    List,
    Marks,
    Set,
    Unknown,
    Value,
    core,
)

if TYPE_CHECKING:
    pass
_HOLDERS = frozenset((List, Iterator, Dict, Set, Either, tuple))


def leaves(values: Iterable[Value], through_instances: bool = False) -> list[Value]:
    """The values that are not constants, with containers opened to any depth."""
    found, seen, pending = [], set(), [values]
    while pending:
        for value in pending.pop():
            kind = type(value)
            if kind in CONSTANT_TYPES:
                continue
            if kind not in _HOLDERS and not (through_instances and kind is Instance):
                found.append(value)
            elif id(value) not in seen:
                seen.add(id(value))
                if kind is tuple or kind is Either:
                    pending.append(value if kind is tuple else value.options)
                elif kind is Instance:
                    pending.append((value.core, *value.data.values()))
                else:
                    pending.append(value.data.values() if kind is Dict else value.data)
    return found


def marks_of(*values: Value) -> Marks:
    """The sources that these values derive from. A library's own name is not passed on to what it computes."""
    marks: Marks = ()
    for leaf in leaves(values):
        if isinstance(leaf, Unknown) and leaf.marks:
            marks += tuple(mark for mark in leaf.marks if mark.kind != "import" and mark not in marks)
    return marks[:32]


def escape(values: Iterable[Value]) -> None:
    """Tell the library objects among these that they were handed to code that cannot be followed."""
    for leaf in leaves(values):
        if hasattr(leaf := core(leaf), "escape"):  # a Foreign
            leaf.escape()
