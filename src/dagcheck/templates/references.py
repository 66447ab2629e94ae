"""The task ids that a task names, in its code, its arguments and its templates."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from dagcheck.snapshot.dags import Dag, Reference, Task
from dagcheck.snapshot.files import Snapshot
from dagcheck.snapshot.templates import HOLE, Template
from dagcheck.snapshot.values import UNKNOWN
from dagcheck.templates.texts import arguments, known_ids

_FOLLOW = ("follow_task_ids_if_true", "follow_task_ids_if_false")  # of the branches on a date or a query


def references(dag: Dag, snapshot: Snapshot) -> Iterator[tuple[Task, list[Reference]]]:
    """Each task that may name another, with the ids that it names."""
    for task in dag.tasks:
        if task.references or task.number in snapshot.templates or not task.operator.is_taskflow:
            yield task, list(_named_by(task, snapshot.templates.get(task.number, ())))


def _named_by(task: Task, templates: Sequence[Template]) -> Iterator[Reference]:
    yield from task.references
    for argument in arguments(task, _FOLLOW) if not task.operator.own_classes else ():
        yield from (Reference("branch", name, argument.site_of(task, name)) for name in known_ids(argument.value))
    for template in templates:
        for pull in template.outline.pulls:
            site = template.site_of(pull.line, pull.task_id)
            site = site.perhaps if pull.is_conditional else site
            dag_id = UNKNOWN if pull.dag_id == HOLE else pull.dag_id
            yield Reference("xcom", pull.task_id, site, dag_id, pull.is_from_other_runs)
