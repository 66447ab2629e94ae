"""Operators and mapped operators."""

from __future__ import annotations

import re
from functools import lru_cache, partial

from dagcheck.airflow.builders.arguments import inspect_task_argument
from dagcheck.airflow.builders.edges import combined
from dagcheck.airflow.builders.placement import Placement, place_task
from dagcheck.airflow.builders.results import result_of
from dagcheck.airflow.objects.nodes import TaskValue
from dagcheck.airflow.state import building, reject, state_of
from dagcheck.airflow.validation import building as checks
from dagcheck.airflow.validation.faults import Given
from dagcheck.airflow.validation.mapping import check_shape
from dagcheck.airflow.validation.names import check_method
from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.foreign import Foreign, Native
from dagcheck.evaluate.iterating import iterate
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.values import MISSING, UNKNOWN, Class, Either, Function, Outside, Value, core
from dagcheck.snapshot.dags import Operator
from dagcheck.snapshot.sites import Site, Span
from dagcheck.snapshot.values import Map
from dagcheck.syntax import nodes


def project_operator(m: Machine, cls: Class, base: Outside, span: Span) -> Operator:
    """A project's subclass, which may name template fields of its own."""
    own = cls.own_mro
    operator = (
        state_of(m)
        .library.operator(base.origin)
        ._replace(
            name=cls.name,
            own_classes=tuple(f"{each.module}.{each.name}" for each in own),
            own_members=frozenset(name for each in own for name in each.data),
            renders_by_hand=any(
                _renders(each.code) for one in own for each in one.data.values() if type(each) is Function
            ),
        )
    )
    if (declared := cls.find("template_ext")) is not MISSING:
        operator = operator._replace(template_ext=tuple(ext for ext in iterate(m, declared, span) if type(ext) is str))
    if (declared := cls.find("template_fields")) is not MISSING:
        fields = iterate(m, (declared,) if type(declared) is str else declared, span)  # Airflow forgives `("sql")`
        names = tuple(field for field in fields if type(field) is str)
        operator = operator._replace(template_fields=names, parameters=None if fields.is_loose else operator.parameters)
    has_other_bases = len(cls.library_bases) > 1
    return operator._replace(parameters=None) if has_other_bases else operator


@lru_cache(maxsize=1024)
def _renders(method: nodes.Function) -> bool:
    names = (each.name for each in nodes.walk(method) if isinstance(each, (nodes.Name, nodes.Attribute)))
    return any(re.search(r"render|jinja|Template\b|get_template", name) for name in names)


def check_without_id(m: Machine, operator: Operator, call: Call, site: Site) -> None:
    """A call of an operator class that names no task."""
    if operator.parameters is not None and not state_of(m).is_task_time:
        m.depend_on_importer()
        placement = place_task(m, call)
        checks.check_operator(Given.of(m, call, site), operator, call, placement.dag, placement.sure_defaults)


def make_task(
    m: Machine,
    operator: Operator,
    call: Call,
    site: Site,
    mapped: Call | None = None,
    placement: Placement | None = None,
) -> Value:
    state = state_of(m)
    if state.is_task_time:
        return UNKNOWN
    placement = placement or place_task(m, call)
    dag, group, defaults = placement
    if type(dag) is Either:
        return m.each(dag, partial(_make_task_in, m, operator, call, site, mapped))
    m.spend(2)
    given = Given.of(m, call, site)
    if not mapped:
        checks.check_operator(given, operator, call, dag, placement.sure_defaults)
    parameters = state.library.parameters_of(operator.parameters)
    task = TaskValue(m, len(state.tasks), operator, site, given.arguments, defaults, parameters)
    task.is_half_built = bool(operator.own_classes) and not mapped
    task.task_id = group.child_id(task.label) if group else task.label
    checks.check_task(given, task, dag, mapped is not None)
    building(m).tasks.append(task)
    if group:
        if operator.is_taskflow and task.task_id:
            task.task_id = dag.task_ids.free(task.task_id, m.guard)
        task.join(m, dag, group)
    elif dag is not None:
        task.is_adrift = True
        state.lose_dag("a task is made for a DAG or group that is not known")
    if mapped:
        _map(m, task, mapped)
    spans, span = call.spans, site.span
    for name, value in call.kwargs.items():
        if name != "dag":
            inspect_task_argument(m, task, name, value, spans.get(name, span))
    return task


def _make_task_in(m: Machine, operator: Operator, call: Call, site: Site, mapped: Call | None, dag: Value) -> Value:
    return make_task(m, operator, Call(call.span, [], {"dag": dag}).over(call), site._replace(guard=m.guard), mapped)


def _map(m: Machine, task: TaskValue, mapped: Call) -> None:
    if task.group and task.group.is_mapped:
        message, advice = "Airflow cannot map a task inside a mapped group", "map only the group, or only the task"
        reject(m, "NotImplementedError", mapped.span, message, advice)
    for name in mapped.kwargs.keys() & task.settings.arguments.values.keys():
        span = mapped.spans.get(name, mapped.span)
        reject(m, "TypeError", span, f"Airflow cannot map over `{name}`, which is already set", "give it only once")
    expanded: dict[Value, Value] = {"expand_kwargs": mapped.args[0]} if mapped.args else mapped.kwargs
    task.mapped, task.class_name = Map(expanded, mapped.spans, mapped.is_open), "MappedOperator"
    task.is_node = False  # Airflow takes it for a data set, which `>` may declare as an output
    for name, value in expanded.items():
        inspect_task_argument(m, task, name, value, mapped.spans.get(name, task.site.span))


class PartialOperator(Foreign):
    """`Operator.partial(...)`. It becomes a task when it is expanded, but belongs where it was made."""

    noun, is_iterable = "a `partial()` without `expand()`", False

    def __init__(self, m: Machine, operator: Operator, call: Call, own: frozenset[str] | None) -> None:
        """`own` are the parameters of the project's constructors in its class. None if those are not known."""
        checks.check_mapping(m, operator, own, "partial", call)
        self.operator = operator
        self.own = own
        self.given = call
        self.site = m.site(call.span)
        self.placement = place_task(m, call)

    def get(self, m: Machine, name: str, span: Span) -> Value:
        if name in ("expand", "expand_kwargs"):
            return Native(partial(self.expand, name))
        return check_method(m, "a partial operator", name, ("expand", "expand_kwargs"), span)

    def expand(self, method: str, m: Machine, mapped: Call) -> Value:
        if method == "expand":
            checks.check_mapping(m, self.operator, self.own, method, mapped)
        else:
            check_shape(m, method, mapped)
        site = self.site._replace(guard=m.guard)
        task = make_task(m, self.operator, self.given, site, mapped, self.placement)
        if type(task) is TaskValue:
            task.assigned.update(dict.fromkeys(mapped.kwargs, UNKNOWN))
        return task


def output_of(m: Machine, call: Call) -> Value:
    """`XComArg(task)`."""
    task = core(call.get(0, "operator"))
    return result_of(m, task) if type(task) is TaskValue else combined([task])
