from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from dagcheck.project.types import Project
from dagcheck.rules._base import Draft, Rule
from dagcheck.snapshot.values import Seq, Val

if TYPE_CHECKING:
    from dagcheck.snapshot.dags import Task
    from dagcheck.snapshot.files import Snapshot


def check(snapshot: Snapshot, project: Project) -> Iterator[Draft]:
    for dag in snapshot.found_dags:
        if (
            dag.tasks
            and not dag.is_subdag
            and _is_empty(dag.settings.value("on_failure_callback"))
            and all(map(_is_silent, dag.tasks))
        ):
            help = "set `on_failure_callback` on the DAG, or in its `default_args`"
            yield Draft(dag.site, f"nobody is told when {dag.label} fails", help, data=dag.dag_id)


def _is_silent(task: Task) -> bool:
    mails = (
        task.settings.value("email") not in (None, "") and task.settings.value("email_on_failure", True) is not False
    )
    is_watcher = task.settings.value("trigger_rule") not in (
        None,
        "all_success",
        "none_failed",
        "none_failed_min_one_success",
    )
    return _is_empty(task.settings.value("on_failure_callback")) and not mails and not is_watcher


def _is_empty(callbacks: Val) -> bool:
    return callbacks is None or (isinstance(callbacks, Seq) and not callbacks.items)


RULE = Rule("DAG307", "missing-failure-callback", None, "A DAG's failure tells no one", check, counts_dags=True)
