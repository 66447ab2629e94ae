"""The ids in use in a DAG, for Airflow's renaming of a repeated one to `name__1`."""

from __future__ import annotations

from collections.abc import Set

from dagcheck.snapshot.sites import Condition, Guard, exclude_each_other


class _Namesakes:
    """The ids with one stem that were taken under one guard."""

    __slots__ = ("highest", "names")

    def __init__(self, name: str, suffix: int) -> None:
        self.names = {name}
        self.highest = suffix


class Ids:
    def __init__(self, moot: Set[Condition]) -> None:
        self._moot = moot
        self._by_stem: dict[str, dict[Guard, _Namesakes]] = {}

    def add(self, name: str, guard: Guard) -> None:
        stem, number = _split(name)
        by_guard = self._by_stem.setdefault(stem, {})
        if taken := by_guard.get(guard):
            taken.names.add(name)
            taken.highest = max(number, taken.highest)
        else:
            by_guard[guard] = _Namesakes(name, number)

    def has(self, name: str, guard: Guard) -> bool | None:
        """None if that, or the next suffix, depends on an unknown condition."""
        taken = self._taken(name, guard)
        return None if taken is None else any(name in each.names for each in taken)

    def free(self, name: str, guard: Guard) -> str | None:
        """The name, renamed if it is taken."""
        is_taken = self.has(name, guard)
        return None if is_taken is None else self.renamed(name, guard) if is_taken else name

    def renamed(self, name: str, guard: Guard) -> str:
        highest = max((each.highest for each in self._taken(name, guard) or ()), default=0)
        return f"{_split(name)[0]}__{highest + 1}"

    def _taken(self, name: str, guard: Guard) -> list[_Namesakes] | None:
        found = []
        for other, taken in self._by_stem.get(_split(name)[0], {}).items():
            if other - guard <= self._moot:
                found.append(taken)
            elif not exclude_each_other(other, guard):
                return None
        return found


def _split(name: str) -> tuple[str, int]:
    if "__" not in name:
        return name, 0
    stem, _, suffix = name.rpartition("__")
    return (stem, int(suffix)) if suffix.isdecimal() and len(name) <= 250 else (name, 0)
