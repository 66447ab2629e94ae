"""The task ids that a task names, in its code and in its templates."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from dagcheck.snapshot.dags import Reference, Task
from dagcheck.snapshot.sites import Condition
from dagcheck.snapshot.templates import HOLE, Template
from dagcheck.snapshot.values import UNKNOWN

_IN_A_BRANCH = Condition(-1, "test")


def references(task: Task, templates: Sequence[Template]) -> Iterator[Reference]:
    yield from task.references
    for template in templates:
        for pull in template.outline.pulls:
            site = template.site_of(pull.line, pull.task_id)
            site = site._replace(guard=site.guard | {_IN_A_BRANCH}) if pull.is_conditional else site
            dag_id = UNKNOWN if pull.dag_id == HOLE else pull.dag_id
            yield Reference("xcom", pull.task_id, site, dag_id, pull.is_from_other_runs)
