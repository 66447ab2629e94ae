"""What more than one rule records for its fix."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dagcheck.model import Model

CURRENT_NAMES = {"concurrency": "max_active_tasks", "task_concurrency": "max_active_tis_per_dag"}


def entered_in(path: str, model: Model) -> tuple[tuple[int, int], ...]:
    """Where the names are of one file's functions that run at parse time."""
    return tuple(sorted(span[1:3] for span in model.entered if span[0] == path))
