"""Operators, mapped operators and `@task`."""

from __future__ import annotations

from functools import cache

from dagcheck.evaluate.containers import iterate
from dagcheck.evaluate.machine import Machine, Modelled
from dagcheck.evaluate.values import (
    MISSING,
    REST,
    UNKNOWN,
    Call,
    Class,
    Either,
    Foreign,
    Native,
    Outside,
    Value,
    core,
    join,
    name_of,
    present,
)
from dagcheck.knowledge import providers
from dagcheck.knowledge.arguments import inspect_task_argument
from dagcheck.knowledge.dags import Decorated, decorator
from dagcheck.knowledge.objects import (
    METHODS,
    DagValue,
    GroupValue,
    Output,
    TaskValue,
    as_dict,
    host_of,
    known_text,
    split_suffix,
)
from dagcheck.model import Arguments, Operator, Site, Span, Task

_TASKFLOW_FIELDS = ("op_args", "op_kwargs", "templates_dict")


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
    dag, group = host_of(m).surroundings(call.kwargs.get("dag"), call.kwargs.get("task_group"))
    return _defaults(m, dag, group, call)


def _defaults(m: Machine, dag: Value, group: GroupValue | None, call: Call) -> Arguments:
    if dag is not None and type(dag) is not DagValue:
        return Arguments({}, {}, is_open=True)
    layers = [dag.root.default_args.data] if dag else []
    if group and group.default_args.data:
        layers.append(group.default_args.data)
    if "default_args" in call.kwargs:
        layers.append(as_dict(m, call.kwargs["default_args"], call.span).data)
    values: dict[Value, Value] = {}
    spans: dict[str, Span] = {}
    for layer in layers:
        if REST in layer:
            values = dict.fromkeys(values, UNKNOWN)
        values.update(layer)
        spans.update(layer.spans)
    return Arguments(values, spans, REST in values)


def make_task(
    m: Machine,
    operator: Operator,
    origin: str,
    call: Call,
    site: Site,
    renames: bool = False,
    mapped: Call | None = None,
) -> Value:
    host = host_of(m)
    if host.is_task_time:
        return UNKNOWN
    dag, group = host.surroundings(call.kwargs.get("dag"), call.kwargs.get("task_group"))
    if type(dag) is Either:

        def make_in(option: Value) -> Value:
            arguments = Call(call.span, [], {"dag": option}).over(call)
            return make_task(m, operator, origin, arguments, site._replace(guard=m.guard), renames, mapped)

        return m.each(dag, make_in)
    m.spend(2)
    m.record.is_shareable = False
    model = Task(operator, site, Arguments(call.kwargs, call.spans, call.is_open), _defaults(m, dag, group, call))
    task = TaskValue(model, origin)
    task.rounds = m.shuffles
    label = model.label = known_text(call.kwargs.get("task_id"))
    model.task_id = group.child_id(label) if group else label
    host.tasks.append(model)
    if type(dag) is DagValue:
        if renames and label and model.task_id:
            number = dag.task_names.next_number(model.task_id, m.guard)
            if number is None:
                dag.task_names.add(model.task_id, m.guard)
            if number != 0:
                model.task_id = (number and f"{split_suffix(model.task_id)[0]}__{number}") or None
        task.join_dag(m, dag, group)
    elif dag is not None:
        host.lose_dag()
    arguments = call.kwargs
    if mapped:
        model.is_mapped = True
        expanded = {**mapped.kwargs, **({"expand_kwargs": mapped.args[0]} if mapped.args else {})}
        task.mapped_over = expanded
        for name, value in expanded.items():
            inspect_task_argument(m, task, name, value, site.at(mapped.spans.get(name)))
    for name, value in arguments.items():
        if name != "dag":
            span = call.spans.get(name)
            inspect_task_argument(m, task, name, value, Site(span, site.trail) if span else site)
    return task


class PartialOperator(Foreign):
    """`Operator.partial(...)`, which becomes a task when it is expanded."""

    def __init__(self, m: Machine, operator: Operator, origin: str, call: Call) -> None:
        self.operator = operator
        self.origin = origin
        self.given = call
        self.site = m.site(call.span)

    def get(self, m: Machine, name: str, span: Span) -> Value:
        return Native(self.expand) if name in ("expand", "expand_kwargs") else UNKNOWN

    def expand(self, m: Machine, mapped: Call) -> Value:
        site = self.site._replace(guard=m.guard)
        task = make_task(m, self.operator, self.origin, self.given, site, mapped=mapped)
        if type(task) is TaskValue:
            task.model.settings.update(dict.fromkeys(mapped.kwargs, UNKNOWN))
        return task


class TaskFunction(Decorated):
    def build(self, m: Machine, call: Call, mapped: Call | None) -> Value:
        span, host = (mapped or call).span, host_of(m)
        kwargs = {"task_id": name_of(self.function), **self.settings.kwargs}
        if kwargs["task_id"] is None:
            kwargs["task_id"] = name_of(self.function)
        elif self.settings.is_open and "task_id" not in self.settings.kwargs:
            kwargs["task_id"] = UNKNOWN
        if call.args or call.spilled:
            kwargs["op_args"] = m.new_list(call.positional())
        if call.kwargs or call.is_open:
            kwargs["op_kwargs"] = m.new_dict(
                {**call.kwargs, REST: UNKNOWN} if call.is_open else call.kwargs, call.spans
            )
        if self.flavour not in ("virtualenv", "external_python", "docker", "kubernetes"):
            host.task_code[self.function] = None
        settings = Call(span, [], kwargs, self.settings.spans, self.settings.is_open)
        task = make_task(
            m, _taskflow_operator(self.flavour), "airflow.BaseOperator", settings, m.site(span), True, mapped
        )
        if type(task) is Either:
            return join(*(Output(option) for option in task.options))
        return Output(task) if type(task) is TaskValue else task


@cache
def _taskflow_operator(flavour: str) -> Operator:
    name = f"@task.{flavour}" if flavour else "@task"
    return Operator(name, is_sensor=flavour == "sensor", template_fields=_TASKFLOW_FIELDS, is_taskflow=True)


def task_decorator(flavour: str) -> Modelled:
    if flavour in ("run_if", "skip_if"):
        return lambda m, given: Native(lambda m, call: call.get(0))
    return decorator(lambda m, function, given: TaskFunction(function, given, flavour))


@decorator
def setup_or_teardown(m: Machine, function: Value, given: Call) -> Value:
    host_of(m).has_teardowns = True
    m.record.is_shareable = False
    return function if type(function) is TaskFunction else TaskFunction(function, Call(given.span, []))


def output_of(m: Machine, call: Call) -> Value:
    return Output(task) if type(task := core(present(call.get(0, "operator")))) is TaskValue else UNKNOWN


METHODS[DagValue, "task"] = lambda m, dag, call: task_decorator("")(m, Call(call.span, [], {"dag": dag}).over(call))
