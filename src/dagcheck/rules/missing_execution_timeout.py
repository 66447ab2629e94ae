from __future__ import annotations

from collections.abc import Iterator
from datetime import timedelta
from typing import TYPE_CHECKING

from dagcheck.findings import Link
from dagcheck.project.types import Project
from dagcheck.rules._base import Draft, Rule

if TYPE_CHECKING:
    from dagcheck.snapshot.dags import Dag, Task
    from dagcheck.snapshot.files import Snapshot


def check(snapshot: Snapshot, project: Project) -> Iterator[Draft]:
    for dag in snapshot.found_dags:
        working = [task for task in dag.tasks if not task.operator.is_empty]
        unbounded = [task for task in working if _is_unbounded(task, project)]
        if not unbounded:
            continue
        count = f"{len(unbounded)} of {len(working)} tasks" if len(working) > 1 else "the one task"
        message = f"{count} in {dag.label} {'has' if len(unbounded) == 1 else 'have'} no `execution_timeout`"
        related = tuple(Link(site.span, "has none") for site in dict.fromkeys(task.site for task in unbounded[:3]))
        yield Draft(dag.site, message, _advice(dag, unbounded[0]), "", related, len(unbounded), dag.dag_id)


def _is_unbounded(task: Task, project: Project) -> bool:
    if task.operator.is_sensor and task.settings.value("timeout") is not None:
        return False
    timeout = task.settings.written("execution_timeout")
    return timeout.value in (None, timedelta(0)) if timeout else not project.cluster.task_timeout


def _advice(dag: Dag, task: Task) -> str:
    if task.settings.value("execution_timeout", True) is not True:
        return "an explicit `None` or zero cancels every default; give that task a timeout of its own"
    if dag.default_args.values.get("execution_timeout"):
        return "`default_args` reach only the tasks that are built inside the DAG, and not those attached to it later"
    written = next(iter(dag.default_args.spans.values()), None)
    where = f"the `default_args` at {written.path}:{written.line}" if written else "the DAG's `default_args`"
    partial = "; `dagrun_timeout` ends the run but retries nothing" if "dagrun_timeout" in dag.arguments.values else ""
    return f"set it once in {where}, or for every DAG with `[core] default_task_execution_timeout`{partial}"


RULE = Rule(
    "DAG301",
    "missing-execution-timeout",
    "note",
    "Tasks have no execution_timeout, so one that hangs runs for ever",
    check,
    counts_dags=True,
)
