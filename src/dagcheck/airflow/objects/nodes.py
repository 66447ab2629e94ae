"""DAGs, groups and tasks, and the graph among them. They are not undone with the heap, so each carries a guard."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Mapping
from types import MappingProxyType

from dagcheck.airflow.objects.ids import Ids
from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.foreign import Foreign, Native
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.uncertainty import join
from dagcheck.evaluate.values import MISSING, REST, TEXT, UNKNOWN, Dict, Items, Mark, Outside, Value, core, loose
from dagcheck.findings import Link
from dagcheck.records import NamedTuple
from dagcheck.snapshot.dags import Edge, KeyRead, Loss, Operator, Reference, Returned, Role
from dagcheck.snapshot.events import Failure
from dagcheck.snapshot.settings import Settings
from dagcheck.snapshot.sites import Condition, Gap, Guard, Site, Span, is_certain
from dagcheck.snapshot.values import Map

# What the evaluated code can do with each kind of node. The builders fill these.
METHODS: dict[tuple[type, str], Callable[[Machine, Value, Call], Value]] = {}
GETTERS: dict[type, Callable[[Machine, Value, str, Span], Value]] = {}
SETTERS: dict[type, Callable[[Machine, Value, str, Value, Span], None]] = {}
COPIERS: dict[type, Callable[[Machine, Value], Value]] = {}
# The settings that decide what templates can use. Code that gets hold of one can add to it.
FOR_TEMPLATES = frozenset(("params", "user_defined_macros", "user_defined_filters", "template_searchpath"))
MAX_KEYS = 50  # of one result that are judged
MAX_NAMESAKES = 50  # earlier takers of an id that a new one is compared with


def known_text(value: Value) -> str | None:
    return value if type(value) is str or type(value := core(value)) is str else None


class Node(Foreign):
    """A part of a DAG."""

    class_name = ""

    def get(self, m: Machine, name: str, span: Span) -> Value:
        if method := METHODS.get((type(self), name)):
            return Native(lambda m, call: method(m, self, call))
        return getter(m, self, name, span) if (getter := GETTERS.get(type(self))) else UNKNOWN

    def set(self, m: Machine, name: str, value: Value, span: Span) -> None:
        if setter := SETTERS.get(type(self)):
            setter(m, self, name, value, span)

    def copied(self, m: Machine) -> Value:
        return copier(m, self) if (copier := COPIERS.get(type(self))) else self

    def call(self, m: Machine, call: Call) -> Value:
        if self.class_name and call.is_checked:
            return m.fail("TypeError", call.span, f"{self.noun} cannot be called", "drop the `()`")
        return UNKNOWN

    def is_a(self, kind: Outside) -> bool | None:
        return True if kind.name == self.class_name else super().is_a(kind)

    def ends(self, m: Machine, last: bool) -> list[TaskValue] | None:
        """The tasks that an edge to it reaches, or those that an edge from it leaves. None if not known."""
        return None

    def blur(self, reason: str, only_edges: bool = False) -> None:
        """Its DAG may have tasks or edges that we cannot name."""

    def escape(self) -> None:
        self.blur("a part of the DAG is handed to code that cannot be followed")


class Configured(Node):
    """A node with arguments, which the code may also set afterwards. Until they are frozen, they hold live values."""

    settings: Settings
    touched: frozenset[str] = frozenset()

    def __init__(self, site: Site) -> None:
        self.site = site
        self.assigned: dict[Value, Value] = {}
        self.assigned_spans: dict[str, Span] = {}

    def assign(self, m: Machine, name: str, value: Value, span: Span) -> None:
        self.assigned[name], self.assigned_spans[name] = self.unless_sure(m, value), span

    def unless_sure(self, m: Machine, value: Value) -> Value:
        """What an arm assigns outlasts the arm, so it is known only as possible."""
        return value if m.guard <= self.site.guard else join(value, UNKNOWN)


class Change(NamedTuple):
    """Something done to a DAG under a condition."""

    dag: DagValue
    guard: Guard
    parts: tuple[TaskValue | GroupValue, ...]  # a new task or group, or the ends of an edge; none for anything else


class DagValue(Configured):
    class_name, noun, is_iterable = "DAG", "a DAG", False
    function_params: Mapping[str, Value] = MappingProxyType({})

    def __init__(
        self, m: Machine, dag_id: Value, site: Site, arguments: Map, default_args: Dict, changes: list[Change]
    ) -> None:
        super().__init__(site)
        self.settings = Settings(Map(self.assigned, self.assigned_spans), arguments)
        self._machine = m  # tells where a gap is
        self.maker = m.record
        self.given_id = dag_id
        self.first_default_args = as_map(default_args)
        self.root = GroupValue(self, None, site, default_args, is_prefix=False)
        self.groups: list[GroupValue] = []
        self.edges: list[Edge] = []
        self.gaps: dict[Gap, bool] = {}  # to whether it hides only edges
        self.moot: set[Condition] = set()  # those whose arms have turned out to make the same graph
        self._changes = changes
        self._suspects: dict[tuple[TaskValue, TaskValue], Gap] = {}  # edges that Airflow may or may not make
        self.task_ids = Ids(self.moot)
        self.all_ids = Ids(self.moot)  # of groups too
        self._takers: dict[str, list[Site]] = {}
        self.own_parameters: set[str] = set()
        self.is_found: bool | None = False
        self.loss: Loss | None = None
        self.is_subdag = self.is_foreign = False
        self.open_loops = m.open_loops
        self.is_watched = False  # the code has asked which tasks it has
        self.unordered: set[Mark] = set()  # the sets whose order decides some of its edges

    @property
    def dag_id(self) -> str | None:
        return known_text(self.given_id)

    def holds(self, guard: Guard, given: Guard) -> bool:
        """Whether what was made under `guard` is sure to be in the graph wherever `given` holds."""
        return guard <= given or guard - given - self.site.guard <= self.moot

    def record(self, m: Machine, *parts: TaskValue | GroupValue) -> None:
        if not m.guard <= self.site.guard:
            self._changes.append(Change(self, m.guard, parts))

    def suspect(self, first: TaskValue, second: TaskValue, reason: str) -> None:
        self._suspects[first, second] = Gap(reason, self._machine.moment(second.site.span))

    def suspicions(self) -> dict[tuple[TaskValue, TaskValue], Gap]:
        """Those of the possible edges that the code has not also made outright."""
        return {ends: gap for ends, gap in self._suspects.items() if not self.has_edge(*ends, self.site.guard)}

    def has_edge(self, first: TaskValue, second: TaskValue, given: Guard) -> bool:
        return second in first.downstream and self.holds(first.downstream[second], given)

    def take_id(self, m: Machine, name: str, site: Site) -> None:
        self.all_ids.add(name, m.guard)
        if self.is_watched and not is_certain(m.guard - self.site.guard):  # the condition may be that the id is free
            return
        earlier = self._takers.setdefault(name, [])
        first = next((other for other in earlier if _repeats(site, other)), None) if earlier else None
        if len(earlier) < MAX_NAMESAKES:
            earlier.append(site)
        if first:
            m.report(self._duplicate(name, site, first))

    def _duplicate(self, name: str, site: Site, first: Site) -> Failure:
        label = f"DAG `{self.dag_id}`" if self.dag_id else "this DAG"
        message = f"the id `{name}` is already taken in {label}, so the import fails"
        if first.span == site.span:
            help = "this line runs more than once: build the id from what differs each time"
            return Failure("duplicate", "DuplicateTaskIdFound", message, help, site, name)
        help, related = "rename one of them, or put them in different groups", (Link(first.span, "has it first"),)
        return Failure("duplicate", "DuplicateTaskIdFound", message, help, site, name, related)

    def by_id(self, m: Machine) -> Dict:
        """Its tasks, as a dict that is only to be read."""
        self.is_watched = True
        tasks = m.new_dict({})
        m.spend(len(self.root.members) >> 3)
        for task in self.root.members:
            key = task.task_id or UNKNOWN
            is_sure = self.holds(task.site.guard, m.guard)
            tasks.data[key] = join(*task.twins) if is_sure else join(task, tasks.data.get(key, MISSING))
        if UNKNOWN in tasks.data or not all(self.gaps.values()):
            tasks.data[REST] = UNKNOWN
        return tasks

    def blur(self, reason: str, only_edges: bool = False) -> None:
        self.gaps[Gap(reason, self._machine.moment(self._machine.at))] = only_edges

    def escape(self) -> None:
        self.blur("the DAG is handed to code that cannot be followed")
        self.is_found = self.is_found or None
        self.touched |= {"*", *FOR_TEMPLATES}


def _repeats(site: Site, earlier: Site) -> bool:
    """When one line runs again under a further unknown condition, that may well be a check for having run already."""
    return is_certain(site.guard - earlier.guard) if site.span == earlier.span else site.coexists(earlier)


def as_map(mapping: Dict) -> Map:
    """The entries as they are now."""
    return Map(dict(mapping.data), mapping.data.spans, REST in mapping.data)


def once_each(tasks: Iterable[TaskValue]) -> Items:
    return Items(join(*twins) for twins in {task.twins[0]: task.twins for task in tasks}.values())


class GroupValue(Node):
    class_name, noun = "TaskGroup", "a task group"

    def __init__(
        self, dag: DagValue | None, parent: GroupValue | None, site: Site, default_args: Dict, is_prefix: bool | None
    ) -> None:
        self.dag = dag
        self.parent = parent
        self.lineage: tuple[GroupValue, ...] = (self, *parent.lineage) if parent else (self,)
        self.site = site
        self.group_id: str | None = None
        self.label: str | None = None  # the id as given, if Airflow checks it
        self.id_span: Span | None = None
        self.default_args = default_args  # over its parents', but not over the DAG's
        self.is_prefix = is_prefix
        self.is_mapped: bool = parent is not None and parent.is_mapped
        self.members: list[TaskValue] = []  # at any depth
        self.guards: set[Guard] = set()  # of its tasks, and of the edges among them
        self.is_vague = False  # a condition decides whether some task is in it or elsewhere
        self.children: list[TaskValue | GroupValue] = []

    def child_id(self, label: str | None) -> str | None:
        if self.is_prefix is False or label is None:
            return label
        return f"{self.group_id}.{label}" if self.is_prefix and self.group_id else None

    def note_change(self, m: Machine, *parts: TaskValue) -> None:
        """A task or an edge is being added within it."""
        if m.guard not in self.guards:
            for group in self.lineage:
                group.guards.add(m.guard)
        if self.dag and m.guard:
            self.dag.record(m, *parts)
        if self.dag and m.open_loops > self.dag.open_loops:
            self.blur("it is built in a loop whose length is not known")

    def has_known_tasks(self, m: Machine) -> bool:
        dag, given = self.dag, m.guard | self.site.guard
        if not dag or self.is_vague or not all(dag.gaps.values()):
            return False
        return all(dag.holds(guard, given) for guard in self.guards)

    def is_exact(self, m: Machine) -> bool:
        """Whether its tasks and the edges among them are, at this moment, just those that we have."""
        if not self.dag or self.dag.gaps or not self.has_known_tasks(m):
            return False
        return not any(all(map(self.has, ends)) for ends in self.dag.suspicions())

    def has(self, task: TaskValue) -> bool:
        return task.group is not None and self in task.group.lineage

    def listed(self, m: Machine, tasks: list[TaskValue]) -> Items:
        """Tasks that were picked by their edges."""
        return once_each(tasks) if self.is_exact(m) else loose(*tasks, UNKNOWN)

    def items(self, m: Machine, span: Span) -> Items:
        return once_each(self.members) if self.has_known_tasks(m) else loose(*self.members, UNKNOWN)

    def outermost(self, m: Machine, last: bool) -> list[TaskValue]:
        m.spend(len(self.members) >> 3)
        inside = set(self.members)
        return [task for task in self.members if inside.isdisjoint(task.downstream if last else task.upstream)]

    def ends(self, m: Machine, last: bool) -> list[TaskValue] | None:
        if not self.is_exact(m):
            return None
        ends = self.outermost(m, last)
        if not last:
            return ends
        # What follows a group waits for its work, and not for its teardowns.
        inside = set(self.members)
        for end in ends:
            if end.role == "teardown":
                ends += (task for task in end.upstream if task in inside and task not in ends and task.is_last(inside))
        return [task for task in ends if task.role != "teardown"]

    def blur(self, reason: str, only_edges: bool = False) -> None:
        if self.dag:
            self.dag.blur(reason, only_edges)


class TaskValue(Configured):
    class_name, noun, is_iterable, is_node = "BaseOperator", "a task", False, True
    is_role_sure = True  # it was not made a setup or a teardown under a condition of its own
    given: Map | None = None
    key_reads: tuple[KeyRead, ...] = ()
    commands: tuple[Returned, ...] = ()
    keys_taken: Mapping[str, Site] = MappingProxyType({})  # from its result, with `[...]`, and given to other tasks

    def __init__(
        self,
        m: Machine,
        number: int,
        operator: Operator,
        site: Site,
        arguments: Map,
        defaults: Map,
        parameters: frozenset[str] | None,
    ) -> None:
        super().__init__(site)
        self.settings = Settings(
            Map(self.assigned, self.assigned_spans), arguments, defaults, parameters, operator.defaults
        )
        self.number = number
        self.operator = operator
        self.label = known_text(arguments.values.get("task_id"))
        self.task_id = self.label  # with its group's prefix, once it has a group
        self.dag: DagValue | None = None
        self.group: GroupValue | None = None
        self.is_adrift = False  # it has a DAG or a group, but we do not know which
        self.role: Role = "work"
        self.mapped: Map | None = None
        self.function: Value = None  # under `@task`
        self.instance: Value = None  # of the project's own operator class
        self.references: list[Reference] = []
        self.rounds = m.shuffles  # of the loops over sets that made it
        self.open_loops = m.open_loops
        self.upstream: dict[TaskValue, None] = {}
        self.downstream: dict[TaskValue, Guard] = {}
        self.is_half_built = False  # the project's constructor is still running
        self.sources: dict[TaskValue, None] = {}  # the tasks whose results its template fields hold
        self.twins: tuple[TaskValue, ...] = (self,)  # the same task, as each arm of a condition makes it

    def join(self, m: Machine, dag: DagValue, group: GroupValue) -> None:
        if self.task_id:
            dag.take_id(m, self.task_id, self.site)
            dag.task_ids.add(self.task_id, m.guard)
        self.dag, self.group = dag, group
        group.note_change(m, self)
        group.children.append(self)
        for each in group.lineage:
            each.members.append(self)

    def takes_results(self, name: str) -> bool:
        return name in self.operator.template_fields or (self.mapped is not None and name in self.mapped.values)

    def is_last(self, among: Container[TaskValue]) -> bool:
        """Whether it is a teardown, or work that only teardowns follow."""
        following = {task.role for task in self.downstream if task in among}
        return self.role == "teardown" or (self.role == "work" and following <= {"teardown"})

    def ends(self, m: Machine, last: bool) -> list[TaskValue] | None:
        return [self]

    def blur(self, reason: str, only_edges: bool = False) -> None:
        if self.dag:
            self.dag.blur(reason, only_edges)

    def escape(self) -> None:
        super().escape()
        self.assigned.setdefault("execution_timeout", UNKNOWN)
        self.touched |= {"*", "params"}


class Output(Node):
    """An XComArg: what a task will return, or what is put together from several."""

    class_name, noun, is_iterable = "XComArg", "a task's result", False
    is_placeholder = is_node = True
    taken_at: Site | None = None  # of `result["key"]`

    def __init__(self, *tasks: TaskValue, key: str | None = None) -> None:
        self.tasks = tasks
        self.key = key  # if it is known, and is not the whole result

    def item(self, m: Machine, index: Value, span: Span) -> Value:
        if type(index) in (int, slice):
            help = "return a dict and take its keys, or pass the whole result to the next task"
            return m.fail("ValueError", span, "Airflow takes only a string in `[...]` of a task's result", help)
        key = None if index == "return_value" else known_text(index)
        result = Output(*self.tasks, key=key)
        result.taken_at = m.site(span) if key and len(self.tasks) == 1 and not self.key else None
        return result

    def pull(self) -> None:
        """A task is given it."""
        if self.key and self.taken_at and len(taken := self.tasks[0].keys_taken) < MAX_KEYS:
            self.tasks[0].keys_taken = {self.key: self.taken_at, **taken}

    def text_pieces(self) -> list[Value]:
        """A template that pulls it, which sets no dependency. Its key is not kept."""
        task = self.tasks[0] if len(self.tasks) == 1 else None
        if not (task and task.task_id and task.dag and task.dag.dag_id):
            return super().text_pieces()
        pull = f"task_instance.xcom_pull(task_ids='{task.task_id}', dag_id='{task.dag.dag_id}'"
        return ["{{ " + pull + ", key='", TEXT, "') }}"]

    def ends(self, m: Machine, last: bool) -> list[TaskValue] | None:
        return list(self.tasks)

    def blur(self, reason: str, only_edges: bool = False) -> None:
        for task in self.tasks:
            task.blur(reason, only_edges)
