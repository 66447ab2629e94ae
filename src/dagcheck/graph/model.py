"""A DAG by its ids and values alone, so that two versions of it can be compared wherever their code lives."""

from __future__ import annotations

from collections.abc import Mapping

from dagcheck.findings import Place
from dagcheck.records import NamedTuple
from dagcheck.snapshot.dags import Role
from dagcheck.snapshot.values import UNKNOWN, Absent, Text, Val

Edge = tuple[str, str]  # the names of two tasks, upstream first


class Remark(NamedTuple):
    text: str  # a clause: "a task is handed to code outside the project"
    place: Place


class Arguments(NamedTuple):
    written: Mapping[str, Val]  # by the code, directly or through `default_args`
    defaults: Mapping[str, Val]  # of the class, the cluster and Airflow
    is_open: bool = False  # the code may set more

    def get(self, name: str) -> Val:
        if name in self.written:
            return self.written[name]
        return UNKNOWN if self.is_open else self.defaults.get(name, Absent())


class Template(NamedTuple):
    """A file that Airflow reads into one of a task's arguments."""

    path: str
    digest: bytes


class Node(NamedTuple):
    """A task."""

    name: str  # its id, or what is known of it: "load_{?}"
    pattern: Text | None  # None if the id is known
    operator: str
    arguments: Arguments
    place: Place
    group: int | None = None  # a position in `Graph.groups`
    role: Role = "work"
    is_mapped: bool = False
    is_sensor: bool = False
    condition: str = ""  # under which it exists, if it may not
    templates: tuple[Template, ...] = ()


class Group(NamedTuple):
    name: str  # with its parent's prefix
    label: str
    parent: int | None
    is_mapped: bool


class Graph(NamedTuple):
    """A DAG."""

    name: str  # its id, or what is known of it
    pattern: Text | None  # None if the id is known
    file: str
    place: Place
    arguments: Arguments
    default_args: Val
    tasks: Mapping[str, Node]  # by name, in the order that they are made
    edges: Mapping[Edge, str]  # each with the condition under which it exists, if it may not
    groups: tuple[Group, ...]
    gaps: tuple[Remark, ...]  # all the reasons why the graph is not known whole
    may_hide_tasks: bool
    may_hide_edges: bool
    condition: str  # under which Airflow finds it, if it may not
    secrets: frozenset[str]  # the credentials in the code that builds it

    @property
    def dag_id(self) -> str | None:
        return None if self.pattern else self.name

    @property
    def is_complete(self) -> bool:
        return not self.gaps

    def groups_around(self, task: Node) -> list[int]:
        """Outermost first."""
        around, group = [], task.group
        while group is not None:
            around.append(group)
            group = self.groups[group].parent
        return around[::-1]


class DagFile(NamedTuple):
    graphs: tuple[Graph, ...] = ()
    failure: Remark | None = None  # why its import is sure to fail, so that Airflow gets none of them
    blind_spot: Remark | None = None  # why it may make more DAGs than these
    kept_calls: frozenset[str] = frozenset()  # to unknown packages. A result may be a DAG, though most are settings

    def doubt_since(self, other: DagFile, path: str) -> Remark | None:
        """Why it may make a DAG unseen that another version of it, or another file, makes in plain sight."""
        if self.blind_spot or not (calls := self.kept_calls - other.kept_calls):
            return self.blind_spot
        return Remark(f"`{min(calls)}` could not be followed, and may make DAGs", Place(path, 1, 1, 1, 1))

    def doubt(self, path: str) -> Remark | None:
        """Why its DAGs may not all be listed."""
        return self.blind_spot if self.graphs else self.doubt_since(DagFile(), path)
