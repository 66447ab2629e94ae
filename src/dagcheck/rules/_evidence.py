"""What more than one rule records for its fix."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dagcheck.snapshot.files import Snapshot

CURRENT_NAMES = {"concurrency": "max_active_tasks", "task_concurrency": "max_active_tis_per_dag"}


def entered_in(path: str, snapshot: Snapshot) -> tuple[tuple[int, int], ...]:
    """Where the names are of one file's functions that run at parse time."""
    return tuple(sorted((span.line, span.column) for span in snapshot.entered if span.path == path))
