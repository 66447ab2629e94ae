"""What each arm of an unknown condition adds to a DAG. If they all add the same, the graph does not depend on it."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from dagcheck.airflow.objects.nodes import Change, DagValue, GroupValue, TaskValue
from dagcheck.records import NamedTuple
from dagcheck.snapshot.sites import Condition, Guard


class _Arm(NamedTuple):
    tasks: dict[str | None, list[TaskValue]]  # by id
    facts: set[Hashable]  # the ids of its tasks and groups, and its edges


def rejoin(changes: Sequence[Change], outer: Guard, conditions: Sequence[Condition]) -> None:
    """A fork has ended. `changes` are all those of the file so far, and `conditions` stand for its arms."""
    fork, start = conditions[0].fork, len(changes)
    while start and any(condition.fork == fork for condition in changes[start - 1].guard):
        start -= 1
    by_dag: dict[DagValue, list[Change]] = {}
    for change in changes[start:]:
        by_dag.setdefault(change.dag, []).append(change)
    for dag, own in by_dag.items():
        arms = [_arm(dag, own, outer | {condition}, condition) for condition in conditions]
        _pair_tasks(arms)
        if all(arm.facts == arms[0].facts for arm in arms) and None not in arms[0].facts:
            dag.moot.update(conditions)
            _doubt_groups(arms, frozenset(conditions))


def _arm(dag: DagValue, changes: list[Change], guard: Guard, condition: Condition) -> _Arm:
    arm = _Arm({}, set())
    for change in changes:
        if condition not in change.guard:
            continue
        if not dag.holds(change.guard, guard):
            arm.facts.add(None)
            continue
        arm.facts.add(_fact(change))
        if len(change.parts) == 1 and type(task := change.parts[0]) is TaskValue:
            arm.tasks.setdefault(task.task_id, []).append(task)
    return arm


def _fact(change: Change) -> Hashable:
    """None if it cannot be compared."""
    names = [
        (part.task_id, part.role) if isinstance(part, TaskValue) else (part.group_id, "group") for part in change.parts
    ]
    return tuple(names) if names and all(name for name, _ in names) else None


def _pair_tasks(arms: list[_Arm]) -> None:
    for task_id in arms[0].tasks:
        if task_id and all(task_id in arm.tasks for arm in arms):
            twins = tuple(task for arm in arms for task in arm.tasks[task_id])
            for task in twins:
                task.twins = twins


def _doubt_groups(arms: list[_Arm], conditions: Guard) -> None:
    """The arms may put the same task in different groups, if these do not add to its id."""
    members: list[dict[GroupValue, set[str | None]]] = [{} for _ in arms]
    for arm, added in zip(arms, members, strict=True):
        for task_id, tasks in arm.tasks.items():
            for group in (group for task in tasks if task.group for group in task.group.lineage):
                added.setdefault(group, set()).add(task_id)
    for group in {group for added in members for group in added if conditions.isdisjoint(group.site.guard)}:
        group.is_vague |= any(added.get(group) != members[0].get(group) for added in members)
