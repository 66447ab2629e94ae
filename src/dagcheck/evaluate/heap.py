"""Undoable mutation, which serves both the arms of an unknown condition and the fresh start of each DAG file."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import compress, repeat
from operator import is_, is_not
from typing import Any

from dagcheck.evaluate.uncertainty import join
from dagcheck.evaluate.values import (
    MISSING,
    REST,
    UNKNOWN,
    Attributes,
    Entries,
    Epoch,
    Items,
    List,
    Mutable,
    Scope,
    loose,
)

Changes = dict[Mutable, Any]
_ABSENT = object()


class Heap:
    def __init__(self) -> None:
        self.now = Epoch(None, self)
        self.touched: frozenset[object] = frozenset()  # the owners whose objects another has changed
        self.changer: object = None  # the owner that last did so
        self.copied = 0  # items copied so far, which counts as work

    def own(self, target: Mutable) -> Any:
        """The target's data, ready to be changed."""
        now, born = self.now, target.born
        if born is now:
            return target.data
        if born.owner is not now.owner:
            self.changer = now.owner
            if born.owner not in self.touched:
                self.touched |= {born.owner}
        if target not in now.journal and now.is_later_than(born):
            if type(target) is Attributes:
                return self.own(target.instance)
            now.journal[target] = target.data
            target.data = target.data.copy()
            self.copied += len(target.data)
        return target.data

    def expose(self, target: Mutable) -> None:
        """Code that cannot be followed has this container or instance. A shared module's is left shareable."""
        if target.born.owner is self.now.owner and type(target.data) is not dict and not target.data.is_exposed:
            self.own(target).is_exposed = True

    def replace(self, target: Mutable, data: Any) -> None:
        self.own(target)
        target.data = data

    def begin(self, owner: object = None) -> None:
        self.now = Epoch(self.now, owner or self.now.owner)

    def commit(self) -> Collection[Mutable]:
        """End the epoch, keep its changes, and return the older objects that it changed."""
        ended, self.now = self.now, self.now.parent or self.now
        for target, data in ended.journal.items():
            if self.now.is_later_than(target.born):
                self.now.journal.setdefault(target, data)
        return ended.journal

    def undo(self) -> Changes:
        """End the epoch, and return the data that it had given to older objects."""
        ended, self.now = self.now, self.now.parent or self.now
        changes = {}
        for target, data in ended.journal.items():
            changes[target], target.data = target.data, data
        return changes

    def merge(self, arms: Sequence[Changes], widen: bool = False) -> None:
        """Leave each object as any one of the arms may have. `widen` allows for further rounds of a loop."""
        targets: Changes = {}
        for changes in arms:
            targets.update(changes)
        for target in targets:
            data, is_scope = arms[0].get(target, target.data), isinstance(target, Scope)
            for changes in arms[1:]:
                other = changes.get(target, target.data)
                if isinstance(target, List):
                    data = _merge_items(data, other, widen)
                else:
                    data = _merge_entries(data, other, widen, is_scope)
            self.replace(target, data.copy() if data is target.data else data)


def _merge_items(one: Items, other: Items, widen: bool) -> Items:
    if len(one) == len(other) and not (one.is_loose or other.is_loose):
        return one.like(a if a is b else join(a, b, UNKNOWN if widen else b) for a, b in zip(one, other, strict=True))
    shorter, longer = sorted((one, other), key=len)
    if all(map(is_, shorter, longer)):  # one arm has only appended
        merged = longer.copy()
        merged.is_loose = True
    else:
        known = set(map(id, one))
        merged = loose(*one, *(item for item in other if id(item) not in known))
    merged.shuffle = one.shuffle or other.shuffle
    return merged


def _merge_entries(one: dict[Any, Any], other: dict[Any, Any], widen: bool, is_scope: bool) -> dict[Any, Any]:
    merged = one.copy()
    if type(merged) is Entries:
        merged.is_exposed |= getattr(other, "is_exposed", False)
        merged.adopt(getattr(other, "objects", None))
        merged.start_over()
    # Nearly all entries are the same in both, and this finds the others without a loop in Python.
    differing = compress(other.items(), map(is_not, map(one.get, other, repeat(_ABSENT)), other.values()))
    for key, value in differing:
        mine = one.get(key, MISSING)
        if mine is value or key is REST or (mine is MISSING and is_scope):
            merged[key] = value
        else:
            merged[key] = join(mine, value, UNKNOWN) if widen else join(mine, value)
    if not is_scope and len(merged) > len(other):
        for key in one.keys() - other.keys() - {REST}:
            merged[key] = join(one[key], MISSING)
    return merged
