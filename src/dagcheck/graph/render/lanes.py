"""Draw a graph down the left of a list, as `git log --graph` does. Each task has a lane until its last successor."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from itertools import zip_longest

from dagcheck.graph.model import Edge
from dagcheck.records import NamedTuple

FIRST, FOLLOWER, DOWN = "○", "●", "│"
# Where a lane meets the line to a task: by whether the lane goes on, and the line comes from the left and goes right.
_JUNCTIONS = {
    (True, False, True): "├",
    (True, True, False): "┤",
    (True, True, True): "┼",
    (False, False, True): "╰",
    (False, True, False): "╯",
    (False, True, True): "┴",
}


class Row(NamedTuple):
    drawing: str
    task: str | None  # None for a row that only carries lanes down


def in_order(tasks: Collection[str], edges: Iterable[Edge]) -> dict[str, list[str]]:
    """Each task with its upstream tasks, and after them. A branch is kept together, and a cycle is cut somewhere."""
    rank = {name: number for number, name in enumerate(tasks)}
    upstream: dict[str, list[str]] = {name: [] for name in tasks}
    downstream: dict[str, list[str]] = {name: [] for name in tasks}
    for first, then in sorted(edges, key=lambda edge: (rank[edge[0]], rank[edge[1]])):
        upstream[then].append(first)
        downstream[first].append(then)
    waiting = {name: len(upstream[name]) for name in tasks}
    ordered: dict[str, list[str]] = {}
    for start in sorted(tasks, key=lambda name: waiting[name] > 0):
        ready = [start]
        while ready:
            if (name := ready.pop()) in ordered:
                continue
            ordered[name] = upstream[name]
            for then in reversed(downstream[name]):
                waiting[then] -= 1
                ready += [then] * (not waiting[then])
    return ordered


def rows(ordered: dict[str, list[str]], max_lanes: int) -> list[Row] | None:
    """None if the graph is too wide, or has a cycle."""
    last_user = {first: name for name, upstream in ordered.items() for first in upstream}
    drawn: list[Row] = []
    lanes: list[str | None] = []  # the task whose edges each carries
    for name, upstream in ordered.items():
        feeding = {column for column, task in enumerate(lanes) if task in upstream}
        if len(feeding) < len(upstream):
            return None
        after = [None if task is None or last_user[task] == name else task for task in lanes]
        ending = [column for column in feeding if after[column] is None]
        own = min(ending) if ending else [*lanes, None].index(None)
        if own >= max_lanes:
            return None
        after[own : own + 1] = [name if name in last_user else None]
        if ending and drawn[-1].task == lanes[own]:  # or nothing would show between the two
            drawn.append(Row(" ".join(DOWN if task else " " for task in lanes).rstrip(), None))
        drawn.append(Row("".join(_cells(lanes, after, feeding, own)).rstrip(), name))
        lanes = after
    return drawn


def _cells(before: list[str | None], after: list[str | None], feeding: set[int], own: int) -> Iterator[str]:
    left, right = min(*feeding, own, own), max(*feeding, own, own)
    for column, (above, below) in enumerate(zip_longest(before, after)):
        if column == own:
            yield FOLLOWER if feeding else FIRST
        elif column in feeding:
            yield _JUNCTIONS[below is not None, column > left, column < right]
        else:
            yield DOWN if above else "─" if left < column < right else " "
        yield "─" if left <= column < right else " "
