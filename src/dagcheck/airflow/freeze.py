"""From the evaluator's live objects to the snapshot's immutable data. It must run before the heap is undone."""

from __future__ import annotations

import re
from collections.abc import Iterable
from types import MappingProxyType

from dagcheck.airflow.builders.decorators import Decorated
from dagcheck.airflow.objects.nodes import Configured, DagValue, GroupValue, Output, TaskValue, known_text
from dagcheck.airflow.state import FileState
from dagcheck.evaluate import values as live
from dagcheck.evaluate.foreign import Foreign, Native, name_of
from dagcheck.evaluate.values import CONSTANT_TYPES, MISSING, Value
from dagcheck.snapshot.dags import Dag, Group, Task
from dagcheck.snapshot.events import Events
from dagcheck.snapshot.settings import Settings
from dagcheck.snapshot.values import (
    UNKNOWN,
    Absent,
    External,
    Func,
    Key,
    Map,
    Object,
    OneOf,
    Result,
    Seq,
    Text,
    Unknown,
    Val,
)

# Matches, patterns and the like are constants to the evaluator, but mean nothing as arguments.
_PLAIN = CONSTANT_TYPES.keys() - {re.Match, re.Pattern, slice, range, complex, type(...)}
_EMPTY = Map()
MAX_SIZE = 1_000_000  # items in one argument, at any depth; a larger one is unknown


def freeze(state: FileState, events: Events) -> tuple[tuple[Dag, ...], tuple[Task, ...]]:
    freezer = _Freezer(state)
    tasks = tuple(map(freezer.task, state.tasks))
    return tuple(freezer.dag(dag, tasks, events) for dag in state.dags), tasks


class _Freezer:
    """Each live object is frozen once, however many tasks it is given to."""

    def __init__(self, state: FileState) -> None:
        self._library = state.library
        self._frozen: dict[int, Val] = {}
        self._sizes: dict[int, int] = {}  # of each value, if what it holds several times were written out
        self._size = 0
        self._dags = {dag: number for number, dag in enumerate(state.dags)}
        self._groups = {group: number for dag in state.dags for number, group in enumerate(dag.groups)}
        self._dag_settings = {dag: self._settings_of_dag(dag) for dag in state.dags}

    def task(self, task: TaskValue) -> Task:
        written, of_dag = self._settings(task), self._dag_settings[task.dag] if task.dag else None
        return Task(
            task.number,
            task.task_id,
            None if task.task_id else self._task_pattern(task),
            task.label,
            task.operator,
            task.site,
            Settings(*written[:-1], self._library.defaults.of_task(written, task.operator, task.role, of_dag)),
            self._dags[task.dag] if task.dag else None,
            self._groups.get(task.group) if task.group else None,
            task.role,
            task.mapped and self._map(task.mapped),
            self.value(task.function),
            tuple(task.references),
            task.given and self._map(task.given),
            task.touched,
            task.key_reads,
            task.commands and tuple(each._replace(value=self.value(each.value)) for each in task.commands),
        )

    def _task_pattern(self, task: TaskValue) -> Text | None:
        label, group = self.value(task.settings.arguments.values.get("task_id")), task.group
        if not isinstance(label, (str, Text)) or group is None:
            return None
        prefix = group.child_id("")
        parts = label.parts if isinstance(label, Text) else (label,)
        # Airflow may add a suffix to the id of a `@task`.
        return Text((UNKNOWN if prefix is None else prefix, *parts, *(UNKNOWN,) * task.operator.is_taskflow))

    def dag(self, dag: DagValue, tasks: tuple[Task, ...], events: Events) -> Dag:
        defaults, given_id = self._map(dag.first_default_args), self.value(dag.given_id)
        # A DAG setting that the code itself takes out of `default_args` is not misplaced there.
        read_back = {key for key, span in defaults.spans.items() if events.uses(span)}
        return Dag(
            dag.dag_id,
            given_id if isinstance(given_id, Text) else None,
            dag.site,
            self._dag_settings[dag],
            defaults._replace(values={key: value for key, value in defaults.values.items() if key not in read_back}),
            tuple(tasks[task.number] for task in dag.root.members),
            tuple(map(self._group, dag.groups)),
            tuple(dag.edges),
            tuple(gap for gap, only_edges in dag.gaps.items() if not only_edges),
            tuple(gap for gap, only_edges in dag.gaps.items() if only_edges) + tuple(dag.suspicions().values()),
            frozenset(dag.own_parameters),
            dag.is_found,
            dag.loss,
            dag.is_subdag,
            dag.is_foreign,
            {name: self.value(value) for name, value in dag.function_params.items()},
            dag.touched,
            frozenset(dag.moot),
        )

    def _group(self, group: GroupValue) -> Group:
        defaults = self.value(group.default_args)
        assert isinstance(defaults, Map)
        parent = self._groups.get(group.parent) if group.parent else None
        return Group(group.group_id, group.label, group.id_span, group.site, defaults, parent, group.is_mapped)

    def _settings_of_dag(self, dag: DagValue) -> Settings:
        settings = self._settings(dag)
        fallbacks = self._library.defaults.of_dag(settings, self._map(dag.first_default_args), dag.is_foreign)
        return settings._replace(fallbacks=fallbacks)

    def _settings(self, node: Configured) -> Settings:
        assigned, arguments, defaults, parameters, class_defaults, _ = node.settings
        if not isinstance(shared := self._frozen.get(id(defaults)), Map):
            shared = self._frozen[id(defaults)] = self._map(defaults)
        return Settings(self._map(assigned), self._map(arguments), shared, parameters, class_defaults)

    def _map(self, entries: Map) -> Map:
        if not (entries.values or entries.is_open):
            return _EMPTY
        values: dict[Key, Val] = {}
        is_open = entries.is_open
        for key, value in entries.values.items():
            if type(key) in _PLAIN:
                values[key] = value if type(value) is str else self.value(value)
            else:
                is_open = True
        return Map(MappingProxyType(values), entries.spans, is_open)

    def value(self, value: Value) -> Val:
        if type(value) in _PLAIN:
            return value  # type: ignore[no-any-return]
        key, start = id(value), self._size
        if key not in self._frozen:
            self._frozen[key] = UNKNOWN  # for a container that holds itself
            self._size += (
                len(value.data) if isinstance(value, live.Mutable) else len(value) if type(value) is tuple else 1
            )
            frozen = self._convert(value)
            if self._size - start <= MAX_SIZE:
                self._frozen[key], self._sizes[key] = frozen, self._size - start
        self._size = start + self._sizes.get(key, 1)
        return self._frozen[key]

    def _all(self, values: Iterable[Value]) -> tuple[Val, ...]:
        return tuple([value if type(value) is str else self.value(value) for value in values])

    def _convert(self, value: Value) -> Val:
        kind = type(value)
        if kind is live.Dict:
            return self._map(Map(value.data, value.data.spans))
        if kind is live.List:
            return Seq("list", self._all(value.data), value.data.is_loose, value.data.shuffle is not None)
        if kind is tuple:
            return Seq("tuple", self._all(value))
        if kind is live.Set:
            is_loose = not all(entry is True for entry in value.data.values())
            return Seq("set", self._all(value.data), is_loose, len(value.data) > 1)
        if kind is live.Either:
            return OneOf(self._all(value.options))
        if isinstance(value, live.Unknown):
            return self._unknown(value)
        if kind is live.Instance:
            return self._instance(value)
        if isinstance(value, Foreign):
            return self._foreign(value)
        if kind is live.Function:
            return Func(_name(value), value.code.span, None if "__wrapped__" in value.data else value.code.signature)
        if kind is live.Bound and type(value.function) is live.Function:
            code = value.function.code
            return Func(_name(value), code.span, code.signature.without_receiver())
        return Func(value.name) if kind is live.Class else UNKNOWN

    def _unknown(self, value: live.Unknown) -> Val:
        if value is MISSING:
            return Absent()
        if value.parts:
            return Text(self._all(value.parts))
        if not isinstance(value, live.Outside):
            sources = (f"{mark.subject}({mark.key!r})" if mark.key else mark.subject for mark in value.marks)
            return Unknown(", ".join(dict.fromkeys(sources)), value.kind in ("text", "filled"))
        if (given := value.given) is None:
            return External(value.origin)
        return External(value.origin, self._all(given.args), self._map(Map(given.kwargs, given.spans, given.is_open)))

    def _instance(self, instance: live.Instance) -> Val:
        if instance.core is not None:
            return self.value(instance.core)
        if instance.cls.members is not None:
            member = self._map(Map({"value": instance.data.get("value", live.UNKNOWN)}))
            return Object(f"{instance.cls.name}.{instance.data['name']}", member)
        return Object(instance.cls.name, self._map(Map(instance.data)))

    def _foreign(self, value: Foreign) -> Val:
        if isinstance(value, Output):
            return Result(tuple(task.number for task in value.tasks))
        if isinstance(value, Native):
            wrapped = self.value(value.wrapped)
            if isinstance(wrapped, External) and "(" not in wrapped.origin:  # a library's function, under `partial`
                return Func(wrapped.origin.rpartition(".")[2])
            return wrapped._replace(signature=None) if isinstance(wrapped, Func) else UNKNOWN
        if isinstance(value, Decorated):
            return Func(_name(value.function))
        if isinstance(value, (DagValue, GroupValue, TaskValue)):
            return Object(value.class_name)
        return UNKNOWN


def _name(function: Value) -> str:
    return known_text(name_of(function)) or "a function"
