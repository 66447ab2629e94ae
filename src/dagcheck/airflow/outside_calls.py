"""What calling something from outside the project does: it may make a task, have a cost, or read the clock."""

from __future__ import annotations

import re
import sys
from functools import partial

from dagcheck.airflow import versions
from dagcheck.airflow.arguments import inspect_secret
from dagcheck.airflow.dags import make_dag
from dagcheck.airflow.library import Meaning
from dagcheck.airflow.objects import DagValue, host_of, known_text, reject
from dagcheck.airflow.tasks import PartialOperator, library_operator, make_task
from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.calls import call_value, opaque_result
from dagcheck.evaluate.contents import marks_of
from dagcheck.evaluate.foreign import Native
from dagcheck.evaluate.library.builtin import can_be_called
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.values import TEXT, UNKNOWN, Function, Instance, Mark, Outside, Scope, Unknown, Value
from dagcheck.model import Site

_SESSION = Outside("airflow.utils.session.create_session()")
_DEFERS = re.compile(r"dag|task|operator|sensor|lazy|^(astro|dlt|ray|kfp|dask|celery|prefect|click|typer)\b")
_CONFIGURATION = ("airflow.configuration.conf.get", "airflow.sdk.conf.get")


def call_outside(m: Machine, callee: Outside, call: Call) -> Value:
    host, origin = host_of(m), callee.origin
    meaning = host.library.meaning(origin)
    if meaning.modelled:
        return UNKNOWN if host.is_task_time else meaning.modelled(m, call)
    marks = charge(m, meaning, call)
    if meaning.may_be_task and names_a_task(origin, call):
        return make_task(m, library_operator(origin), origin, call, m.site(call.span))
    if meaning.may_be_dag and "dag_id" in call.kwargs and not host.is_task_time:
        return foreign_dag(m, call, m.site(call.span))
    if marks:
        return _looked_up(m, callee, call, meaning, marks)
    if meaning.is_unstable and _is_moving(m, meaning, origin, call):
        source = Mark("unstable", meaning.subject, m.moment(call.span))
        return Outside(f"{origin}()", (source, *opaque_result(m, callee, call).marks))
    if meaning.is_transparent and can_be_called(call.get(0)):
        return _with_session(call.args[0]) if callee.name == "provide_session" else call.args[0]
    return _other_call(m, callee, call)


def charge(m: Machine, meaning: Meaning, call: Call) -> tuple[Mark, ...]:
    """Note the call's cost and the credentials that it is given, and return the marks for its result."""
    if meaning.takes_credentials:
        for name, value in (*(("an argument", value) for value in call.args), *call.kwargs.items()):
            inspect_secret(m, name, value, m.moment(call.spans.get(name, call.span)))
    if not meaning.cost or (meaning.needs and call.get(0, meaning.needs) is None):
        return ()
    if meaning.cost == "data-load" and getattr(call.get(0), "origin", "") in ("io.StringIO()", "io.BytesIO()"):
        return ()
    key = known_text(call.get(0, "key")) if meaning.cost == "variable" else None
    return host_of(m).cost(m, meaning.cost, meaning.subject, call.span, key)


def names_a_task(origin: str, call: Call) -> bool:
    return "task_id" in call.kwargs or (call.is_open and origin.endswith(("Operator", "Sensor")))


def foreign_dag(m: Machine, call: Call, site: Site) -> DagValue:
    """Another library's DAG class, which may add tasks and arguments, and may register itself."""
    dag = make_dag(m, Call(call.span, [], call.kwargs, call.spans, True), site)
    dag.model.is_foreign = True
    dag.escape()
    return dag


def _looked_up(m: Machine, callee: Outside, call: Call, meaning: Meaning, marks: tuple[Mark, ...]) -> Value:
    result = opaque_result(m, callee, call)
    m.note_use(result.marks, "code", "")
    if meaning.cost == "sleep":
        return None
    if meaning.cost != "variable":
        return Outside(result.origin, marks) if type(result) is Outside else Unknown(marks)
    is_sdk = callee.origin.startswith("airflow.sdk.") and host_of(m).library.airflow.oldest >= (3, 0)
    if is_sdk and "default_var" in call.kwargs:
        span = call.spans.get("default_var", call.span)
        reject(m, "TypeError", span, "the SDK's `Variable.get` takes no `default_var`", "rename it to `default`")
    default = call.get(1, "default" if "default" in call.kwargs else "default_var", "")
    is_text = type(default) is str and call.get(2, "deserialize_json", False) is False
    return Unknown(marks, "text" if is_text else "any")


def _is_moving(m: Machine, meaning: Meaning, origin: str, call: Call) -> bool:
    if host_of(m).is_seeded and origin.startswith("random."):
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
    host, origin = host_of(m), callee.origin
    owner, _, name = origin.rpartition(".")
    if name == "partial" and host.library.meaning(owner).may_be_task and names_a_task(owner, call):
        return PartialOperator(m, library_operator(owner), owner, call)
    if name == "__init__" and type(instance := call.get(0)) is Instance:
        host.init_base(m, instance, Outside(owner), call.with_args(call.args[1:]))
        return None
    if origin in _CONFIGURATION and [(known_text(arg) or "").lower() for arg in call.args] == ["core", "dags_folder"]:
        return host.dag_folder
    if origin == "importlib.metadata.version" and call.get(0) == "apache-airflow":
        return versions.version_text(host.library.airflow) or TEXT
    if origin == "random.seed" and call.args:
        host.is_seeded, m.record.is_shareable = True, False
    package = origin.partition(".")[0]
    if package not in sys.stdlib_module_names and package != "airflow":
        if _may_be_plain_decorator(origin, call):
            return Native(partial(_call_outside_dags, call.args[0]), call.args[0], binds=True)
        if package != "kubernetes":  # the pod operator renders templates inside its models
            m.note_use(marks_of(*call.args, *call.kwargs.values()), "code", "")
        may_add_tasks = "(" not in origin or "task" in origin.lower() or "task_id" in call.kwargs
        _unseen(m, call, may_add_tasks, may_make_dags="dag" in origin.lower())
    return opaque_result(m, callee, call)


def _may_be_plain_decorator(origin: str, call: Call) -> bool:
    is_given_function = len(call.args) == 1 and not call.kwargs and type(call.args[0]) is Function
    return is_given_function and origin.islower() and not _DEFERS.search(origin)


def _call_outside_dags(function: Function, m: Machine, call: Call) -> Value:
    """A decorator that we know nothing of may turn the call into a task, but only where there is a DAG for one."""
    if host_of(m).dags:
        call_unknown(m, UNKNOWN, call)
    else:
        call_value(m, function, call)
    return opaque_result(m, None, call)


def call_unknown(m: Machine, callee: Value, call: Call) -> None:
    if callee is UNKNOWN:  # and not a method of some looked-up value
        _unseen(m, call, may_add_tasks=True, may_make_dags=False)


def _unseen(m: Machine, call: Call, may_add_tasks: bool, may_make_dags: bool) -> None:
    """Allow for what code that we cannot read may build."""
    host = host_of(m)
    has_globals = any(isinstance(given, Scope) for given in (*call.args, *call.kwargs.values()))
    if may_make_dags or has_globals or "dag_id" in call.kwargs:
        host.lose_track(m)
    elif may_add_tasks and host.open_dags:
        host.lose_dag()
