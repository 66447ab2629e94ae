"""Tell which things of one version are which of another."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Hashable, Iterable
from typing import Generic, TypeVar

T = TypeVar("T")


class Pairing(Generic[T]):
    """`old` and `new` hold those that have no partner yet."""

    def __init__(self, old: Iterable[T], new: Iterable[T]) -> None:
        self.old, self.new = list(old), list(new)

    def by(
        self, key: Callable[[T], Hashable], fits: Callable[[T, T], bool] = lambda old, new: True
    ) -> list[tuple[T, T]]:
        """Pair those with equal keys, in their order. A key of None equals no other."""
        waiting: dict[Hashable, deque[T]] = {}
        for old in self.old:
            waiting.setdefault(key(old), deque()).append(old)
        waiting.pop(None, None)
        pairs = []
        for new in self.new:
            if (candidates := waiting.get(key(new))) and fits(candidates[0], new):
                pairs.append((candidates.popleft(), new))
        taken_old, taken_new = {id(old) for old, _ in pairs}, {id(new) for _, new in pairs}
        self.old = [old for old in self.old if id(old) not in taken_old]
        self.new = [new for new in self.new if id(new) not in taken_new]
        return pairs
