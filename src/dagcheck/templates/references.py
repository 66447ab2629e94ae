"""The task ids that a task names, in its code, its arguments and its templates."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from dagcheck.snapshot.dags import Reference, Task
from dagcheck.snapshot.templates import HOLE, Template
from dagcheck.snapshot.values import UNKNOWN
from dagcheck.templates.texts import arguments, known_ids

_FOLLOW = ("follow_task_ids_if_true", "follow_task_ids_if_false")  # of the branches on a date or a query


def references(task: Task, templates: Sequence[Template]) -> Iterator[Reference]:
    yield from task.references
    for argument in arguments(task, _FOLLOW) if not task.operator.own_classes else ():
        yield from (Reference("branch", name, argument.site_of(task, name)) for name in known_ids(argument.value))
    for template in templates:
        for pull in template.outline.pulls:
            site = template.site_of(pull.line, pull.task_id)
            site = site.perhaps if pull.is_conditional else site
            dag_id = UNKNOWN if pull.dag_id == HOLE else pull.dag_id
            yield Reference("xcom", pull.task_id, site, dag_id, pull.is_from_other_runs)
