from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from dagcheck.findings import Link
from dagcheck.project.types import Project
from dagcheck.rules._base import Draft, Rule
from dagcheck.rules._shared_code import rank_of, unexcused

if TYPE_CHECKING:
    from dagcheck.snapshot.dags import Dag, Reference, Task
    from dagcheck.snapshot.files import Snapshot


def check(snapshot: Snapshot, project: Project) -> Iterator[Draft]:
    from dagcheck.templates.references import references

    for dag in snapshot.dags:
        order = None
        for task, named in references(dag, snapshot):
            for pull in named:
                if _needs_order(pull, task, dag):
                    order = order or _Order(dag, is_known=not (dag.gaps or snapshot.has_slipped))
                    yield from _judge(pull, task, order, rank_of(pull, task, named))


def _needs_order(pull: Reference, task: Task, dag: Dag) -> bool:
    """A sensor may be waiting for just that value, and a task may read what it pushed itself."""
    is_own_run = pull.dag_id in (None, dag.dag_id) and not pull.is_from_earlier_runs
    return pull.how == "xcom" and is_own_run and pull.task_id != task.task_id and not task.operator.is_sensor


class _Order:
    def __init__(self, dag: Dag, is_known: bool) -> None:
        self.is_known = is_known
        self.by_id: dict[str | None, list[Task]] = {}
        self._bits = {task.number: 1 << index for index, task in enumerate(dag.tasks)}
        self._parents: dict[int, list[int]] = {task.number: [] for task in dag.tasks}
        self._ancestors: dict[int, int] = {}  # as bits
        for task in dag.tasks:
            self.by_id.setdefault(task.task_id, []).append(task)
        for edge in dag.edges:
            self._parents.setdefault(edge.downstream, []).append(edge.upstream)

    def precedes(self, one: Task, other: Task) -> bool:
        if other.number not in self._ancestors:
            found, pending = 0, list(self._parents[other.number])
            while pending:
                if not found & (bit := self._bits.get(number := pending.pop(), 0)) and bit:
                    found |= bit | self._ancestors.get(number, 0)
                    pending += () if number in self._ancestors else self._parents[number]
            self._ancestors[other.number] = found
        return bool(self._ancestors[other.number] & self._bits[one.number])


def _judge(pull: Reference, task: Task, order: _Order, rank: int) -> Iterator[Draft]:
    sources = order.by_id.get(pull.task_id, [])
    candidates = [*sources, *order.by_id.get(None, ())]
    if not order.is_known or any(order.precedes(source, task) for source in candidates):
        yield Draft(pull.site, "", "", pull.task_id)
    elif sources and task.task_id:
        is_later = order.precedes(task, sources[0])
        how = "runs after it" if is_later else "is not upstream of it and may not have run yet"
        message = f"`{task.task_id}` pulls an XCom from `{pull.task_id}`, which {how}"
        help = "pull from an earlier task, or swap the two tasks" if is_later else "set that task upstream, with `>>`"
        yield Draft(pull.site, message, help, pull.task_id, (Link(sources[0].site.span, "is that task"),), rank)


RULE = Rule(
    "DAG408",
    "unordered-xcom",
    "warning",
    "A task pulls an XCom from a task that is not upstream",
    check,
    reconcile=unexcused,
    is_per_subject=True,
)
