"""Questions about the project's files. Each is recorded, as a result holds only while their answers do."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import TypeVar

from dagcheck.evaluate.machine import Machine

T = TypeVar("T")


def searched_once(m: Machine, key: Hashable, search: Callable[[], T]) -> T:
    """For a search that rests on nothing but its key and these questions, and that many files make."""
    searches, record = m.modules.shared.searches, m.record
    if key not in searches:
        earlier, record.reads = record.reads, set()
        try:
            searches[key] = search(), record.reads
        finally:
            record.reads = earlier
    outcome: T = searches[key][0]
    record.reads |= searches[key][1]
    return outcome


def kind(m: Machine, path: str) -> str | None:
    m.record.reads.add(f"kind:{path}")
    return m.modules.world.kind(path)


def names(m: Machine, path: str) -> tuple[str, ...]:
    m.record.reads.add(f"names:{path}")
    return m.modules.world.names(path)


def data(m: Machine, path: str) -> bytes | None:
    m.record.reads.add(f"data:{path}")
    return m.modules.world.data(path)


def is_too_large(m: Machine, path: str) -> bool:
    """Whether that is why `data` gave nothing."""
    return m.modules.world.is_too_large(path)


def was_in_head(m: Machine, path: str) -> bool:
    m.record.reads.add(f"head:{path}")
    return m.modules.world.was_in_head(path)


def may_be_supplied(m: Machine, path: str) -> bool:
    """Whether a file that the checkout lacks may be there all the same when Airflow runs."""
    m.record.reads.update((f"ignored:{path}", f"submodule:{path}"))
    return m.modules.world.is_ignored(path) or m.modules.world.is_in_submodule(path)


def reveals_location(m: Machine, *values: object) -> bool:
    """Whether these rest on where the project is deployed, for which we have only a made-up answer."""
    parent = m.modules.world.root.split("/")[1]
    return any(value == parent or f"/{parent}" in str(value) for value in values if not isinstance(value, bytes))
