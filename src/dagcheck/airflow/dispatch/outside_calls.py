"""What calling something from outside the project does: it may make a task, have a cost, or read the clock."""

from __future__ import annotations

import re
import sys
from functools import partial

from dagcheck.airflow import versions
from dagcheck.airflow.builders import assets, dags, edges, groups, taskflow, tasks
from dagcheck.airflow.builders.dags import make_dag
from dagcheck.airflow.builders.tasks import PartialOperator, check_without_id, make_task
from dagcheck.airflow.effects.costs import charge, is_local
from dagcheck.airflow.generators.registry import generator
from dagcheck.airflow.library import Meaning, is_harmless
from dagcheck.airflow.objects.nodes import DagValue, known_text
from dagcheck.airflow.state import building, reject, state_of
from dagcheck.airflow.task_phase.context import instance_in, pull
from dagcheck.airflow.validation.faults import own_exception_or
from dagcheck.airflow.validation.logs import check_log_call
from dagcheck.airflow.validation.unrendered import check_for_jinja
from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.calls import call_value, opaque_result
from dagcheck.evaluate.classes.coercion import converting
from dagcheck.evaluate.contents import marks_of
from dagcheck.evaluate.foreign import Native
from dagcheck.evaluate.handing import hand_over
from dagcheck.evaluate.imports import import_dotted
from dagcheck.evaluate.library.builtin import can_be_called
from dagcheck.evaluate.machine import Machine, Modelled
from dagcheck.evaluate.values import TEXT, UNKNOWN, Function, Instance, Mark, Outside, Scope, Unknown, Value
from dagcheck.snapshot.events import Factory
from dagcheck.snapshot.sites import Site

# Airflow exports each of these from several modules, so they are known by the package and their last name.
_AIRFLOW_API: dict[str, Modelled] = {
    "DAG": dags.make_dag,
    "dag": dags.dag_decorator,
    "asset": assets.asset,
    "multi": assets.multi,
    "TaskGroup": groups.make_group,
    "task_group": groups.task_group,
    "setup": taskflow.role_decorator("setup"),
    "teardown": taskflow.role_decorator("teardown"),
    "XComArg": tasks.output_of,
    "chain": edges.chain,
    "chain_linear": edges.chain_linear,
    "cross_downstream": edges.cross_downstream,
    "import_string": lambda m, call: (
        import_dotted(m, name, call.span) if type(name := call.get(0, "dotted_path")) is str else UNKNOWN
    ),
    "Label": lambda m, call: edges.Label(),
}
_SESSION = Outside("airflow.utils.session.create_session()")
_DEFERS = re.compile(r"dag|task|operator|sensor|lazy|^(astro|dlt|ray|kfp|dask|celery|prefect|click|typer)\b")
_MAKES_DAGS = re.compile(
    r"(?i)(create|build|make|generate|load|register|render|get|to)\w*?dags?(_(from|for|in|with|by)_\w+)?$"
    r"|dags?_?(factory|builder|generator)?$"
    r"|dag\w*(\(\))?\.(create|build|make|generate|load|register|render)\w*$"
)
_UNSEEN = "code that cannot be followed is called, and may add tasks"
_CONFIGURATION = ("airflow.configuration.conf.get", "airflow.sdk.conf.get")


def call_outside(m: Machine, callee: Outside, call: Call) -> Value:
    state, origin = state_of(m), callee.origin
    meaning = state.library.meaning(origin)
    if m.is_in_task:
        check_log_call(m, origin, call)
        check_for_jinja(m, origin, call)
    if meaning.api == "get_current_context":
        return m.new_dict(state.context) if state.is_task_time else _no_context(m, call)
    if state.is_task_time and callee.name == "xcom_pull" and instance_in(call.get(0, "context")):  # an operator's
        return pull(m, call.with_args(call.args[1:]))
    if modelled := _modelled(meaning.api):
        return UNKNOWN if state.is_task_time else modelled(m, call)
    if meaning.exemptions and is_local(meaning, call):
        return Outside("builtins.object()", opaque_result(m, callee, call).marks).unchecked()
    if generate := generator(origin):
        return UNKNOWN if state.is_task_time else generate(m, call)
    marks = charge(m, meaning, call)
    if meaning.may_be_task and names_a_task(origin, call):
        return make_task(m, state.library.operator(origin), call, m.site(call.span))
    if meaning.may_be_task and not callee.is_guess:
        check_without_id(m, state.library.operator(origin), call, m.site(call.span))
    if meaning.may_be_dag and "dag_id" in call.kwargs and not state.is_task_time:
        return foreign_dag(m, call, m.site(call.span))
    if marks:
        return _looked_up(m, callee, call, meaning, marks)
    if meaning.is_unstable and _is_moving(m, meaning, origin, call):
        source = Mark("unstable", meaning.subject, m.moment(call.span))
        return callee.derived("()", (source, *opaque_result(m, callee, call).marks))
    if meaning.is_transparent and can_be_called(call.get(0)):
        if origin.startswith("pydantic.") and type(function := call.args[0]) is Function:
            return converting(function)
        return _with_session(call.args[0]) if callee.name == "provide_session" else call.args[0]
    return _other_call(m, callee, call)


def _no_context(m: Machine, call: Call) -> Value:
    message, help = "there is no current context while Airflow parses the file", "call it inside a task's function"
    return m.fail(own_exception_or(m, "RuntimeError"), call.span, message, help, subject="get_current_context")


def _modelled(api: str) -> Modelled | None:
    return taskflow.task_decorator(api.removeprefix("task.")) if api.startswith("task.") else _AIRFLOW_API.get(api)


def names_a_task(origin: str, call: Call) -> bool:
    return "task_id" in call.kwargs or (call.is_open and origin.endswith(("Operator", "Sensor")))


def foreign_dag(m: Machine, call: Call, site: Site) -> DagValue:
    """Another library's DAG class, which may add tasks and arguments, and may register itself."""
    dag = make_dag(m, Call(call.span, [], call.kwargs, call.spans, True), site, is_foreign=True)
    dag.is_found = None
    dag.blur("it is of another library's class")
    return dag


def _looked_up(m: Machine, callee: Outside, call: Call, meaning: Meaning, marks: tuple[Mark, ...]) -> Value:
    result = opaque_result(m, callee, call)
    m.note_use(result.marks, "code", "")
    if meaning.cost == "sleep":
        return None
    if meaning.cost != "variable" or meaning.is_lazy:
        return callee.derived("()", marks, call) if type(result) is Outside else Unknown(marks)
    is_sdk = callee.origin.startswith("airflow.sdk.") and state_of(m).library.airflow.oldest >= (3, 0)
    if is_sdk and "default_var" in call.kwargs:
        span = call.spans.get("default_var", call.span)
        reject(m, "TypeError", span, "the SDK's `Variable.get` takes no `default_var`", "rename it to `default`")
    default = call.get(1, "default" if "default" in call.kwargs else "default_var", "")
    is_raw = call.get(2, "deserialize_json", False) is False
    value = Unknown(marks, "text" if is_raw and type(default) is str else "any")
    value.is_text_if_set = is_raw and callee.name == "get"
    return value


def _is_moving(m: Machine, meaning: Meaning, origin: str, call: Call) -> bool:
    if state_of(m).is_seeded and origin.startswith("random."):
        return False
    return meaning.fixed_by is None or call.get(meaning.fixed_by) is None


def _with_session(function: Value) -> Native:
    """What `@provide_session` makes of a function."""

    def provide(m: Machine, call: Call) -> Value:
        positional = function.code.signature.positional[: len(call.args)] if type(function) is Function else ()
        provided = call if "session" in positional else call.over(Call(call.span, [], {"session": _SESSION}))
        return call_value(m, function, provided)

    return Native(provide, function, binds=True)


def _other_call(m: Machine, callee: Outside, call: Call) -> Value:
    state, origin = state_of(m), callee.origin
    owner, _, name = origin.rpartition(".")
    if name == "partial" and state.library.meaning(owner).may_be_task and _is_partial_task(m, owner, call):
        return PartialOperator(m, state.library.operator(owner), call, frozenset())
    if name == "__init__" and type(instance := call.get(0)) is Instance:
        m.host.init_base(m, instance, Outside(owner), call.with_args(call.args[1:]))
        return None
    if origin in _CONFIGURATION and [(known_text(arg) or "").lower() for arg in call.args] == ["core", "dags_folder"]:
        return state.dag_folder
    if origin == "importlib.metadata.version" and call.get(0) == "apache-airflow":
        return versions.version_text(state.library.airflow) or TEXT
    if owner.endswith(".DagContext"):
        building(m).has_entered_unknown = True
    if origin == "random.seed" and call.args:
        building(m).is_seeded = True
    package = origin.partition(".")[0]
    if package not in sys.stdlib_module_names and package != "airflow":
        if _may_be_plain_decorator(origin, call):
            hand_over(m, call.args[0])  # it may as well be a callback
            return Native(partial(_call_outside_dags, call.args[0]), call.args[0], binds=True)
        if package != "kubernetes":  # the pod operator renders templates inside its models
            m.note_use(marks_of(*call.args, *call.kwargs.values()), "code", "")
        may_add_tasks = "(" not in origin or "task" in origin.lower() or "task_id" in call.kwargs
        may_build = state.library.may_build(origin)
        _unseen(m, call, may_add_tasks and may_build, may_make_dags="dag" in origin.lower())
        if may_build and not (state.open_dags or state.is_task_time):
            _note_factory(m, origin, call)
    if is_harmless(origin):
        marks = opaque_result(m, callee, Call(call.span, [Unknown(marks_of(*call.args, *call.kwargs.values()))])).marks
        return callee.derived("()", marks, call)
    return opaque_result(m, callee, call)


def _is_partial_task(m: Machine, origin: str, call: Call) -> bool:
    return names_a_task(origin, call) or bool((info := state_of(m).library.index.class_info(origin)) and info.is_task)


def _note_factory(m: Machine, origin: str, call: Call) -> None:
    is_sure = _has_globals(call) or (bool(_MAKES_DAGS.search(origin)) and "dag_id" in call.kwargs)
    if is_sure or _MAKES_DAGS.search(origin) or "dag_id" in call.kwargs:
        m.note(Factory(origin.partition(".")[0], m.moment(call.span), is_sure))


def _has_globals(call: Call) -> bool:
    return any(isinstance(given, Scope) for given in (*call.args, *call.kwargs.values()))


def _may_be_plain_decorator(origin: str, call: Call) -> bool:
    is_given_function = len(call.args) == 1 and not call.kwargs and type(call.args[0]) is Function
    return is_given_function and origin.islower() and not _DEFERS.search(origin)


def _call_outside_dags(function: Function, m: Machine, call: Call) -> Value:
    """A decorator that we know nothing of may turn the call into a task, but only where there is a DAG for one."""
    if state_of(m).dags:
        call_unknown(m, UNKNOWN, call)
    else:
        call_value(m, function, call.opened())
    return opaque_result(m, None, call)


def call_unknown(m: Machine, callee: Value, call: Call) -> None:
    if callee is UNKNOWN:  # and not a method of some looked-up value
        _unseen(m, call, may_add_tasks=True, may_make_dags=False)


def _unseen(m: Machine, call: Call, may_add_tasks: bool, may_make_dags: bool) -> None:
    """Allow for what code that we cannot read may build."""
    state = state_of(m)
    if may_make_dags or _has_globals(call) or "dag_id" in call.kwargs:
        state.lose_track(m, _UNSEEN)
    elif may_add_tasks and state.open_dags:
        state.lose_dag(_UNSEEN)
