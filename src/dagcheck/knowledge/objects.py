"""Airflow's DAGs, groups and tasks as the evaluated code sees them. Each keeps its part of the model up to date."""

from __future__ import annotations

import re
from collections.abc import Callable, Container
from typing import TYPE_CHECKING, cast

from dagcheck.evaluate.containers import iterate, look_up, update
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.values import (
    MISSING,
    REST,
    TEXT,
    UNKNOWN,
    Call,
    Dict,
    Foreign,
    Items,
    Mark,
    Native,
    Outside,
    Value,
    core,
    join,
    loose,
    options,
    present,
)
from dagcheck.model import Arguments, Dag, Guard, Site, Span, Task

if TYPE_CHECKING:
    from dagcheck.knowledge.host import AirflowHost

_SUFFIX = re.compile(r"(.*?)(?:__(\d+))?", re.DOTALL)
Method = Callable[[Machine, Value, Call], Value]
METHODS: dict[tuple[type, str], Method] = {}  # filled by the modules that model them


def host_of(m: Machine) -> AirflowHost:
    return cast("AirflowHost", m.host)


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


class Names:
    """The ids in use in a DAG, for Airflow's renaming of a repeated one to `name__1`."""

    def __init__(self) -> None:
        self.guards: dict[str, set[Guard]] = {}  # by id without its suffix
        self.numbers: dict[str, set[int]] = {}

    def add(self, name: str, guard: Guard) -> None:
        base, number = split_suffix(name)
        self.guards.setdefault(base, set()).add(guard)
        self.numbers.setdefault(base, set()).add(number)

    def next_number(self, name: str, guard: Guard) -> int | None:
        """0 if the name is free, else the suffix that it gets. None if that depends on an unknown condition."""
        base, number = split_suffix(name)
        if base not in self.numbers:
            return 0
        if not all(other <= guard for other in self.guards[base]):
            return None
        return max(self.numbers[base]) + 1 if number in self.numbers[base] else 0


def split_suffix(name: str) -> tuple[str, int]:
    match = _SUFFIX.fullmatch(name) if "__" in name else None
    return (match[1], int(match[2] or 0)) if match else (name, 0)


class Node(Foreign):
    """Something that `>>` can link."""

    class_name = ""

    def get(self, m: Machine, name: str, span: Span) -> Value:
        for kind in type(self).__mro__:
            if method := METHODS.get((kind, name)):
                return Native(lambda m, call: method(m, self, call))
        return self.attribute(m, name, span)

    def attribute(self, m: Machine, name: str, span: Span) -> Value:
        return UNKNOWN

    def is_a(self, kind: Outside) -> bool | None:
        return True if kind.name == self.class_name else super().is_a(kind)

    def ends(self, m: Machine, last: bool) -> list[TaskValue] | None:
        """The tasks that an edge to it reaches, or those that an edge from it leaves. None if not known."""
        return None


class DagValue(Node):
    class_name = "DAG"

    def __init__(self, model: Dag, default_args: Dict) -> None:
        self.model = model
        self.root = GroupValue(self, None, None, default_args, is_prefix=False)
        self.task_names, self.all_names = Names(), Names()
        self.guards: set[Guard] = set()  # of its tasks and edges

    def is_exact(self, m: Machine) -> bool:
        """Whether its tasks and edges are, at this moment, just those that we have."""
        return self.model.is_complete and all(guard <= m.guard for guard in self.guards)

    def listed(self, m: Machine, tasks: list[TaskValue]) -> Items:
        return Items(tasks) if self.is_exact(m) else loose(*tasks, UNKNOWN)

    def attribute(self, m: Machine, name: str, span: Span) -> Value:
        if name == "dag_id":
            return self.model.dag_id or TEXT
        if name == "default_args":
            return self.root.default_args
        if name == "task_group":
            return self.root
        if name == "tasks":
            return m.new_list(self.listed(m, self.root.members))
        if name in ("roots", "leaves"):
            return self.root.attribute(m, name, span)
        if name in ("task_ids", "task_dict"):
            tasks = self.by_id(m)
            return tasks if name == "task_dict" else m.new_list(iterate(m, tasks, span))
        if name in self.model.settings or name in ("description", "doc_md", "catchup", "max_active_runs"):
            return present(self.model.setting(name, MISSING), UNKNOWN)
        return m.host.read(m, Outside(f"airflow.DAG().{name}"), span)

    def by_id(self, m: Machine) -> Dict:
        m.spend(len(self.root.members) >> 3)
        tasks = m.new_dict({})
        for task in self.root.members:
            is_sure = task.guard <= m.guard
            key = task.model.task_id or UNKNOWN
            tasks.data[key] = task if is_sure else join(task, tasks.data.get(key, MISSING))
        if UNKNOWN in tasks.data or not self.model.is_complete:
            tasks.data[REST] = UNKNOWN
        return tasks

    def find_task(self, m: Machine, task_id: Value) -> Value:
        return look_up(self.by_id(m), task_id)

    def set(self, m: Machine, name: str, value: Value, span: Span) -> None:
        host_of(m).inspect_dag_argument(m, name, value, m.site(span))
        if name == "default_args":
            self.root.default_args = as_dict(m, _unless_sure(m, self.model.site, value), span)
        elif name in ("dag_id", "_dag_id"):
            self.model.dag_id = known_text(_unless_sure(m, self.model.site, value))
        else:
            self.model.settings[name] = _unless_sure(m, self.model.site, value)

    def escape(self) -> None:
        self.model.is_complete = False
        self.model.is_found = self.model.is_found or None


def _unless_sure(m: Machine, made: Site, value: Value) -> Value:
    """The model is not undone at the end of an arm, so what an arm assigns is known only as possible."""
    return value if m.guard <= made.guard else join(value, UNKNOWN)


class GroupValue(Node):
    class_name = "TaskGroup"

    def __init__(
        self,
        dag: DagValue | None,
        parent: GroupValue | None,
        group_id: str | None,
        default_args: Dict,
        is_prefix: Value,
    ) -> None:
        self.dag = dag
        self.parent = parent
        self.group_id = group_id
        self.default_args = default_args  # over its parents', but not over the DAG's
        self.is_prefix = is_prefix
        self.members: list[TaskValue] = []  # at any depth

    def child_id(self, label: str | None) -> str | None:
        if self.is_prefix is False or label is None:
            return label
        return f"{self.group_id}.{label}" if self.is_prefix is True and self.group_id else None

    def attribute(self, m: Machine, name: str, span: Span) -> Value:
        if name in ("roots", "leaves"):
            ends = self.ends(m, last=name == "leaves")
            return m.new_list(loose(*self.members, UNKNOWN) if ends is None else ends)
        known = {"group_id": self.group_id, "dag": self.dag, "default_args": self.default_args}
        if name in ("children", "get_child_by_label", "add"):
            self.escape()
        return known.get(name) or UNKNOWN

    def items(self, m: Machine) -> Items:
        return self.dag.listed(m, self.members) if self.dag else loose(UNKNOWN)

    def ends(self, m: Machine, last: bool) -> list[TaskValue] | None:
        if not (self.dag and self.dag.is_exact(m)):
            return None
        m.spend(len(self.members) >> 3)
        members = set(self.members)
        return [task for task in self.members if members.isdisjoint(task.downstream if last else task.upstream)]

    def escape(self) -> None:
        if self.dag:
            self.dag.model.is_complete = False


class TaskValue(Node):
    class_name = "BaseOperator"

    def __init__(self, model: Task, origin: str) -> None:
        self.model = model
        self.origin = origin
        self.guard = model.site.guard
        self.dag: DagValue | None = None
        self.mapped_over: Container[str] = ()
        self.rounds: tuple[tuple[Mark, int], ...] = ()  # of the loops over sets that made it
        self.upstream: dict[TaskValue, None] = {}
        self.downstream: dict[TaskValue, None] = {}

    def join_dag(self, m: Machine, dag: DagValue, group: GroupValue | None = None) -> None:
        self.dag, self.model.dag = dag, dag.model
        dag.model.tasks.append(self.model)
        dag.guards.add(m.guard)
        if self.model.task_id:
            dag.task_names.add(self.model.task_id, m.guard)
            dag.all_names.add(self.model.task_id, m.guard)
            dag.model.names.append((self.model.task_id, self.model.site))
        group = group or dag.root
        while group:
            group.members.append(self)
            group = group.parent

    def attribute(self, m: Machine, name: str, span: Span) -> Value:
        if name == "output":
            return Output(self)
        if name == "task_id":
            return self.model.task_id or TEXT
        if name == "dag":
            return self.dag or UNKNOWN
        if name in ("upstream_list", "downstream_list") and self.dag:
            return m.new_list(self.dag.listed(m, list(self.upstream if name == "upstream_list" else self.downstream)))
        value = self.model.settings.get(name, self.model.arguments.values.get(name, MISSING))
        return m.host.read(m, Outside(f"{self.origin}().{name}"), span) if value is MISSING else present(value)

    def set(self, m: Machine, name: str, value: Value, span: Span) -> None:
        if name == "dag" and type(dag := core(value)) is DagValue and not self.dag:
            self.join_dag(m, dag)
        elif name == "task_id":
            self.model.task_id = None
        else:
            self.model.settings[name] = _unless_sure(m, self.model.site, value)
            host_of(m).inspect_task_argument(m, self, name, value, m.site(span))

    def ends(self, m: Machine, last: bool) -> list[TaskValue] | None:
        return [self]

    def escape(self) -> None:
        self.model.settings.setdefault("execution_timeout", UNKNOWN)
        if self.dag:
            self.dag.model.is_complete = False


class Output(Node):
    """An XComArg: what a task will return."""

    class_name = "XComArg"

    def __init__(self, task: TaskValue) -> None:
        self.task = task

    def attribute(self, m: Machine, name: str, span: Span) -> Value:
        return self.task if name == "operator" else UNKNOWN

    def item(self, m: Machine, index: Value, span: Span) -> Value:
        return self

    def ends(self, m: Machine, last: bool) -> list[TaskValue] | None:
        return [self.task]

    def escape(self) -> None:
        if self.task.dag:
            self.task.dag.model.is_complete = False
