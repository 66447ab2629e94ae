"""The ids in use in a DAG, for Airflow's renaming of a repeated one to `name__1`."""

from __future__ import annotations

from collections.abc import Set

from dagcheck.snapshot.sites import Condition, Guard, exclude_each_other


class _Namesakes:
    """The ids with one stem that were taken under one guard."""

    __slots__ = ("highest", "names")

    def __init__(self) -> None:
        self.names: set[str] = set()
        self.highest = 0


class Ids:
    def __init__(self, moot: Set[Condition]) -> None:
        self._moot = moot
        self._unsorted: dict[str, list[tuple[str, Guard]]] = {}  # by stem; most stems are never asked for again
        self._by_stem: dict[str, dict[Guard, _Namesakes]] = {}

    def add(self, name: str, guard: Guard) -> None:
        self._unsorted.setdefault(_split(name)[0], []).append((name, guard))

    def has(self, name: str, guard: Guard) -> bool | None:
        """None if that, or the next suffix, depends on an unknown condition."""
        if (stem := _split(name)[0]) not in self._unsorted:
            return False
        taken = self._taken(stem, guard)
        return None if taken is None else any(name in each.names for each in taken)

    def free(self, name: str, guard: Guard) -> str | None:
        """The name, renamed if it is taken."""
        is_taken = self.has(name, guard)
        return None if is_taken is None else self.renamed(name, guard) if is_taken else name

    def renamed(self, name: str, guard: Guard) -> str:
        stem, _ = _split(name)
        return f"{stem}__{max((each.highest for each in self._taken(stem, guard) or ()), default=0) + 1}"

    def _taken(self, stem: str, guard: Guard) -> list[_Namesakes] | None:
        found = []
        for other, taken in self._sorted(stem).items():
            if other - guard <= self._moot:
                found.append(taken)
            elif not exclude_each_other(other, guard):
                return None
        return found

    def _sorted(self, stem: str) -> dict[Guard, _Namesakes]:
        by_guard, unsorted = self._by_stem.setdefault(stem, {}), self._unsorted.get(stem, [])
        for name, guard in unsorted:
            taken = by_guard.setdefault(guard, _Namesakes())
            taken.names.add(name)
            taken.highest = max(_split(name)[1], taken.highest)
        unsorted.clear()
        return by_guard


def _split(name: str) -> tuple[str, int]:
    if "__" not in name:
        return name, 0
    stem, _, suffix = name.rpartition("__")
    return (stem, int(suffix)) if suffix.isdecimal() and len(name) <= 250 else (name, 0)
