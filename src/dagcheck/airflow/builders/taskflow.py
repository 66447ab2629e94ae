"""`@task`, `@setup` and `@teardown`."""

from __future__ import annotations

from functools import cache

from dagcheck.airflow.builders.decorators import Decorated, decorator
from dagcheck.airflow.builders.placement import place_task
from dagcheck.airflow.builders.results import result_of
from dagcheck.airflow.builders.roles import give_role
from dagcheck.airflow.builders.tasks import make_task
from dagcheck.airflow.objects.nodes import METHODS, DagValue, GroupValue, TaskValue
from dagcheck.airflow.state import reject, state_of
from dagcheck.airflow.task_phase.context import TaskCode
from dagcheck.airflow.task_phase.outlines import names_in
from dagcheck.airflow.validation import taskflow as checks
from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.foreign import Native
from dagcheck.evaluate.machine import Machine, Modelled
from dagcheck.evaluate.uncertainty import join, options
from dagcheck.evaluate.values import REST, UNKNOWN, Dict, Value, core
from dagcheck.snapshot.dags import Operator, Role
from dagcheck.snapshot.events import Failure
from dagcheck.snapshot.sites import Span

_TEMPLATE_FIELDS = ("op_args", "op_kwargs", "templates_dict")
_RUN_ELSEWHERE = ("virtualenv", "external_python", "docker", "kubernetes")
# Others, such as `pyspark`, fill some of the function's parameters themselves.
_PLAIN = ("", "python", "bash", "branch", "branch_virtualenv", "sensor", "short_circuit", *_RUN_ELSEWHERE)


class TaskFunction(Decorated):
    flavour = ""  # "sensor" in `@task.sensor`
    role: Role = "work"
    used: Dict  # the teardowns among it and its overrides that have been called

    def build(self, m: Machine, call: Call, mapped: Call | None) -> Value:
        span = (mapped or call).span
        settings, state, placement = self.named_settings("task_id", span), state_of(m), None
        if self.flavour in _PLAIN and not mapped and not state.is_task_time:
            placement = place_task(m, settings)
            checks.check_call(m, self.function, call, placement.sure_defaults)
            if "multiple_outputs" in self.overrides:
                checks.refuse_override(m, settings, "multiple_outputs")
        if state.is_task_time and _is_in_plain_task_code(m):
            message = "a `@task` function is called inside a task, where Airflow does not run it"
            help = "call its `.function(...)`, or call it in the DAG and pass its result on"
            m.note(Failure("crash", "", message, help, m.site(span), "@task"))
        if self.role == "teardown":
            self._check_unused(m, span)
            m.heap.own(self.used)[self] = True
        if call.args or call.spilled:
            settings.kwargs["op_args"] = m.new_list(call.positional())
        if call.kwargs or call.is_open:
            keywords = settings.kwargs["op_kwargs"] = m.new_dict(call.kwargs, call.spans)
            if call.is_open:
                keywords.data[REST] = UNKNOWN
        if self.flavour not in _RUN_ELSEWHERE:
            state.task_code[self.function] = None
        results = []
        for task in options(make_task(m, _operator(self.flavour), settings, m.site(span), mapped, placement)):
            if type(task) is TaskValue:
                task.role, task.function = self.role, self.function
                if task.rounds and task.group:
                    _forget_suffixes(m, task.group, task.label)
                results.append(result_of(m, task))
        return join(*results)

    def checked(self, m: Machine, method: str, call: Call) -> Call:
        if self.flavour in _PLAIN and method != "expand_kwargs":
            checks.check_mapping(m, self.function, method, call)
        return super().checked(m, method, call)

    def get(self, m: Machine, name: str, span: Span) -> Value:
        if self.role == "teardown" and name == "override":
            self._check_unused(m, span)
        return super().get(m, name, span)

    def _check_unused(self, m: Machine, span: Span) -> None:
        """A teardown's first call stores a trigger rule, which any later use of it refuses."""
        if self.used.data.get(self) is True:
            advice = "call `.override(task_id=...)` on it for every use, the first too"
            reject(m, "ValueError", span, "Airflow cannot call a `@teardown` function twice", advice)


def _is_in_plain_task_code(m: Machine) -> bool:
    """A task may build a DAG of its own, or import a file that does."""
    function = m.caller.function
    return isinstance(m.record, TaskCode) and function is not None and "DAG" not in names_in(function.code)


def _forget_suffixes(m: Machine, group: GroupValue, label: str | None) -> None:
    """In a loop over a set, which task gets which suffix differs from one process to the next."""
    m.spend(len(group.members) >> 3)
    namesakes = [task for task in group.members if task.rounds and task.label == label]
    for task in namesakes if len(namesakes) > 1 else ():
        task.task_id = None


@cache
def _operator(flavour: str) -> Operator:
    name = f"@task.{flavour}" if flavour else "@task"
    return Operator(
        name, "airflow.BaseOperator", is_sensor=flavour == "sensor", template_fields=_TEMPLATE_FIELDS, is_taskflow=True
    )


@cache
def task_decorator(flavour: str) -> Modelled:
    if flavour in ("run_if", "skip_if"):
        return lambda m, given: Native(lambda m, call: call.get(0))

    def build(m: Machine, function: Value, given: Call) -> Value:
        checks.check_function(m, function, given.span)
        made = TaskFunction(function, given)
        made.flavour = flavour
        return made

    # Its only positional argument is the function, so one that we know nothing about is one too.
    return lambda m, given: build(m, given.args[0], given) if given.args else decorator(build)(m, given)


def role_decorator(role: Role) -> Modelled:
    def build(m: Machine, function: Value, given: Call) -> Value:
        if type(core(function)) is TaskValue:
            return give_role(m, function, role, given.span)
        is_task = type(function) is TaskFunction
        return (function if is_task else TaskFunction(function, Call(given.span, []))).changed(
            role=role, used=m.new_dict({})
        )

    return decorator(build)


METHODS[DagValue, "task"] = lambda m, dag, call: task_decorator("")(m, Call(call.span, [], {"dag": dag}).over(call))
