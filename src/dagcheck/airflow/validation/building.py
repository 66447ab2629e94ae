"""All that is checked when a DAG, a group or a task is made."""

from __future__ import annotations

from dagcheck.airflow.objects.nodes import DagValue, TaskValue
from dagcheck.airflow.state import state_of
from dagcheck.airflow.validation import keywords, schedules
from dagcheck.airflow.validation.faults import Given
from dagcheck.airflow.validation.mapping import check_mappable, check_not_for_scheduler, check_shape
from dagcheck.airflow.validation.values import check_choice, check_id, check_types
from dagcheck.api.classes import ClassInfo
from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.values import Dict, Outside, Value
from dagcheck.snapshot.dags import Operator
from dagcheck.snapshot.sites import Site, Span
from dagcheck.snapshot.values import Map

_RESOURCES = ("cpus", "ram", "disk", "gpus")


def check_dag(m: Machine, dag: DagValue) -> None:
    given, is_foreign = Given(m, dag.site, dag.settings.arguments), dag.is_foreign
    keywords.check_dag_keywords(given, is_foreign)
    check_id(given, "DAG", "dag_id", dag.dag_id)
    check_types(given, "dag", skipped=given.arguments.values.keys() - {"start_date"} if is_foreign else ())
    schedules.check_schedule(given, dag)


def check_group(m: Machine, call: Call, site: Site, label: str | None) -> None:
    """`label` is its id, if Airflow checks that."""
    given = Given.of(m, call, site)
    keywords.check_group_keywords(given)
    check_id(given, "group", "group_id", label)
    check_types(given, "group")


def check_operator(m: Machine, operator: Operator, call: Call, site: Site, dag: Value, defaults: Map) -> None:
    """The call of its constructor."""
    if (info := _class_of(m, operator)) is None or not (call.is_checked or operator.is_taskflow):
        return
    given = Given.of(m, call, site)
    if call.args and not operator.is_taskflow and not operator.own_classes:
        keywords.refuse_positional(given, operator.name)
        return
    if type(dag) is Outside and (api := state_of(m).library.meaning(dag.origin).api) in ("dag", "DAG"):
        exception = "AttributeError" if api == "dag" else "TypeError"
        help = "inside `with DAG(...)` or a `@dag` function, leave the argument out"
        given.refuse("dag", exception, f"`dag` is given Airflow's own `{api}`, and not a DAG that you made", help)
    # Without a DAG that we know, there may be `default_args` that we do not.
    is_placed = type(dag) is DagValue and not dag.is_foreign
    keywords.check_task_keywords(given, operator, info, defaults if is_placed else None)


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


def check_task(m: Machine, task: TaskValue, dag: Value, is_mapped: bool) -> None:
    """The values that it is given. It has its whole id, but has not joined its DAG."""
    operator, arguments, label = task.operator, task.settings.arguments, task.label
    given, library = Given(m, task.site, arguments), state_of(m).library
    if label is not None:
        check_id(given, "task", "task_id", task.task_id if not label or len(task.task_id or "") > 250 else label)
    elif any(type(part) is str and "{{" in part for part in getattr(given.get("task_id"), "parts", ())):
        check_id(given, "task", "task_id", "{{ ... }}")
    info = _class_of(m, operator)
    # An operator that is not known may do anything with its arguments, but surely leaves these to Airflow.
    judged = library.task_parameters - info.redefined if info else {"task_id", "execution_timeout"}
    defaults = task.settings.default_args
    unfilled = () if arguments.is_open else defaults.values.keys() - arguments.values.keys()
    inherited = given._replace(arguments=Map({name: defaults.values[name] for name in unfilled}, defaults.spans))
    for source, owner in ((given, "task"), (inherited, "defaults")):
        if values := source.arguments.values:
            is_partial = is_mapped and not (operator.is_taskflow or source is inherited)
            skipped = values.keys() - judged if is_partial or not is_mapped else values
            check_types(source, "partial" if is_partial else "task" if owner == "task" else "defaults", skipped)
            if "trigger_rule" in values and (rules := library.index.words("trigger-rules")).is_complete:
                check_choice(source, "trigger_rule", rules.sometimes)
            if info and info.kind == "sensor" and "mode" not in info.redefined:
                check_choice(source, "mode", ("poke", "reschedule"))
    if info and info.kind == "sensor" and not is_mapped:
        check_types(given, "sensor", info.redefined)
    if info and not is_mapped:
        _check_resources(given, info)
    if info and not operator.is_taskflow:
        _check_callable(given, info)
    if type(dag) is DagValue and library.airflow.oldest < (2, 8):
        schedules.check_start_date(given, dag, arguments, defaults)


def _class_of(m: Machine, operator: Operator) -> ClassInfo | None:
    index = state_of(m).library.index
    if operator.is_taskflow:
        return index.task_decorator(operator.name.partition(".")[2] or "python")
    return None if operator.parameters is None else index.class_info(operator.origin)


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
