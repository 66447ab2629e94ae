"""Airflow's DAGs, groups and tasks as the evaluated code sees them. Each keeps its part of the model up to date."""

from __future__ import annotations

from collections.abc import Callable, Container
from typing import TYPE_CHECKING, Literal

from dagcheck.airflow.ids import Ids
from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.containers import iterate, look_up, update
from dagcheck.evaluate.foreign import Foreign, Native
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.uncertainty import join, options, present
from dagcheck.evaluate.values import MISSING, REST, TEXT, UNKNOWN, Dict, Items, Mark, Outside, Value, core, loose
from dagcheck.model import Arguments, Dag, Fact, Guard, Site, Span, Task

if TYPE_CHECKING:
    from dagcheck.airflow.host import AirflowHost

Role = Literal["work", "setup", "teardown"]
METHODS: dict[tuple[type, str], Callable[[Machine, Value, Call], Value]] = {}  # filled by the modules that model them


def host_of(m: Machine) -> AirflowHost:
    return m.host  # type: ignore[return-value]


def known_text(value: Value) -> str | None:
    return value if type(value := core(value)) is str else None


def as_dict(m: Machine, value: Value, span: Span) -> Dict:
    """A copy of a mapping that may be None."""
    result = m.new_dict({})
    if value is not None:
        update(m, result, join(*(m.new_dict({}) if option is None else option for option in options(value))), span)
    return result


def as_arguments(mapping: Dict) -> Arguments:
    return Arguments(dict(mapping.data), mapping.data.spans, REST in mapping.data)


def reject(m: Machine, exception: str, span: Span, message: str, advice: str) -> None:
    """Airflow raises here, which is a finding unless the code catches it."""
    m.fail(exception, span)
    m.note(Fact("rejected", message, m.moment(span), advice))


def _unless_sure(m: Machine, made: Site, value: Value) -> Value:
    """The model is not undone at the end of an arm, so what an arm assigns is known only as possible."""
    return value if m.guard <= made.guard else join(value, UNKNOWN)


class Node(Foreign):
    """A part of a DAG."""

    class_name = ""

    def get(self, m: Machine, name: str, span: Span) -> Value:
        if method := METHODS.get((type(self), name)):
            return Native(lambda m, call: method(m, self, call))
        return self.attribute(m, name, span)

    def attribute(self, m: Machine, name: str, span: Span) -> Value:
        return UNKNOWN

    def is_a(self, kind: Outside) -> bool | None:
        return True if kind.name == self.class_name else super().is_a(kind)

    def ends(self, m: Machine, last: bool) -> list[TaskValue] | None:
        """The tasks that an edge to it reaches, or those that an edge from it leaves. None if not known."""
        return None

    def blur(self) -> None:
        """It may have tasks or edges that we cannot name."""

    def escape(self) -> None:
        self.blur()


class DagValue(Node):
    class_name = "DAG"

    def __init__(self, m: Machine, model: Dag, default_args: Dict) -> None:
        self.model = model
        self.root = GroupValue(self, None, None, default_args, is_prefix=False)
        self.task_ids = Ids()
        self.all_ids = Ids()  # of groups too
        self.open_loops = m.open_loops
        self.is_watched = False  # the code has asked which tasks it has
        self.unordered: set[Mark] = set()  # the sets whose order decides some of its edges
        m.record.is_shareable = False
        host_of(m).dags.append(self)

    def take_id(self, m: Machine, name: str, site: Site) -> None:
        if m.handlers and self.all_ids.has(name, m.guard):
            for exception in ("DuplicateTaskIdFound", "AirflowException"):
                m.fail(exception, site.span)
        self.all_ids.add(name, m.guard)
        if not (self.is_watched and m.guard - self.model.site.guard):  # the condition may be that the id is free
            self.model.names.append((name, site))

    def attribute(self, m: Machine, name: str, span: Span) -> Value:
        root = self.root
        if name == "dag_id":
            return self.model.dag_id or TEXT
        if name == "default_args":
            return root.default_args
        if name == "task_group":
            return root
        if name == "tasks":
            self.is_watched = True
            return m.new_list(root.items(m))
        if name in ("roots", "leaves"):
            return m.new_list(root.listed(m, root.outermost(m, last=name == "leaves")))
        if name in ("task_ids", "task_dict"):
            tasks = self.by_id(m)
            return tasks if name == "task_dict" else m.new_list(iterate(m, tasks, span))
        if name in self.model.settings or name in ("description", "doc_md", "catchup", "max_active_runs"):
            return present(self.model.setting(name, MISSING), UNKNOWN)
        return m.host.read(m, Outside(f"airflow.DAG().{name}"), span)

    def by_id(self, m: Machine) -> Dict:
        m.spend(len(self.root.members) >> 3)
        self.is_watched = True
        tasks = m.new_dict({})
        for task in self.root.members:
            key = task.model.task_id or UNKNOWN
            tasks.data[key] = task if task.model.site.guard <= m.guard else join(task, tasks.data.get(key, MISSING))
        if UNKNOWN in tasks.data or not self.model.is_complete:
            tasks.data[REST] = UNKNOWN
        return tasks

    def find_task(self, m: Machine, task_id: Value) -> Value:
        return look_up(self.by_id(m), task_id)

    def set(self, m: Machine, name: str, value: Value, span: Span) -> None:
        host_of(m).inspect_dag_argument(m, name, value, m.site(span))
        value = _unless_sure(m, self.model.site, value)
        if name == "default_args":
            self.root.default_args = as_dict(m, value, span)
        elif name in ("dag_id", "_dag_id"):
            self.model.dag_id = known_text(value)
        else:
            self.model.settings[name], self.model.setting_spans[name] = value, span

    def copied(self, m: Machine) -> Value:
        """The copy's tasks are left out of the model."""
        model = self.model
        twin = Dag(model.dag_id, model.site._replace(guard=m.guard), model.arguments, model.default_args)
        twin.settings, twin.is_foreign = dict(model.settings), model.is_foreign
        dag = DagValue(m, twin, as_dict(m, self.root.default_args, model.site.span))
        dag.escape()
        return dag

    def blur(self) -> None:
        self.model.is_complete = False

    def escape(self) -> None:
        self.blur()
        self.model.is_found = self.model.is_found or None


class GroupValue(Node):
    class_name = "TaskGroup"

    def __init__(
        self,
        dag: DagValue | None,
        parent: GroupValue | None,
        group_id: str | None,
        default_args: Dict,
        is_prefix: bool | None,
    ) -> None:
        self.dag = dag
        self.parent = parent
        self.lineage: tuple[GroupValue, ...] = (self, *parent.lineage) if parent else (self,)
        self.group_id = group_id
        self.default_args = default_args  # over its parents', but not over the DAG's
        self.is_prefix = is_prefix
        self.is_mapped: bool = parent is not None and parent.is_mapped
        self.members: list[TaskValue] = []  # at any depth
        self.guards: set[Guard] = set()  # of its tasks, and of the edges among them

    def child_id(self, label: str | None) -> str | None:
        if self.is_prefix is False or label is None:
            return label
        return f"{self.group_id}.{label}" if self.is_prefix and self.group_id else None

    def note_change(self, m: Machine) -> None:
        """A task or an edge is being added within it."""
        if m.guard not in self.guards:
            for group in self.lineage:
                group.guards.add(m.guard)
        if self.dag and m.open_loops > self.dag.open_loops:  # we see one round of many
            self.blur()

    def is_exact(self, m: Machine) -> bool:
        """Whether its tasks and the edges among them are, at this moment, just those that we have."""
        return bool(self.dag and self.dag.model.is_complete) and all(map(m.guard.issuperset, self.guards))

    def listed(self, m: Machine, tasks: list[TaskValue]) -> Items:
        return Items(tasks) if self.is_exact(m) else loose(*tasks, UNKNOWN)

    def items(self, m: Machine) -> Items:
        return self.listed(m, self.members)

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

    def attribute(self, m: Machine, name: str, span: Span) -> Value:
        if name in ("roots", "leaves"):
            ends = self.ends(m, last=name == "leaves")
            return m.new_list(loose(*self.members, UNKNOWN) if ends is None else ends)
        if name in ("children", "get_child_by_label", "add"):
            self.blur()
        return {"group_id": self.group_id, "dag": self.dag, "default_args": self.default_args}.get(name) or UNKNOWN

    def blur(self) -> None:
        if self.dag:
            self.dag.blur()


class TaskValue(Node):
    class_name = "BaseOperator"

    def __init__(self, m: Machine, model: Task, origin: str) -> None:
        self.model = model
        self.origin = origin
        self.dag: DagValue | None = None
        self.group: GroupValue | None = None
        self.is_adrift = False  # it has a DAG or a group, but we do not know which
        self.role: Role = "work"
        self.mapped_over: Container[str] = ()
        self.rounds = m.shuffles  # of the loops over sets that made it
        self.open_loops = m.open_loops
        self.upstream: dict[TaskValue, None] = {}
        self.downstream: dict[TaskValue, None] = {}

    def join(self, m: Machine, dag: DagValue, group: GroupValue) -> None:
        if self.model.task_id:
            dag.take_id(m, self.model.task_id, self.model.site)
            dag.task_ids.add(self.model.task_id, m.guard)
        self.dag, self.group, self.model.dag = dag, group, dag.model
        dag.model.tasks.append(self.model)
        group.note_change(m)
        for each in group.lineage:
            each.members.append(self)

    def adopt(self, m: Machine, dag: DagValue) -> None:
        """Join a DAG after being made without one. Inside a group, Airflow would give it two different ids."""
        if self.is_adrift or host_of(m).open_groups:
            dag.blur()
        elif not self.dag:
            self.model.site = self.model.site._replace(guard=self.model.site.guard | m.guard)
            self.join(m, dag, dag.root)

    def is_last(self, among: Container[TaskValue]) -> bool:
        """Whether it is a teardown, or work that only teardowns follow."""
        following = {task.role for task in self.downstream if task in among}
        return self.role == "teardown" or (self.role == "work" and following <= {"teardown"})

    def attribute(self, m: Machine, name: str, span: Span) -> Value:
        if name == "output":
            return Output(self)
        if name == "task_id":
            return TEXT if self.is_adrift else self.model.task_id or TEXT
        if name in ("dag", "task_group"):
            return (self.dag if name == "dag" else self.group) or UNKNOWN
        if name in ("upstream_list", "downstream_list") and self.dag:
            relatives = self.upstream if name == "upstream_list" else self.downstream
            return m.new_list(self.dag.root.listed(m, list(relatives)))
        if name == "execution_timeout" and self.model.operator.parameters is not None:
            value = self.model.setting(name)
            return UNKNOWN if type(value) is Arguments else present(value, None)
        value = self.model.settings.get(name, self.model.arguments.values.get(name, MISSING))
        return m.host.read(m, Outside(f"{self.origin}().{name}"), span) if value is MISSING else present(value)

    def set(self, m: Machine, name: str, value: Value, span: Span) -> None:
        if name == "dag" and type(dag := core(value)) is DagValue:
            self.adopt(m, dag)
        elif name == "task_id":
            self.model.task_id = None
        elif name in ("is_setup", "is_teardown"):
            self.blur()
        else:
            self.model.settings[name] = _unless_sure(m, self.model.site, value)
            host_of(m).inspect_task_argument(m, self, name, value, m.site(span))

    def ends(self, m: Machine, last: bool) -> list[TaskValue] | None:
        return [self]

    def copied(self, m: Machine) -> Value:
        self.blur()
        return UNKNOWN

    def blur(self) -> None:
        if self.dag:
            self.dag.blur()

    def escape(self) -> None:
        self.blur()
        self.model.settings.setdefault("execution_timeout", UNKNOWN)


class Output(Node):
    """An XComArg: what a task will return, or what is put together from several."""

    class_name = "XComArg"

    def __init__(self, *tasks: TaskValue) -> None:
        self.tasks = tasks

    def attribute(self, m: Machine, name: str, span: Span) -> Value:
        return self.tasks[0] if name == "operator" and len(self.tasks) == 1 else UNKNOWN

    def item(self, m: Machine, index: Value, span: Span) -> Value:
        return self

    def ends(self, m: Machine, last: bool) -> list[TaskValue] | None:
        return list(self.tasks)

    def blur(self) -> None:
        for task in self.tasks:
            task.blur()
