"""The project's own subclasses of DAG, TaskGroup, operators and hooks."""

from __future__ import annotations

from dagcheck.airflow.dags import make_dag
from dagcheck.airflow.groups import make_group
from dagcheck.airflow.objects import TaskValue, as_arguments, as_dict, host_of
from dagcheck.airflow.outside_calls import charge, foreign_dag, names_a_task
from dagcheck.airflow.tasks import PartialOperator, defaults_in_force, make_task, project_operator
from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.calls import call_value, opaque_result
from dagcheck.evaluate.foreign import Native
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.values import UNKNOWN, Bound, Class, Function, Instance, Outside, Value


def inherited(m: Machine, cls: Class, attribute: Value) -> Value:
    if type(attribute) is Outside and type(base := cls.base) is Outside and attribute.name == "partial":
        return Native(lambda m, call: PartialOperator(m, project_operator(m, cls, base, call.span), base.origin, call))
    if cls.fields is not None and getattr(attribute, "name", "") in ("model_validate", "parse_obj"):  # pydantic
        return Native(lambda m, call: call_value(m, cls, _as_keywords(m, call)))
    return attribute


def _as_keywords(m: Machine, call: Call) -> Call:
    values, spans, is_open = as_arguments(as_dict(m, call.get(0), call.span))
    return Call(call.span, [], {key: value for key, value in values.items() if type(key) is str}, spans, is_open)


def before_init(m: Machine, instance: Instance, init: Function, call: Call) -> Call:
    """Airflow fills the named parameters of an operator's constructors from `default_args`."""
    base = instance.cls.base
    if type(base) is not Outside or not host_of(m).library.meaning(base.origin).may_be_task:
        return call
    defaults = defaults_in_force(m, call)
    unfilled = set(init.code.signature.keywords) - set(init.code.signature.positional[: len(call.args) + 1])
    found = {name: defaults.values.get(name, UNKNOWN) for name in sorted(unfilled) if defaults.may_hold(name)}
    return call.over(Call(call.span, [], found, defaults.spans))


def init_base(m: Machine, instance: Instance, base: Outside, call: Call) -> None:
    host, site = host_of(m), instance.site
    meaning = host.library.meaning(base.origin)
    charge(m, meaning, call)
    if host.is_task_time:
        return
    if meaning.modelled and base.name == "DAG":
        instance.core = make_dag(m, call, site)
    elif meaning.modelled and base.name == "TaskGroup":
        instance.core = make_group(m, call, site)
    elif meaning.may_be_dag and "dag_id" in call.kwargs:
        instance.core = foreign_dag(m, call, site)
    elif meaning.may_be_task and names_a_task(base.origin, call):
        instance.core = make_task(m, project_operator(m, instance.cls, base, call.span), base.origin, call, site)
        if type(instance.core) is TaskValue:
            _describe_task(m, instance, instance.core)
    else:
        opaque_result(m, None, call)


def _describe_task(m: Machine, instance: Instance, task: TaskValue) -> None:
    """Add what the subclass brings: attributes set so far, parameters, and code for task time."""
    cls = instance.cls
    for name, value in instance.data.items():
        if name in task.model.operator.template_fields:
            task.set(m, name, value, instance.site.span)
    if task.dag:
        inits = (ancestor.data.get("__init__") for ancestor in cls.mro if type(ancestor) is Class)
        task.dag.model.own_parameters.update(
            *(init.code.signature.keywords for init in inits if type(init) is Function)
        )
    for name in ("execute", "poke", "pre_execute", "post_execute", "execute_complete"):
        if type(method := cls.find(name)) is Function:
            host_of(m).task_code[Bound(method, instance)] = None
            if name == "execute" and "defer" in method.code.called_attributes:
                task.model.settings["deferrable"] = UNKNOWN
