"""All that is checked when a DAG, a group or a task is made, or when one that was not is linked."""

from __future__ import annotations

from collections.abc import Container

from dagcheck.airflow.objects.nodes import DagValue, TaskValue, known_text
from dagcheck.airflow.state import state_of
from dagcheck.airflow.validation import keywords, schedules
from dagcheck.airflow.validation.faults import Given
from dagcheck.airflow.validation.mapping import check_mappable, check_not_for_scheduler, check_shape
from dagcheck.airflow.validation.params import check_storable
from dagcheck.airflow.validation.sensors import check_sensor, check_states_of_trigger
from dagcheck.airflow.validation.values import check_choice, check_id, check_pieces_of_id, check_tags, check_types
from dagcheck.api.classes import ClassInfo
from dagcheck.api.refusals import Owner
from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.describing import describe, is_placeholder
from dagcheck.evaluate.doubt import Doubt
from dagcheck.evaluate.foreign import Partial
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.values import MISSING, REST, Bound, Dict, Function, Instance, Outside, Value
from dagcheck.snapshot.dags import Operator
from dagcheck.snapshot.sites import Site, Span
from dagcheck.snapshot.values import Map
from dagcheck.templates.fields import class_of

_LINKING = ("set_downstream", "set_upstream", "update_relative", "roots", "leaves", "__getattr__")
_RESOURCES = ("cpus", "ram", "disk", "gpus")


def check_dag(m: Machine, dag: DagValue) -> None:
    given, is_foreign = Given(m, dag.site, dag.settings.arguments), dag.is_foreign
    keywords.check_dag_keywords(given, is_foreign)
    check_id(given, "DAG", "dag_id", dag.dag_id)
    if not is_foreign:
        check_pieces_of_id(given, "DAG", "dag_id")
    check_types(given, "dag", ("start_date",) if is_foreign else None)
    schedules.check_schedule(given, dag)
    if not is_foreign and state_of(m).library.airflow.oldest >= (2, 4):
        check_tags(given)
        check_storable(given)


def check_group(m: Machine, call: Call, site: Site, is_id_checked: bool) -> None:
    given = Given.of(m, call, site)
    keywords.check_group_keywords(given)
    if is_id_checked:
        check_id(given, "group", "group_id", known_text(given.get("group_id")))
        check_pieces_of_id(given, "group", "group_id")
    check_types(given, "group")


def check_operator(given: Given, operator: Operator, call: Call, dag: Value, defaults: Map | None) -> None:
    """The call of its constructor. `defaults` is None if the `default_args` are not known."""
    m = given.m
    if (info := _class_of(m, operator)) is None or not (call.is_checked or operator.is_taskflow):
        return
    if call.args and not operator.is_taskflow and not operator.own_classes:
        keywords.refuse_positional(given, operator.name)
        return
    if type(dag) is Outside and (api := state_of(m).library.meaning(dag.origin).api) in ("dag", "DAG"):
        exception = "AttributeError" if api == "dag" else "TypeError"
        help = "inside `with DAG(...)` or a `@dag` function, leave the argument out"
        given.refuse("dag", exception, f"`dag` is given Airflow's own `{api}`, and not a DAG that you made", help)
    keywords.check_task_keywords(given, operator, info, defaults)
    if info.kind == "sensor":
        check_sensor(given, operator, info, defaults)
    elif operator.name == "TriggerDagRunOperator" and not operator.own_classes:
        check_states_of_trigger(given)


def check_mapping(m: Machine, operator: Operator, own: frozenset[str] | None, method: str, call: Call) -> None:
    """`partial` or `expand` of an operator class. `own` are the parameters of the project's constructors in it."""
    check_shape(m, method, call)
    if (info := _class_of(m, operator)) and own is not None and call.is_checked:
        given = Given.of(m, call)
        if keywords.check_operator_takes(given, operator, info, own, "TypeError"):
            return
        if method == "expand":
            check_mappable(given)
            check_not_for_scheduler(given, info.redefined | own)
        elif not given.arguments.may_hold("task_id"):
            given.refuse("task_id", "TypeError", "`partial()` needs `task_id`", "pass it here")


def check_task(given: Given, task: TaskValue, dag: Value, is_mapped: bool) -> None:
    """The values that it is given. It has its whole id, but has not joined its DAG."""
    m, arguments, operator, label = given.m, given.arguments, task.operator, task.label
    if label is not None:
        check_id(given, "task", "task_id", task.task_id if not label or len(task.task_id or "") > 250 else label)
    elif any(type(part) is str and "{{" in part for part in getattr(given.get("task_id"), "parts", ())):
        check_id(given, "task", "task_id", "{{ ... }}")
    elif is_placeholder(later := given.get("task_id")):
        help = "an id is fixed when the file is parsed; to run a task for each value, use `.expand()`"
        given.refuse("task_id", "TypeError", f"{describe(later)} cannot be a task id", help)
    elif operator.is_taskflow or operator.parameters is not None:
        check_pieces_of_id(given, "task", "task_id")
    library, info, defaults = state_of(m).library, _class_of(m, operator), task.settings.default_args
    judged = library.left_to_airflow(info)
    if is_mapped and not operator.is_taskflow:
        _check_values(given, "partial", judged, info)
    else:
        _check_values(given, "task", () if is_mapped else judged, info)
    if defaults.values and not arguments.is_open:
        unfilled = {name: value for name, value in defaults.values.items() if name not in arguments.values}
        _check_values(
            Given(m, given.site, Map(unfilled, defaults.spans)), "defaults", () if is_mapped else judged, info
        )
    if info and not is_mapped:
        if info.kind == "sensor":
            check_types(given, "sensor", arguments.values.keys() - info.redefined)
        _check_resources(given, info)
        if "_BasePythonVirtualenvOperator" in info.ancestor_names:
            _check_sendable(given)
        if "params" in arguments.values and "params" in judged:
            check_storable(given)
    if info and not operator.is_taskflow:
        _check_callable(given, info)
    if type(dag) is DagValue and library.airflow.oldest < (2, 8):
        schedules.check_start_date(given, dag, arguments, defaults)


def refuse_without_base(m: Machine, linked: Value, span: Span) -> bool:
    """Report a link to an operator of the project whose constructor never calls Airflow's, and say whether it did."""
    if type(linked) is not Instance or linked not in state_of(m).without_base or linked.data.is_exposed:
        return False
    cls, init = linked.cls, linked.cls.find("__init__")
    is_airflows = len(cls.library_bases) == 1 and getattr(cls.base, "origin", "").startswith("airflow.")
    links_itself = any(cls.find(name) is not MISSING for name in _LINKING)
    may_call_it = cls.is_open or type(init) is not Function or "__init__" in init.code.called_attributes
    if not is_airflows or links_itself or may_call_it or REST in linked.data:
        return False
    message = f"`{cls.name}.__init__` never calls `super().__init__`, so this is no task"
    m.fail("AttributeError", span, message, "call `super().__init__(**kwargs)` in it", despite=Doubt.MUCH)
    return True


def _check_values(given: Given, owner: Owner, judged: Container[str], info: ClassInfo | None) -> None:
    check_types(given, owner, judged)
    values = given.arguments.values
    if "trigger_rule" in values and (rules := state_of(given.m).library.index.words("trigger-rules")).is_complete:
        check_choice(given, "trigger_rule", rules.sometimes)
    is_named = type(rule := values.get("weight_rule")) is str and "." not in rule  # and no plugin's class
    if is_named and "weight_rule" in judged and state_of(given.m).library.airflow.newest < (3, 0):
        check_choice(given, "weight_rule", ("downstream", "upstream", "absolute"))
    if "mode" in values and info and info.kind == "sensor" and "mode" not in info.redefined:
        check_choice(given, "mode", ("poke", "reschedule"))


def _class_of(m: Machine, operator: Operator) -> ClassInfo | None:
    is_known = operator.is_taskflow or operator.parameters is not None
    return class_of(operator, state_of(m).library.index) if is_known else None


def _check_resources(given: Given, info: ClassInfo) -> None:
    """The pod operator once took this for its container. Now it reaches BaseOperator, which wants its own keys."""
    if (value := given.get("resources")) is None or "resources" in info.redefined or info.constructor.takes_any:
        return
    keys = [key for key in value.data if type(key) is str] if type(value) is Dict else []
    is_for_pod = type(value) is Outside and value.name == "V1ResourceRequirements()"
    if is_for_pod or not set(keys) <= set(_RESOURCES):
        is_pod = "container_resources" in info.constructor.accepted
        help = "pass a `V1ResourceRequirements` as `container_resources`" if is_pod else "delete its other keys"
        given.refuse("resources", "TypeError", f"`resources` must be a dict of {', '.join(_RESOURCES)}", help)


def _check_callable(given: Given, info: ClassInfo) -> None:
    # One that a call has produced is reported by callable-called.
    if type(given.arguments.spans.get("python_callable")) is Span:
        value = given.arguments.values.get("python_callable", ...)
        if type(value) in (str, int) or (value is None and "PythonOperator" in info.ancestor_names):
            help = "pass the function itself, and not its name in quotes or what it returns"
            given.refuse("python_callable", "AirflowException", "`python_callable` must be a function", help)


def _check_sendable(given: Given) -> None:
    function = given.get("python_callable")
    is_lambda = type(function) is Function and function.code.name == "<lambda>" and not function.data
    if is_lambda or type(function) in (Bound, Partial):
        help = "pass a function that is written with `def`, and give its arguments in `op_kwargs`"
        given.refuse("python_callable", "ValueError", "only a plain function can run in another interpreter", help)
