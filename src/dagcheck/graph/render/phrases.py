"""The pieces that sentences about DAGs are made of, kept short."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from dagcheck.graph import summary
from dagcheck.graph.model import Graph, Remark
from dagcheck.graph.notation import plain
from dagcheck.records import NamedTuple
from dagcheck.report.context import Context
from dagcheck.report.terminal import Line, Segment, width
from dagcheck.report.wording import counted
from dagcheck.snapshot.values import Absent

CODE = "cyan"  # the style of whatever comes from the user's code
MAX_NAMES = 8
MAX_DETAILS = 20


class Entry(NamedTuple):
    line: Line
    details: Sequence[Line] = ()


class Use(NamedTuple):
    graph: Graph
    task: str | None  # None for the DAG itself


class Phrases:
    """Those that depend on the working directory, or on `--verbose`."""

    def __init__(self, context: Context) -> None:
        self._context = context

    def reach(self, uses: Sequence[Use]) -> Line:
        graphs = list({id(use.graph): use.graph for use in uses}.values())
        dags = self.names(graph.name for graph in graphs)
        tasks = [use.task for use in uses if use.task is not None]
        if len(graphs) > 1:
            return joined(f"{counted(len(tasks), 'task')} of " * bool(tasks), f"{len(graphs):,} DAGs: ", dags)
        if len(tasks) > 2 and len(tasks) == len(graphs[0].tasks):
            return joined(f"all {len(tasks):,} tasks of ", dags)
        return joined(dags, ", tasks " if len(tasks) > 1 else ", task ", self.names(tasks)) if tasks else dags

    def remark(self, remark: Remark) -> Line:
        return joined(quoted(remark.text), " (", (self._context.line(remark.place), CODE), ")")

    def names(self, names: Iterable[str]) -> Line:
        every = list(names)
        shown = every if self._context.verbose or len(every) <= MAX_NAMES + 1 else every[:MAX_NAMES]
        line = [segment for name in shown for segment in ((", ", ""), (name, CODE))][1:]
        return joined(line, f" and {len(every) - len(shown):,} more" * (len(shown) < len(every)))

    def shortened(self, details: list[Line]) -> list[Line]:
        if self._context.verbose or len(details) <= MAX_DETAILS + 1:
            return details
        return [
            *details[:MAX_DETAILS],
            [(f"and {len(details) - MAX_DETAILS:,} more lines, which --verbose shows", "dim")],
        ]


def joined(*parts: str | Segment | Line) -> Line:
    lists = ([(part, "")] if isinstance(part, str) else part if isinstance(part, list) else [part] for part in parts)
    return [segment for segments in lists for segment in segments]


def backfill(graph: Graph, with_date: bool = True) -> Line:
    schedule, start = graph.arguments.get("schedule"), graph.arguments.get("start_date")
    is_periodic = summary.is_periodic(schedule) and start is not None and not isinstance(start, Absent)
    if graph.arguments.get("catchup") is not True or not is_periodic:
        return []
    since = joined(" since ", (plain(start), CODE)) if with_date else []
    return joined(("; with catchup on, Airflow makes up the runs missed", "yellow"), since)


def quoted(message: str) -> Line:
    """Our messages put code between backticks."""
    return [(piece, CODE if number % 2 else "") for number, piece in enumerate(message.split("`")) if piece]


def clipped(text: str, cells: int) -> str:
    if width(text) <= cells:
        return text
    text = text[: cells - 1]
    while width(text) >= cells:
        text = text[:-1]
    return text + "…"


def some(names: Sequence[str], most: int) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
