from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from dagcheck.project.types import Project
from dagcheck.rules._base import Draft, Rule
from dagcheck.rules._failures import failures_in_tasks

if TYPE_CHECKING:
    from dagcheck.snapshot.dags import Dag, KeyRead, Task
    from dagcheck.snapshot.files import Snapshot


def check(snapshot: Snapshot, project: Project) -> Iterator[Draft]:
    from dagcheck.snapshot.values import Map

    yield from failures_in_tasks("callable")(snapshot, project)
    for dag in snapshot.dags:
        shared = params.values if isinstance(params := dag.settings.value("params"), Map) else {}
        for task in dag.tasks:
            for read in task.key_reads:
                if read.mapping != "params" or read.key not in shared:  # most reads are of the DAG's own
                    yield from _judge(read, task, dag, project)


def _judge(read: KeyRead, task: Task, dag: Dag, project: Project) -> Iterator[Draft]:
    """A trigger can pass any param, and a test may keep the task from a read. Then only a slip is reported."""
    from dagcheck.rules._schedules import runs_repeatedly
    from dagcheck.snapshot.sites import is_certain
    from dagcheck.templates.faults import slips_for
    from dagcheck.templates.scope import declared_keys

    mapping, key, site = read
    if not (declared := declared_keys(mapping, task, dag)) or key in declared:
        return
    is_sure = is_certain(site.guard) and (mapping != "params" or runs_repeatedly(dag, project))
    if (slips := slips_for(key, declared)) or is_sure:
        message = f"KeyError: this task's `{mapping}` has no `{key}`"
        message += ", unless a trigger passes it" if mapping == "params" and not is_sure else ""
        help = f"did you mean `{slips[0]}`?" if slips else f"add it to `{mapping}`, or read it with `.get()`"
        yield Draft(site, message, help, f"{mapping}.{key}", level=None if is_sure and slips else "warning")


RULE = Rule("DAG405", "callable-mismatch", "error", "A function does not fit what Airflow passes to it", check)
