"""The dependencies that come from passing one task's result to another."""

from __future__ import annotations

from collections.abc import Iterable

from dagcheck.airflow.builders.edges import link
from dagcheck.airflow.names import STOCK
from dagcheck.airflow.objects.nodes import Output, TaskValue
from dagcheck.airflow.state import state_of
from dagcheck.evaluate.contents import leaves
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.values import (
    CONSTANT_TYPES,
    UNKNOWN,
    Dict,
    Either,
    Instance,
    List,
    Outside,
    Set,
    Unknown,
    Value,
    core,
)
from dagcheck.templates.fields import class_of

_MAX_DEPTH = 20


def result_of(m: Machine, task: TaskValue) -> Output:
    state_of(m).has_results = True
    return Output(task)


def follow_results(m: Machine, task: TaskValue, name: str, value: Value, parts: list[Value]) -> None:
    """Airflow makes a task wait for each result that one of its template fields holds. `parts` are the leaves."""
    if task.is_half_built:
        return
    possible: dict[TaskValue, None] = {}
    for part in parts:
        if not isinstance(part, Unknown):
            for source in _sources(part):
                possible[source] = None
        elif task.takes_results(name) and _may_be_result(m, part):
            task.blur(f"`{name}` is not known, and may be another task's result", only_edges=True)
    is_read = _is_read(m, task, name, value) if possible else False
    if is_read is False:
        return
    sure = _sure_sources(value, {}, _MAX_DEPTH) if is_read else set()
    for source in possible:
        if source.twins[0] in sure:
            link(m, source, task, task.site.span)
            task.sources[source] = None
        else:
            _suspect(source, task, name)


def suspect_results(task: TaskValue, values: Iterable[Value], name: str) -> None:
    """The template field `name` may hold any result among these values."""
    for source in (source for part in leaves(values) for source in _sources(part)):
        _suspect(source, task, name)


def _suspect(source: TaskValue, task: TaskValue, name: str) -> None:
    if task.dag:
        task.dag.suspect(source, task, f"`{name}` may make it wait for another task's result")


def _may_be_result(m: Machine, value: Unknown) -> bool:
    """An unknown value is a result only if we lost sight of one, or if code that we cannot read made a task."""
    if value.kind != "any" or value.marks:
        return False
    state = state_of(m)
    if type(value) is Outside:
        return "(" in value.origin and state.library.may_build(value.origin)
    return value is UNKNOWN and state.has_results  # any other comes from a call, which was told of what it got


def _sources(part: Value) -> Iterable[TaskValue]:
    """An operator that is passed on stands for the results in its own template fields."""
    if type(part) is Instance and isinstance(part := part.core, (tuple, List, Dict)):
        return [source for leaf in leaves([part]) if type(leaf) is Output for source in leaf.tasks]
    return part.tasks if type(part) is Output else part.sources if type(part) is TaskValue else ()


def _sure_sources(value: Value, seen: dict[int, set[TaskValue]], depth: int) -> set[TaskValue]:
    if (sure := seen.get(id(value := core(value)))) is not None:
        return sure
    sure = seen[id(value)] = set()
    if type(value) is Either and depth:
        sure |= set.intersection(*(_sure_sources(option, seen, depth - 1) for option in value.options))
    for source in _sources(value):
        sure.add(source.twins[0])
    for item in _sure_items(value) if depth else ():
        if type(item) not in CONSTANT_TYPES:
            sure |= _sure_sources(item, seen, depth - 1)
    return sure


def _sure_items(value: Value) -> Iterable[Value]:
    kind = type(value)
    if kind is List:
        return () if value.data.is_loose else value.data
    if kind is Set:
        return [item for item, is_there in value.data.items() if is_there is True]
    return value.data.values() if kind is Dict else value if kind is tuple else ()


def _is_read(m: Machine, task: TaskValue, name: str, value: Value) -> bool | None:
    """Whether Airflow looks for results in this argument. None if that depends on what we do not know."""
    operator = task.operator
    if (task.mapped and name in task.mapped.values) or (operator.is_taskflow and name in operator.template_fields):
        return True
    info = class_of(operator, state_of(m).library.index)
    is_listed = name in operator.template_fields
    if info is None or "template_fields" in operator.own_members:
        return True if is_listed else None if operator.parameters is None else False
    fields = info.template_fields
    if name not in fields.always:
        return False if fields.lacks(name) else None
    # A provider may turn a dict into objects of its own, in which Airflow does not look.
    may_convert = name in info.constructor.used and not operator.origin.startswith(STOCK) and name not in task.assigned
    return None if may_convert and type(value) is Dict and not task.mapped else True
