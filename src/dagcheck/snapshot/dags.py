"""DAGs, with their tasks, groups and edges."""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType
from typing import Literal

from dagcheck.records import NamedTuple
from dagcheck.snapshot.settings import Settings
from dagcheck.snapshot.sites import Gap, Guard, Site, Span
from dagcheck.snapshot.values import Map, Text, Val

Role = Literal["work", "setup", "teardown"]
Loss = Literal["local", "contained", "rebound", "script"]


class Operator(NamedTuple):
    """What is known about a task's class."""

    name: str  # "BashOperator", "@task.branch"
    origin: str = ""  # the library's class that it is, or that it descends from, as the code imports it
    is_sensor: bool = False
    is_empty: bool = False  # it never reaches a worker
    template_fields: tuple[str, ...] = ()
    template_ext: tuple[str, ...] = ()
    parameters: frozenset[str] | None = None  # beyond BaseOperator's; None if the class is not known
    defaults: Mapping[str, Val] = MappingProxyType({})
    is_taskflow: bool = False
    own_classes: tuple[str, ...] = ()  # the project's classes between it and `origin`, with their modules
    own_members: frozenset[str] = frozenset()  # the methods and attributes that those define
    renders_by_hand: bool = False  # their code seems to render text itself


class Reference(NamedTuple):
    """A task id that a task's Python code names."""

    how: Literal["xcom", "branch", "lookup"]  # `xcom_pull`, the result of a branch, `dag.get_task`
    task_id: str
    site: Site
    dag_id: Val = None  # None for the task's own DAG
    is_from_earlier_runs: bool = False  # `include_prior_dates` may be on


class KeyRead(NamedTuple):
    """`params["day"]` in a task's Python code."""

    mapping: str  # its name in the context
    key: str
    site: Site


class Returned(NamedTuple):
    value: Val
    site: Site


class Task(NamedTuple):
    number: int  # its position in `Snapshot.tasks`
    task_id: str | None  # with its group's prefix; None if it is not known
    pattern: Text | None  # what is known of an id that is not known whole
    label: str | None  # the id as given
    operator: Operator
    site: Site
    settings: Settings
    dag: int | None  # a position in `Snapshot.dags`
    group: int | None  # a position in `Dag.groups`; None at the DAG's top level
    role: Role = "work"
    mapped: Map | None = None  # the arguments of `expand`, or `expand_kwargs` under that name
    function: Val = None  # under `@task`
    references: tuple[Reference, ...] = ()
    given: Map | None = None  # the keywords of a project's own constructor, which makes `arguments` of them
    touched: frozenset[str] = frozenset()  # attributes that may have changed in place; "*" if unseen code had it
    key_reads: tuple[KeyRead, ...] = ()
    commands: tuple[Returned, ...] = ()  # of a `@task.bash`; Airflow renders them

    @property
    def arguments(self) -> Map:
        return self.settings.arguments


class Edge(NamedTuple):
    upstream: int  # the numbers of the tasks
    downstream: int
    site: Site


class Group(NamedTuple):
    group_id: str | None  # with its parent's prefix
    label: str | None
    id_span: Span | None
    site: Site
    default_args: Map
    parent: int | None  # a position in `Dag.groups`
    is_mapped: bool = False


class Dag(NamedTuple):
    dag_id: str | None
    pattern: Text | None  # what is known of an id that is not known whole
    site: Site
    settings: Settings
    default_args: Map  # without the keys that the code itself reads back
    tasks: tuple[Task, ...]
    groups: tuple[Group, ...]
    edges: tuple[Edge, ...]
    task_gaps: tuple[Gap, ...]  # where tasks may have been made out of our sight, and with them edges
    edge_gaps: tuple[Gap, ...]  # where only edges may have been
    own_parameters: frozenset[str]  # of the constructors of the project's operators in it
    is_found: bool | None  # by Airflow; None if it went where we cannot follow
    loss: Loss | None  # why it is not
    is_subdag: bool
    is_foreign: bool  # of another library's class, which takes arguments of its own
    function_params: Mapping[str, Val] = MappingProxyType({})  # of its `@dag` function; they are `params` too
    touched: frozenset[str] = frozenset()  # attributes that may have changed in place; "*" if unseen code had it
    moot: Guard = frozenset()  # conditions whose arms all make the same tasks and edges; `tasks` has those of each arm

    @property
    def arguments(self) -> Map:
        return self.settings.arguments

    @property
    def label(self) -> str:
        return f"DAG `{self.dag_id}`" if self.dag_id else "this DAG"

    @property
    def gaps(self) -> tuple[Gap, ...]:
        return self.task_gaps + self.edge_gaps

    def conditions_of(self, site: Site) -> Guard:
        """Those on which it depends whether the DAG has the task or edge that is made there."""
        return site.guard - self.site.guard - self.moot

    @property
    def is_complete(self) -> bool:
        """Whether every task id and edge is known, and none depends on an unknown condition."""
        sites = (*(task.site for task in self.tasks), *(edge.site for edge in self.edges))
        return (
            not self.gaps
            and all(task.task_id is not None for task in self.tasks)
            and not any(map(self.conditions_of, sites))
        )
