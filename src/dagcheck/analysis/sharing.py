"""Keep once what many files have in common.

Five hundred DAG files that import one package of a hundred modules have all read the same things. Each keeps these in
groups, one for each folder, and equal groups are one object, in memory and in the cache.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar

T = TypeVar("T", bound=Hashable)
Groups = tuple[tuple[T, ...], ...]


class Pool:
    def __init__(self) -> None:
        self._known: dict[Any, Any] = {}

    def one(self, value: T) -> T:
        """The first equal value that was seen. Named tuples of different types can be equal, and are kept apart."""
        shared: T = self._known.setdefault((type(value), value), value)
        return shared

    def groups(self, items: Iterable[T], path_of: Callable[[T], str], own_path: str) -> Groups[T]:
        """What is about the file itself is a group of its own, as no other file shares it."""
        by_folder: dict[str | None, list[T]] = {}
        for item in items:
            path = path_of(item)
            by_folder.setdefault(None if path == own_path else path.rpartition("/")[0], []).append(item)
        return tuple(self._group(tuple(group)) for group in by_folder.values())

    def _group(self, group: tuple[T, ...]) -> tuple[T, ...]:
        if (shared := self._known.get(group)) is None:
            shared = self._known[group] = tuple(map(self.one, group))
        return shared


def distinct(many: Iterable[Groups[T]]) -> Iterable[tuple[T, ...]]:
    """Each group of these files, once for each copy of it."""
    return {id(group): group for groups in many for group in groups}.values()
