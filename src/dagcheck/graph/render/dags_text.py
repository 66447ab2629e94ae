"""The DAGs for a terminal: a table of all, or the graph of one."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from dagcheck.graph import summary
from dagcheck.graph.links import Link, Tie, links
from dagcheck.graph.model import DagFile, Graph, Remark
from dagcheck.graph.notation import plain
from dagcheck.graph.render import lanes
from dagcheck.graph.render.phrases import clipped, some
from dagcheck.report.context import Context
from dagcheck.report.terminal import Line, padded, width
from dagcheck.report.wording import counted

HEADINGS = ("DAG", "Schedule", "Tasks", "Owner", "Tags", "File")
MAX_CELLS = (200, 32, 8, 24, 32, 200)
MAX_LANES = 20
MAX_NAME_COLUMN = 60  # a longer name pushes its own row aside, and no other


def table(
    graphs: Sequence[Graph], files: Mapping[str, DagFile], context: Context, columns: int | None
) -> Iterator[Line]:
    """On a screen of this many columns, long settings are cut short. Ids and files never are."""
    cells = [HEADINGS, *(_cells(graph, context) for graph in graphs)]
    widths = [max(width(row[column]) for row in cells) for column in range(len(HEADINGS))]
    while columns and sum(widths) + 2 * (len(widths) - 1) > columns:
        widest = max((1, 3, 4), key=lambda column: widths[column])
        if widths[widest] <= 14:
            break
        widths[widest] -= 1
    for number, row in enumerate(cells if graphs else ()):
        dag, schedule, tasks, owner, tags, file = (
            padded(clipped(*pair), pair[1]) for pair in zip(row, widths, strict=True)
        )
        rest = "  ".join(["", schedule, tasks.strip().rjust(widths[2]), owner, tags, ""])
        yield [(dag, "bold"), (rest, "" if number else "bold"), (file.rstrip(), "dim" if number else "bold")]
    if graphs:
        yield []
    yield from _doubts(files, context)
    partial = sum(not graph.is_complete for graph in graphs)
    note = f"; {partial:,} marked ? may have more tasks or dependencies, and --dag ID says why" if partial else ""
    yield [
        (f"{counted(len(graphs), 'DAG')} in {counted(len({graph.file for graph in graphs}), 'file')}{note}.", "bold")
    ]


def _cells(graph: Graph, context: Context) -> tuple[str, ...]:
    tasks = f"{len(graph.tasks)}{'' if graph.is_complete else '?'}"
    owners, tags = ", ".join(summary.owners(graph)), ", ".join(summary.tags(graph))
    cells = graph.name, summary.schedule(graph), tasks, owners, tags, context.path(graph.file)
    return tuple(clipped(*pair) for pair in zip(cells, MAX_CELLS, strict=True))


def _doubts(files: Mapping[str, DagFile], context: Context) -> Iterator[Line]:
    """A cause that many files share, such as one broken helper, is given once."""
    causes: dict[tuple[str, Remark], list[str]] = {}
    for path, file in files.items():
        if file.failure:
            causes.setdefault(("Airflow gets no DAG from", file.failure), []).append(context.path(path))
        elif doubt := file.doubt(path):
            causes.setdefault(("There may be more DAGs in", doubt), []).append(context.path(path))
    for (words, cause), paths in causes.items():
        yield [(f"{words} {some(paths, 3)}: ", "yellow"), *_remark(cause, context)]


def picture(graph: Graph, ties: Sequence[Tie], context: Context) -> Iterator[Line]:
    yield [(graph.name, "bold"), (f"  {context.path(graph.file)}", "dim")]
    facts = {
        "schedule": summary.schedule(graph),
        "catchup": plain(graph.arguments.get("catchup")),
        "start": plain(graph.arguments.get("start_date") or ""),
        "owner": ", ".join(summary.owners(graph)),
        "tags": ", ".join(summary.tags(graph)),
        "only if": graph.condition,
    }
    yield from ([(f"  {name:10}", "dim"), (text, "")] for name, text in facts.items() if text)
    yield []
    yield from _tasks(graph)
    if between := list(_between(graph, ties)):
        yield from ([], [("Between DAGs:", "bold")], *([("  " + tie, "")] for tie in between))
    size = f"{counted(len(graph.tasks), 'task')} and {counted(len(graph.edges), 'edge')}"
    yield []
    yield [(f"{size}{'.' if graph.is_complete else ' were found, but the graph is only partly known:'}", "bold")]
    places: dict[str, dict[str, None]] = {}
    for gap in graph.gaps:
        places.setdefault(gap.text, {})[context.line(gap.place)] = None
    yield from ([(f"  {text}", ""), (f" ({some(list(lines), 3)})", "dim")] for text, lines in places.items())


def _tasks(graph: Graph) -> Iterator[Line]:
    ordered = lanes.in_order(graph.tasks, graph.edges)
    drawn = lanes.rows(ordered, MAX_LANES)
    rows = drawn or [lanes.Row("", name) for name in ordered]
    gutter = max((len(row.drawing) + 2 for row in rows), default=0)
    names = min(MAX_NAME_COLUMN, max(map(width, ordered), default=0))
    for drawing, name in rows:
        if name is None:
            yield [(drawing, "cyan")]
            continue
        task = graph.tasks[name]
        about = ", ".join([task.operator, *summary.traits(task, graph)])
        yield [(drawing.ljust(gutter), "cyan"), (padded(name, names), ""), (f"  {about}", "dim")]
        if not drawn and ordered[name]:
            yield [("      after ", "cyan"), (", ".join(ordered[name]), "dim")]


def _between(graph: Graph, ties: Sequence[Tie]) -> Iterator[str]:
    own = links(graph)
    yield from (f"{link.task or 'the DAG'} {link.kind} {_target(link)}" for link in own)
    assets = {(link.kind, link.target) for link in own if link.is_to_asset and link.is_known}
    for other, link in ties:
        leads_here = (link.opposite, link.target) in assets if link.is_to_asset else link.target == graph.dag_id
        if leads_here and other is not graph:
            yield f"DAG {other.name}{f' (task {link.task})' if link.task else ''} {link.kind} {_target(link)}"


def _target(link: Link) -> str:
    if link.is_to_asset:
        return f"asset {link.target}"
    return f"{link.target_task} in DAG {link.target}" if link.target_task else f"DAG {link.target}"


def _remark(remark: Remark, context: Context) -> Line:
    return [(remark.text, ""), (f" ({context.line(remark.place)})", "dim")]
