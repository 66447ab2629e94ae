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
            and _is_empty(dag.setting("on_failure_callback"))
            and all(map(_is_silent, dag.tasks))
        ):
            help = "set `on_failure_callback` on the DAG, or in its `default_args`"
            yield Draft(dag.site, f"nobody is told when {dag.label} fails", help, data=dag.dag_id)


def _is_silent(task: Task) -> bool:
    mails = task.setting("email") not in (None, "") and task.setting("email_on_failure", True) is not False
    is_watcher = task.setting("trigger_rule") not in (None, "all_success", "none_failed", "none_failed_min_one_success")
    return _is_empty(task.setting("on_failure_callback")) and not mails and not is_watcher


def _is_empty(callbacks: object) -> bool:
    return callbacks is None or getattr(callbacks, "data", None) == []


RULE = Rule("DAG307", "missing-failure-callback", None, "A DAG's failure tells no one", check, counts_dags=True)
