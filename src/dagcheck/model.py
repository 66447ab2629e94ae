"""What importing one DAG file yields: DAGs, tasks, edges and costs, each with its place and its trail."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple

from dagcheck.findings import Place

Span = Place
# The calls under way, innermost first: (the rest of the trail, span of the call, callee).
# At the bottom is (None, None, path of the module whose top level made the first call).
Trail = tuple[Any, Any, str]
# The arms of unknown conditions that must all be taken. Each has a number, negative for the body of a `try`.
Guard = frozenset[int]


class Site(NamedTuple):
    """A place, and how evaluation got there."""

    span: Span
    trail: Trail
    guard: Guard = frozenset()

    @property
    def place(self) -> Place:
        return Place(*self.span)

    @property
    def module(self) -> str:
        """The path of the module whose top level led here."""
        trail = self.trail
        while trail[0]:
            trail = trail[0]
        return trail[2]

    def coexists(self, other: Site) -> bool:
        """Whether one of the two is sure to be reached whenever the other is."""
        return self.guard <= other.guard or other.guard <= self.guard

    def at(self, span: Span | None) -> Site:
        """The same moment, at one of the call's arguments."""
        return self._replace(span=span) if span else self


class Arguments(NamedTuple):
    """Keyword arguments, or a dict of them. A value is a Python constant, or an opaque object if it is not known."""

    values: Mapping[Any, Any]
    spans: Mapping[str, Span]
    is_open: bool = False  # there may be more, with names that are not known

    def may_hold(self, name: str) -> bool:
        return name in self.values or self.is_open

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
    span: Span | None = None  # of the argument
    task: Task | None = None


class Fact(NamedTuple):
    """Something that only the evaluator can see, and that one rule reports."""

    kind: Literal[
        "called", "unstable", "secret", "removed", "rejected", "dag-function", "dag-call", "provider", "limit"
    ]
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
    is_taskflow: bool = False

    @property
    def is_core(self) -> bool:
        """Whether it is one of Airflow's own, whose parameters we have for every release."""
        return self.name in ("BashOperator", "PythonOperator", "BranchPythonOperator", "EmptyOperator")


class Task:
    __slots__ = ("arguments", "dag", "defaults", "is_mapped", "label", "operator", "settings", "site", "task_id")

    def __init__(self, operator: Operator, site: Site, arguments: Arguments, defaults: Arguments) -> None:
        self.operator = operator
        self.site = site
        self.arguments = arguments  # as given to the constructor
        self.defaults = defaults  # the `default_args` in force at the time
        self.settings: dict[str, Any] = {}  # attributes assigned afterwards
        self.label: str | None = None  # the id as given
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
    label: str | None
    id_span: Span | None
    site: Site
    default_args: Arguments


Loss = Literal["local", "contained", "rebound", "script"]


class Dag:
    def __init__(self, dag_id: str | None, site: Site, arguments: Arguments, default_args: Arguments) -> None:
        self.dag_id = dag_id
        self.site = site
        self.arguments = arguments
        self.default_args = default_args
        self.settings: dict[str, Any] = {}  # attributes assigned afterwards
        self.setting_spans: dict[str, Span] = {}
        self.tasks: list[Task] = []
        self.groups: list[Group] = []
        self.edges: list[Edge] = []
        self.names: list[tuple[str, Site]] = []  # the ids of tasks and groups, in the order that they were taken
        self.own_parameters: set[str] = set()  # of the constructors of the project's operators in it
        self.is_found: bool | None = False  # by Airflow; None if it went where we cannot follow
        self.loss: Loss | None = None  # why it is not
        self.is_complete = True  # no task or edge was made out of our sight
        self.is_subdag = False
        self.is_foreign = False  # of another library's class, which takes arguments of its own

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
Events = dict[tuple[type, Any], list[Any]]


def index(events: Iterable[Event]) -> Events:
    """Costs and facts by their kind, and uses by their source."""
    found: Events = {}
    for event in events:
        found.setdefault((type(event), event[0] if isinstance(event, (Cost, Fact, Use)) else None), []).append(event)
    return found


class Model(NamedTuple):
    path: str
    is_parsed: bool  # False if safe mode skips the file
    dags: list[Dag]
    tasks: list[Task]  # in a DAG or not
    events: Events  # at parse time, in the file and in all that it imports
    task_events: Events  # what its tasks would do when they run
    failure: Fact | None  # an exception that is sure to end the import
    may_hide_dags: bool  # it runs code that we cannot follow and that seems to make DAGs
    entered: set[Span]  # the functions that run at parse time, by the spans of their names

    def costs(self, kind: str, in_tasks: bool = False) -> list[Cost]:
        return (self.task_events if in_tasks else self.events).get((Cost, kind), [])

    def facts(self, kind: str, in_tasks: bool = False) -> list[Fact]:
        return (self.task_events if in_tasks else self.events).get((Fact, kind), [])

    def uses(self, cost: Cost) -> list[Use]:
        return self.events.get((Use, cost.site.span), [])

    def imports(self, in_tasks: bool = False) -> list[Import]:
        return (self.task_events if in_tasks else self.events).get((Import, None), [])

    @property
    def unreadable(self) -> list[Unreadable]:
        return self.events.get((Unreadable, None), [])

    @property
    def was_read(self) -> bool:
        return not (self.unreadable or self.facts("limit") or any(link.path is None for link in self.imports()))

    @property
    def found_dags(self) -> list[Dag]:
        return [dag for dag in self.dags if dag.is_found]

    @property
    def start(self) -> Site:
        return Site(Place(self.path, 1, 1, 1, 1), (None, None, self.path))
