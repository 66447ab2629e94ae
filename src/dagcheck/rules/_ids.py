"""Ids, some of which are known only in part."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dagcheck.records import NamedTuple
from dagcheck.spelling import fits

if TYPE_CHECKING:
    from dagcheck.snapshot.dags import Dag
    from dagcheck.snapshot.files import Snapshot
    from dagcheck.snapshot.values import Text

Pattern = tuple[str, ...]  # the known pieces of an id, with anything between them
ANYTHING: Pattern = ("", "")


def pattern_of(text: Text | None) -> Pattern:
    pieces = [""]
    for part in text.parts if text else (None,):
        if isinstance(part, str):
            pieces[-1] += part
        else:
            pieces.append("")
    return tuple(pieces)


class TaskIds(NamedTuple):
    """All that a DAG's tasks and groups may be called."""

    tasks: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    patterns: tuple[Pattern, ...] = (ANYTHING,)

    def may_have(self, name: str) -> bool:
        return name in self.tasks or any(fits(name, pattern) for pattern in self.patterns)


def task_ids(dag: Dag, snapshot: Snapshot) -> TaskIds:
    if dag.task_gaps or snapshot.has_slipped or any(group.group_id is None for group in dag.groups):
        return TaskIds()
    return TaskIds(
        tuple(task.task_id for task in dag.tasks if task.task_id),
        tuple(group.group_id for group in dag.groups if group.group_id),
        tuple(dict.fromkeys(pattern_of(task.pattern) for task in dag.tasks if not task.task_id)),
    )
