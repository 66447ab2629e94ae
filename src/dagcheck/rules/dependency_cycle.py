from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from dagcheck.project.types import Project
from dagcheck.rules._base import Draft, Rule

if TYPE_CHECKING:
    from dagcheck.snapshot.dags import Edge
    from dagcheck.snapshot.files import Snapshot
    from dagcheck.snapshot.sites import Guard


MAX_CYCLES = 20  # reported for one DAG


def check(snapshot: Snapshot, project: Project) -> Iterator[Draft]:
    for dag in snapshot.dags:
        for edge, path in islice(_closing_edges(_tangled(list(dag.edges))), MAX_CYCLES):
            names = [snapshot.tasks[task].task_id or "?" for task in (*path, path[0])]
            shown = " >> ".join(names if len(names) <= 8 else [*names[:4], "...", *names[-3:]])
            help = "remove one of these dependencies; a task runs once, so a step that comes twice needs two tasks"
            yield Draft(edge.site, f"this dependency closes a cycle in {dag.label}: {shown}", help)


def _tangled(edges: list[Edge]) -> list[Edge]:
    """The edges left when tasks with nothing before them, then with nothing after them, are peeled away."""
    for tail, head in ((0, 1), (1, 0)):
        waiting: Counter[object] = Counter(map(itemgetter(head), edges))
        following: dict[object, list[object]] = {}
        for edge in edges:
            following.setdefault(edge[tail], []).append(edge[head])
        free = [task for task in following if not waiting[task]]
        for task in free:
            for other in following.get(task, ()):
                waiting[other] -= 1
                if not waiting[other]:
                    free.append(other)
        edges = [edge for edge in edges if waiting[edge[tail]]]
    return edges


def _closing_edges(edges: list[Edge]) -> Iterator[tuple[Edge, list[int]]]:
    earlier: dict[int, list[Edge]] = {}
    for edge in edges:
        if path := _path_back(edge, earlier):
            yield edge, path
        else:
            earlier.setdefault(edge.upstream, []).append(edge)


def _path_back(closing: Edge, earlier: dict[int, list[Edge]]) -> list[int] | None:
    """The tasks from the edge's end back round to its start, by edges that are all sure to exist together."""
    pending: list[tuple[int, Guard, Any]] = [(closing.downstream, closing.site.guard, None)]
    seen = set()
    for step in pending:
        task, guard, _ = step
        if task == closing.upstream:
            path = []
            while step:
                path.append(step[0])
                step = step[2]
            return path[::-1]
        for edge in earlier.get(task, ()):
            state = edge.downstream, guard | edge.site.guard
            if state[1] in (guard, edge.site.guard) and state not in seen:
                seen.add(state)
                pending.append((*state, step))
    return None


RULE = Rule("DAG204", "dependency-cycle", "error", "The dependencies of a DAG form a cycle", check)
