"""What ties one DAG to another: triggers, sensors and assets."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Literal

from dagcheck.graph.masking import masked
from dagcheck.graph.model import Graph, Node
from dagcheck.graph.notation import HOLE, plain, short_name
from dagcheck.records import NamedTuple
from dagcheck.snapshot.values import Absent, External, Text, Val, options, walk

Kind = Literal["triggers", "waits for", "clears", "updates", "runs on"]
_ASSET_CLASSES = ("Asset", "Dataset", "AssetAlias", "DatasetAlias", "ref")


class Link(NamedTuple):
    kind: Kind
    task: str | None  # None if it is the DAG's own
    target: str  # the id of a DAG or the name of an asset, or what is known of it
    target_task: str | None = None  # a task or a group that a sensor waits for

    @property
    def is_to_asset(self) -> bool:
        return self.kind in ("updates", "runs on")

    @property
    def is_known(self) -> bool:
        """Two targets that are not may look alike and differ."""
        return HOLE not in self.target

    @property
    def opposite(self) -> Kind:
        """The kind of link at an asset's other end."""
        return "runs on" if self.kind == "updates" else "updates"


def links(graph: Graph) -> list[Link]:
    found = [Link("runs on", None, name) for name in assets(graph.arguments.get("schedule"), graph)]
    for task in graph.tasks.values():
        found += _links_of(task, graph)
    return list(dict.fromkeys(found))


Tie = tuple[Graph, Link]  # with the DAG that it starts from


def ties(graphs: Iterable[Graph]) -> list[Tie]:
    return [(graph, link) for graph in graphs for link in links(graph)]


def _links_of(task: Node, graph: Graph) -> Iterator[Link]:
    given = task.arguments.written
    for dag_id in _ids(given.get("trigger_dag_id")):
        yield Link("triggers", task.name, dag_id)
    kind: Kind = "clears" if task.operator.endswith("Marker") else "waits for"
    for dag_id in _ids(given.get("external_dag_id")):
        names = ("external_task_id", "external_task_ids", "external_task_group_id")
        awaited: list[str | None] = [each for name in names for each in walk(given.get(name)) if isinstance(each, str)]
        yield from (Link(kind, task.name, dag_id, other) for other in awaited or [None])
    yield from (Link("updates", task.name, name) for name in assets(given.get("outlets"), graph))


def _ids(value: Val) -> list[str]:
    given = (each for each in options(value) if each is not None and not isinstance(each, Absent))
    return [plain(each if isinstance(each, (str, Text)) else Text((each,))) for each in given]


def assets(value: Val, graph: Graph) -> Iterator[str]:
    """Those in a list, in a condition such as `AssetAll(a, b)`, or in a timetable."""
    for call in walk(value):
        if not isinstance(call, External):
            continue
        given = call.kwargs.values
        if short_name(call.origin).rpartition(".")[2] in _ASSET_CLASSES:
            yield from _ids(
                masked(call.args[0] if call.args else given.get("name", given.get("uri")), "", graph.secrets)
            )
        else:
            yield from (name for inner in (*call.args, call.kwargs) for name in assets(inner, graph))
