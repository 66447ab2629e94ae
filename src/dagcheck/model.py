"""What importing one DAG file yields: DAGs, tasks, edges and costs, each with its place and its trail."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

from dagcheck.findings import Place

# The fields of a Place, as a plain tuple: there is one for every call in the project.
Span = tuple[str, int, int, int, int, str]
# The calls under way, innermost first: (the rest of the trail, span of the call, callee).
# At the bottom is (None, None, path of the module whose top level made the first call).
Trail = tuple[Any, Any, str]
# The arms of unknown conditions that must all be taken. Each arm has a number of its own.
Guard = frozenset[int]


def coexist(one: Guard, other: Guard) -> bool:
    """Whether one of two things is sure to happen whenever the other does."""
    return one <= other or other <= one


class Site(NamedTuple):
    """A place, and how evaluation got there."""

    span: Span
    trail: Trail
    guard: Guard = frozenset()

    @property
    def place(self) -> Place:
        return Place(*self.span)

    def at(self, span: Span | None) -> Site:
        """The same moment, at one of the call's arguments."""
        return self._replace(span=span) if span else self


class Arguments(NamedTuple):
    """Keyword arguments, or a dict of them. A value is a Python constant, or an opaque object if it is not known."""

    values: Mapping[Any, Any]
    spans: Mapping[str, Span]
    is_open: bool = False  # there may be more, with names that are not known

    def lacks(self, name: str) -> bool:
        """Whether the argument is certainly absent or None."""
        return self.values[name] is None if name in self.values else not self.is_open


class Cost(NamedTuple):
    """Something slow that runs."""

    kind: str  # "import", or a kind in the catalogue of costly calls
    subject: str  # "pandas", "requests.get"
    site: Site
    key: str | None = None  # of a Variable
    milliseconds: int | None = None  # of an import


class Use(NamedTuple):
    """Where the result of a costly call or import goes, which decides what advice can be followed."""

    source: Span
    how: Literal["template", "task", "dag", "structure", "code", "base-class", "annotation"]
    name: str  # the argument or class that takes it
    span: Span | None = None


class Fact(NamedTuple):
    """Something that only the evaluator can see, and that one rule reports."""

    kind: Literal["called", "unstable", "secret", "removed", "list-shift", "dag-function", "dag-call", "limit"]
    subject: str
    site: Site
    detail: str = ""


class Import(NamedTuple):
    """An import of project code."""

    name: str
    path: str | None  # None if it could not be followed
    site: Site


class Operator(NamedTuple):
    """What is known about a task's class."""

    name: str
    is_sensor: bool = False
    is_empty: bool = False  # it never reaches a worker
    template_fields: tuple[str, ...] = ()
    template_ext: tuple[str, ...] = ()
    parameters: frozenset[str] | None = None  # beyond BaseOperator's; None if the class is not known
    defaults: Mapping[str, Any] = {}


class Task:
    __slots__ = ("arguments", "dag", "defaults", "is_mapped", "operator", "settings", "site", "task_id")

    def __init__(self, operator: Operator, site: Site, arguments: Arguments, defaults: Arguments) -> None:
        self.operator = operator
        self.site = site
        self.arguments = arguments  # as given to the constructor
        self.defaults = defaults  # the `default_args` in force at the time
        self.settings: dict[str, Any] = {}  # attributes assigned afterwards
        self.task_id: str | None = None  # with its group's prefix
        self.dag: Dag | None = None
        self.is_mapped = False

    def setting(self, name: str, absent: Any = None) -> Any:
        """The value in effect. It is opaque if unknown arguments may hold one."""
        if name in self.settings:
            return self.settings[name]
        for source in (self.arguments, self.defaults):
            if name in source.values:
                return source.values[name]
            if source.is_open:
                return source
        return self.operator.defaults.get(name, absent)


class Edge(NamedTuple):
    upstream: Task
    downstream: Task
    site: Site


class Group(NamedTuple):
    group_id: str | None  # with its parent's prefix
    site: Site
    arguments: Arguments


Loss = Literal["local", "contained", "rebound"]


class Dag:
    def __init__(self, dag_id: str | None, site: Site, arguments: Arguments, default_args: Arguments) -> None:
        self.dag_id = dag_id
        self.site = site
        self.arguments = arguments
        self.default_args = default_args
        self.settings: dict[str, Any] = {}  # attributes assigned afterwards
        self.tasks: list[Task] = []
        self.groups: list[Group] = []
        self.edges: list[Edge] = []
        self.is_found: bool | None = None  # by Airflow; None if it went where we cannot follow
        self.loss: Loss | None = None  # why it is not
        self.is_complete = True  # no task or edge was made out of our sight

    @property
    def label(self) -> str:
        return f"DAG `{self.dag_id}`" if self.dag_id else "this DAG"

    def setting(self, name: str, absent: Any = None) -> Any:
        """The value in effect. It is opaque if unknown arguments may hold one."""
        if name in self.settings:
            return self.settings[name]
        return self.arguments.values.get(name, self.arguments if self.arguments.is_open else absent)


class Unreadable(NamedTuple):
    message: str
    site: Site
    is_limit: bool


Event = Cost | Use | Fact | Import | Unreadable


class Model(NamedTuple):
    path: str
    is_parsed: bool  # False if safe mode skips the file
    dags: list[Dag]
    tasks: list[Task]  # in a DAG or not
    events: list[Event]  # at parse time, in the file and in all that it imports
    task_events: list[Event]  # what its tasks would do when they run
    failure: Fact | None  # an exception that is sure to end the import

    def costs(self, kind: str) -> Iterator[Cost]:
        return (event for event in self.events if type(event) is Cost and event.kind == kind)

    def facts(self, kind: str) -> Iterator[Fact]:
        return (event for event in self.events if type(event) is Fact and event.kind == kind)

    def uses(self, cost: Cost) -> list[Use]:
        return [event for event in self.events if type(event) is Use and event.source == cost.site.span]

    @property
    def found_dags(self) -> list[Dag]:
        return [dag for dag in self.dags if dag.is_found]
