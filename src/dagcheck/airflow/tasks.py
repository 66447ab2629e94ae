"""Operators and mapped operators."""

from __future__ import annotations

from functools import cache

from dagcheck.airflow.arguments import inspect_task_argument
from dagcheck.airflow.edges import combined
from dagcheck.airflow.objects import Output, TaskValue, host_of, known_text, reject
from dagcheck.airflow.placement import Placement, place_task
from dagcheck.api import providers
from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.containers import iterate
from dagcheck.evaluate.foreign import Foreign, Native
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.values import MISSING, UNKNOWN, Class, Either, Outside, Value, core
from dagcheck.model import Arguments, Operator, Site, Span, Task


@cache
def library_operator(origin: str) -> Operator:
    name, info = origin.rpartition(".")[2], providers.class_info(origin)
    if info is None:
        return Operator(name, is_empty=name in ("EmptyOperator", "DummyOperator"))
    is_sensor = info.kind == "sensor"
    return Operator(
        name, is_sensor, info.empty, info.template_fields, info.template_ext, info.parameters, info.defaults
    )


def project_operator(m: Machine, cls: Class, base: Outside, span: Span) -> Operator:
    """A project's subclass, which may name template fields of its own."""
    operator = library_operator(base.origin)._replace(name=cls.name)
    if (declared := cls.find("template_fields")) is not MISSING:
        fields = iterate(m, declared, span)
        names = tuple(field for field in fields if type(field) is str)
        operator = operator._replace(template_fields=names, parameters=None if fields.is_loose else operator.parameters)
    has_other_bases = sum(type(ancestor) is not Class for ancestor in cls.mro) > 1
    return operator._replace(parameters=None) if has_other_bases else operator


def defaults_in_force(m: Machine, call: Call) -> Arguments:
    """The `default_args` of the DAG, the group and the task itself, merged."""
    return place_task(m, call).defaults


def make_task(
    m: Machine,
    operator: Operator,
    origin: str,
    call: Call,
    site: Site,
    mapped: Call | None = None,
    placement: Placement | None = None,
) -> Value:
    host = host_of(m)
    if host.is_task_time:
        return UNKNOWN
    dag, group, defaults = placement or place_task(m, call)
    if type(dag) is Either:

        def make_in(option: Value) -> Value:
            arguments = Call(call.span, [], {"dag": option}).over(call)
            return make_task(m, operator, origin, arguments, site._replace(guard=m.guard), mapped)

        return m.each(dag, make_in)
    m.spend(2)
    m.record.is_shareable = False
    model = Task(operator, site, Arguments(call.kwargs, call.spans, call.is_open), defaults)
    task = TaskValue(m, model, origin)
    model.task_id = model.label = known_text(call.kwargs.get("task_id"))
    if group:
        model.task_id = group.child_id(model.label)
        if operator.is_taskflow and model.task_id:
            model.task_id = dag.task_ids.free(model.task_id, m.guard)
        task.join(m, dag, group)
    elif dag is not None:
        task.is_adrift = True
        host.lose_dag()
    host.tasks.append(model)
    if mapped:
        _map(m, task, mapped)
    for name, value in call.kwargs.items():
        if name != "dag":
            span = call.spans.get(name)
            inspect_task_argument(m, task, name, value, Site(span, site.trail) if span else site)
    return task


def _map(m: Machine, task: TaskValue, mapped: Call) -> None:
    if task.group and task.group.is_mapped:
        message, advice = "Airflow cannot map a task inside a mapped group", "map only the group, or only the task"
        reject(m, "NotImplementedError", mapped.span, message, advice)
    for name in mapped.kwargs.keys() & task.model.arguments.values.keys():
        span = mapped.spans.get(name, mapped.span)
        reject(m, "TypeError", span, f"Airflow cannot map over `{name}`, which is already set", "give it only once")
    task.model.is_mapped, task.class_name = True, "MappedOperator"
    expanded = task.mapped_over = {"expand_kwargs": mapped.args[0]} if mapped.args else mapped.kwargs
    for name, value in expanded.items():
        inspect_task_argument(m, task, name, value, task.model.site.at(mapped.spans.get(name)))


class PartialOperator(Foreign):
    """`Operator.partial(...)`. It becomes a task when it is expanded, but belongs where it was made."""

    def __init__(self, m: Machine, operator: Operator, origin: str, call: Call) -> None:
        self.operator = operator
        self.origin = origin
        self.given = call
        self.site = m.site(call.span)
        self.placement = place_task(m, call)

    def get(self, m: Machine, name: str, span: Span) -> Value:
        return Native(self.expand) if name in ("expand", "expand_kwargs") else UNKNOWN

    def expand(self, m: Machine, mapped: Call) -> Value:
        site = self.site._replace(guard=m.guard)
        task = make_task(m, self.operator, self.origin, self.given, site, mapped, self.placement)
        if type(task) is TaskValue:
            task.model.settings.update(dict.fromkeys(mapped.kwargs, UNKNOWN))
        return task


def output_of(m: Machine, call: Call) -> Value:
    """`XComArg(task)`."""
    task = core(call.get(0, "operator"))
    return Output(task) if type(task) is TaskValue else combined([task])
