"""The ids in use in a DAG, for Airflow's renaming of a repeated one to `name__1`."""

from __future__ import annotations

from dagcheck.snapshot.sites import Guard


class Ids:
    def __init__(self) -> None:
        self._taken: set[str] = set()
        self._guards: dict[str, set[Guard]] = {}  # by stem, as is the highest suffix
        self._highest: dict[str, int] = {}

    def add(self, name: str, guard: Guard) -> None:
        stem, number = _split(name)
        self._taken.add(name)
        self._guards.setdefault(stem, set()).add(guard)
        self._highest[stem] = max(number, self._highest.get(stem, 0))

    def has(self, name: str, guard: Guard) -> bool | None:
        """None if that, or the next suffix, depends on an unknown condition."""
        is_sure = all(map(guard.issuperset, self._guards.get(_split(name)[0], ())))
        return name in self._taken if is_sure else None

    def free(self, name: str, guard: Guard) -> str | None:
        """The name, renamed if it is taken."""
        is_taken = self.has(name, guard)
        return None if is_taken is None else self.renamed(name) if is_taken else name

    def renamed(self, name: str) -> str:
        stem = _split(name)[0]
        return f"{stem}__{self._highest.get(stem, 0) + 1}"


def _split(name: str) -> tuple[str, int]:
    stem, mark, suffix = name.rpartition("__")
    return (stem, int(suffix)) if mark and suffix.isdecimal() and len(name) <= 250 else (name, 0)
