"""The DAGs as a Mermaid flowchart, in as much detail as Mermaid will draw."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence

from dagcheck.graph import summary
from dagcheck.graph.links import Tie
from dagcheck.graph.model import Graph, Node
from dagcheck.graph.render.mermaid import MAX_EDGES, Box, Chart
from dagcheck.records import NamedTuple
from dagcheck.report.wording import counted


class Drawing(NamedTuple):
    chart: Chart
    left_out: str  # what was done to make it fit


def drawing(graphs: Sequence[Graph], ties: Sequence[Tie]) -> Drawing:
    """These DAGs, and as single nodes the others that they are tied to."""
    attempts = _attempts(graphs, ties)
    fullest = next(attempts)
    fitting = fullest if fullest.chart.fits() else next((each for each in attempts if each.chart.fits()), None)
    advice = f"Mermaid draws so large a graph only if its maxEdges ({MAX_EDGES}) and maxTextSize are raised"
    return fitting or Drawing(fullest.chart, advice)


def _attempts(graphs: Sequence[Graph], ties: Sequence[Tie]) -> Iterator[Drawing]:
    deepest = max((len(graph.groups_around(task)) for graph in graphs for task in graph.tasks.values()), default=0)
    yield Drawing(_Painter(graphs, deepest).paint(ties), "")
    for depth in reversed(range(deepest)):
        yield Drawing(
            _Painter(graphs, depth).paint(ties), "some groups are drawn closed, to stay within Mermaid's limits"
        )
    if len(graphs) > 1:
        note = "each DAG is drawn as one node, to stay within Mermaid's limits; --dag ID draws the tasks of one"
        yield Drawing(_Painter(graphs, None).paint(ties), note)


def boxes(graph: Graph, groups: Sequence[int], owner: Hashable) -> list[Box]:
    chosen = (graph.groups[position] for position in groups)
    return [Box((owner, "group", each.name), each.label + " (mapped)" * each.is_mapped) for each in chosen]


def shape(task: Node) -> str:
    return "mapped" if task.is_mapped else "sensor" if task.is_sensor else "task"


def _key(graph: Graph) -> tuple[str, str]:
    return graph.file, graph.name


class _Painter:
    def __init__(self, graphs: Sequence[Graph], depth: int | None) -> None:
        """Groups are open down to `depth`. With None, not even the DAGs are."""
        self._chart = Chart()
        self._drawn = {_key(graph) for graph in graphs}
        self._by_id: dict[str, Hashable] = {}
        self._parts: dict[tuple[Hashable, str | None], Hashable] = {}  # the node or box for a DAG's task or group
        for graph in graphs:
            self._by_id.setdefault(graph.dag_id or "", _key(graph))
            if depth is None or not graph.tasks:
                size = counted(len(graph.tasks), "task") + ("" if graph.is_complete else " or more")
                self._chart.node(_key(graph), [graph.name, size], "dag", style="" if graph.is_complete else "unsure")
            else:
                self._open(graph, depth)

    def _open(self, graph: Graph, depth: int) -> None:
        dag = _key(graph)
        frame = Box(dag, graph.name + ("" if graph.is_complete else " (only partly known)"))
        sizes = Counter(group for task in graph.tasks.values() for group in graph.groups_around(task))
        for name, task in graph.tasks.items():
            around = graph.groups_around(task)
            frames = [frame, *boxes(graph, around, dag)]
            if len(around) > depth:
                key, label = frames[depth + 1]
                self._chart.node(key, [label, counted(sizes[around[depth]], "task")], "task", frames[: depth + 1])
            else:
                key = (*dag, "task", name)
                about = ", ".join([task.operator, *summary.traits(task, graph)])
                style = "unsure" if task.pattern or task.condition else ""
                self._chart.node(key, [name, about], shape(task), frames, style)
            self._parts[dag, name] = key
            for position, box in zip(around, frames[1:], strict=True):
                self._parts.setdefault((dag, graph.groups[position].name), box.key if box.key in self._chart else key)
        for (first, then), condition in graph.edges.items():
            if first == then or self._parts[dag, first] != self._parts[dag, then]:
                self._chart.edge(self._parts[dag, first], self._parts[dag, then], "unsure" if condition else "")

    def paint(self, ties: Sequence[Tie]) -> Chart:
        assets = {(link.kind, link.target) for graph, link in ties if link.is_known and _key(graph) in self._drawn}
        for graph, link in ties:
            is_relevant = (link.opposite, link.target) in assets if link.is_to_asset else link.target in self._by_id
            if is_relevant or _key(graph) in self._drawn:
                own = self._part(_key(graph) if _key(graph) in self._drawn else None, graph.name, link.task)
                if link.is_to_asset:
                    other: Hashable = ("asset", link.target) if link.is_known else (_key(graph), link)
                    self._chart.node(other, [link.target], "asset")
                elif not link.is_known:
                    self._chart.node(other := (_key(graph), link), [link.target], "dag", style="unsure")
                else:
                    other = self._part(self._by_id.get(link.target), link.target, link.target_task)
                start, end = (other, own) if link.kind in ("waits for", "runs on") else (own, other)
                self._chart.edge(
                    start, end, "link", {"waits for": "awaited by", "runs on": "starts"}.get(link.kind, link.kind)
                )
        return self._chart

    def _part(self, dag: Hashable, name: str, task: str | None) -> Hashable:
        """The nearest thing to this task that is in the chart. A DAG that is not drawn gets a node."""
        if dag is None:
            self._chart.node(dag := ("other", name), [name], "dag")
        return self._parts.get((dag, task), dag)
