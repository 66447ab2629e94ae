"""The project's own subclasses of DAG, TaskGroup, operators and hooks."""

from __future__ import annotations

from dagcheck.airflow.builders.dags import make_dag
from dagcheck.airflow.builders.groups import make_group
from dagcheck.airflow.builders.placement import as_dict, place_task
from dagcheck.airflow.builders.results import follow_results, suspect_results
from dagcheck.airflow.builders.tasks import (
    PartialOperator,
    check_without_id,
    make_task,
    project_operator,
)
from dagcheck.airflow.dispatch.outside_calls import foreign_dag, names_a_task
from dagcheck.airflow.effects.costs import charge
from dagcheck.airflow.generators.registry import generator
from dagcheck.airflow.objects.nodes import FOR_TEMPLATES, TaskValue, as_map
from dagcheck.airflow.state import state_of
from dagcheck.airflow.validation.calls import check_call
from dagcheck.airflow.validation.faults import Given, own_exception_or
from dagcheck.airflow.validation.keywords import refuse_positional
from dagcheck.api.index import BASE_SENSOR, every_release
from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.binding import fail_to_bind, mismatch
from dagcheck.evaluate.calls import call_value, opaque_result
from dagcheck.evaluate.contents import leaves
from dagcheck.evaluate.foreign import Native
from dagcheck.evaluate.handing import allow_for_hooks
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.uncertainty import options, present
from dagcheck.evaluate.values import (
    CONSTANT_TYPES,
    MISSING,
    UNKNOWN,
    Bound,
    Class,
    Descriptor,
    Function,
    Instance,
    Outside,
    Value,
)
from dagcheck.snapshot.values import Map

_ALWAYS_PASSED = ("params", "default_args")


def inherited(m: Machine, cls: Class, attribute: Value) -> Value:
    if type(attribute) is Outside and type(base := cls.base) is Outside and attribute.name == "partial":
        return Native(
            lambda m, call: PartialOperator(m, project_operator(m, cls, base, call.span), call, _parameters(cls))
        )
    if cls.fields is not None and getattr(attribute, "name", "") in ("model_validate", "parse_obj"):  # pydantic
        return Native(lambda m, call: call_value(m, cls, _as_keywords(m, call)))
    return attribute


def lacks_member(m: Machine, cls: Class, name: str) -> bool:
    """Whether the library's part of an operator lacks it. Only Airflow's two base classes are known well enough."""
    bases = cls.library_bases
    origin = bases[0].origin if len(bases) == 1 and type(bases[0]) is Outside else ""
    if not (origin.startswith("airflow.") and origin.endswith((".BaseOperator", ".BaseSensorOperator"))):
        return False
    info = every_release().class_info(BASE_SENSOR)
    return bool(info and state_of(m).library.index.is_indexed and not (name.startswith("_") or info.has_member(name)))


def _parameters(cls: Class) -> frozenset[str] | None:
    """Of the project's constructors in a class, if all are plain functions."""
    inits = [each.data["__init__"] for each in cls.own_mro if "__init__" in each.data]
    if cls.is_open or not all(type(init) is Function and not init.data for init in inits):
        return None
    return frozenset(name for init in inits for name in init.code.signature.keywords)


def _as_keywords(m: Machine, call: Call) -> Call:
    values, spans, is_open = as_map(as_dict(m, call.get(0), call.span))
    return Call(call.span, [], {key: value for key, value in values.items() if type(key) is str}, spans, is_open)


def before_init(m: Machine, instance: Instance, init: Function, call: Call) -> Call:
    """Airflow fills the named parameters of an operator's constructors from `default_args`."""
    base = instance.cls.base
    if type(base) is not Outside or not state_of(m).library.meaning(base.origin).may_be_task:
        return call
    placement = place_task(m, call)
    defaults = placement.defaults
    if instance not in state_of(m).first_calls:
        state_of(m).without_base.add(instance)
        call = state_of(m).first_calls[instance] = _checked(m, instance.cls, init, call, placement.sure_defaults)
    unfilled = set(init.code.signature.keywords).difference(init.code.signature.positional[: len(call.args) + 1])
    found = {name: defaults.values.get(name, UNKNOWN) for name in sorted(unfilled) if defaults.may_hold(name)}
    filled = call.over(Call(call.span, [], found, defaults.spans))
    filled.has_hidden_keywords = True  # `params` and `default_args`
    return filled


def _checked(m: Machine, cls: Class, init: Function, call: Call, defaults: Map | None) -> Call:
    """The call of an operator's outermost constructor. `defaults` are None if they are not known."""
    state = state_of(m)
    info = state.library.index.class_info(getattr(cls.base, "origin", ""))
    if not (call.is_checked and info and info.is_task) or state.is_task_time or _parameters(cls) is None:
        return call
    signature = init.code.signature.without_receiver()
    is_supplied = defaults.may_hold if defaults is not None else lambda name: True
    required = tuple(name for name in signature.required if name not in _ALWAYS_PASSED and not is_supplied(name))
    if call.args and init.body and init.body.built.base:  # Airflow does not wrap a plain mixin's
        refuse_positional(Given.of(m, call), cls.name)
    elif problem := mismatch(signature._replace(required=required), call):
        exception = own_exception_or(m, "TypeError") if problem.kind == "missing" else "TypeError"
        fail_to_bind(m, cls.name, signature, call, problem, init.code.span, "argument", exception)
    else:
        return call
    return call.opened()


def after_init(m: Machine, cls: Class, instance: Instance) -> None:
    """Airflow's own classes are modelled. Another library's may call back into the subclass."""
    if instance.core is not None:
        _finish_tasks(m, instance)
    elif cls.base and cls.fields is None and not getattr(cls.base, "origin", "").startswith("airflow."):
        allow_for_hooks(m, instance)


def _finish_tasks(m: Machine, instance: Instance) -> None:
    """Airflow looks for results in an operator's template fields only once its outermost constructor has returned."""
    for task in options(instance.core):
        if type(task) is TaskValue and task.is_half_built:
            task.is_half_built = False
            given = task.settings.arguments.values
            for name in dict.fromkeys((*given, *task.operator.template_fields)):
                own = instance.data.get(name, MISSING) if name in task.operator.template_fields else MISSING
                if type(value := present(own, given.get(name))) not in CONSTANT_TYPES:
                    follow_results(m, task, name, value, leaves([value]))


def init_base(m: Machine, instance: Instance, base: Outside, call: Call) -> None:
    state, site = state_of(m), instance.site._replace(guard=m.guard)
    meaning = state.library.meaning(base.origin)
    charge(m, meaning, call)
    state.without_base.discard(instance)
    if state.is_task_time:
        return
    if meaning.api == "DAG":
        instance.core = make_dag(m, call, site)
        if type(instance.cls.find("get_template_env")) is Function:
            instance.core.touched |= {"jinja_environment_kwargs", *FOR_TEMPLATES}
    elif meaning.api == "TaskGroup":
        instance.core = make_group(m, call, site)
    elif base.origin.startswith("cosmos.") and (generate := generator(base.origin)):
        instance.core = generate(m, call)
    elif meaning.may_be_dag and "dag_id" in call.kwargs:
        instance.core = foreign_dag(m, call, site)
    elif meaning.may_be_task and names_a_task(base.origin, call):
        instance.core = make_task(m, project_operator(m, instance.cls, base, call.span), call, site)
        if type(instance.core) is TaskValue:
            _describe_task(m, instance, instance.core)
    else:
        if meaning.may_be_task and not base.is_guess and state.first_calls.get(instance, call).is_checked:
            check_without_id(m, project_operator(m, instance.cls, base, call.span), call, site)
        elif len(instance.cls.library_bases) == 1 and base.origin.startswith("airflow."):
            check_call(m, base, call)
        opaque_result(m, None, call)


def _describe_task(m: Machine, instance: Instance, task: TaskValue) -> None:
    """Add what the subclass brings: attributes set so far, parameters, and code for task time."""
    cls, task.instance = instance.cls, instance
    if call := state_of(m).first_calls.pop(instance, None):
        task.given = Map(call.kwargs, call.spans, call.is_open)
        for name in task.operator.template_fields:
            if type(cls.find(name)) is Descriptor:  # a property may be made from any argument
                suspect_results(task, [*call.args, *call.kwargs.values()], name)
    for name, value in instance.data.items():
        if name in (*task.operator.template_fields, "template_fields", "template_ext"):
            task.set(m, name, value, instance.site.span)
    if task.dag:
        inits = (ancestor.data.get("__init__") for ancestor in cls.own_mro)
        task.dag.own_parameters.update(*(init.code.signature.keywords for init in inits if type(init) is Function))
    for name in ("execute", "poke", "pre_execute", "post_execute", "execute_complete"):
        if type(method := cls.find(name)) in (Function, Native):
            state_of(m).task_code[Bound(method, instance)] = None
            if name == "execute" and type(method) is Function and "defer" in method.code.called_attributes:
                task.assigned["deferrable"] = UNKNOWN
