from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from dagcheck.project.types import Project
from dagcheck.rules._base import Draft, Rule

if TYPE_CHECKING:
    from dagcheck.model import Model, Task


def check(model: Model, project: Project) -> Iterator[Draft]:
    for dag in model.found_dags:
        if (
            dag.tasks
            and not dag.is_subdag
            and dag.setting("on_failure_callback") is None
            and all(map(_is_silent, dag.tasks))
        ):
            help = "set `on_failure_callback` on the DAG, or in its `default_args`"
            yield Draft(dag.site, f"nobody is told when {dag.label} fails", help)


def _is_silent(task: Task) -> bool:
    mails = task.setting("email") not in (None, "") and task.setting("email_on_failure", True) is not False
    return task.setting("on_failure_callback") is None and not mails


RULE = Rule("DAG307", "missing-failure-callback", None, "A DAG's failure tells no one", check)
