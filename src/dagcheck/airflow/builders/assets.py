"""`@asset`, which makes a DAG with one task at once."""

from __future__ import annotations

from dagcheck.airflow.builders.dags import make_dag
from dagcheck.airflow.builders.decorators import decorator
from dagcheck.airflow.builders.taskflow import TaskFunction
from dagcheck.airflow.builders.tasks import make_task
from dagcheck.airflow.state import state_of
from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.foreign import name_of
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.values import UNKNOWN, Outside, Value
from dagcheck.snapshot.dags import Operator

_OF_THE_ASSET = ("name", "uri", "group", "extra", "watchers", "outlets")
_OPERATOR = Operator("@asset", "airflow.BaseOperator")


@decorator
def asset(m: Machine, function: Value, given: Call) -> Value:
    name = given.get(99, "name") or _name(function)
    own = {key: value for key, value in given.kwargs.items() if key in _OF_THE_ASSET}
    made = Outside("airflow.sdk.Asset()", given=Call(given.span, [], {"uri": name, **own, "name": name})).unchecked()
    _build(m, function, given, name, m.new_list([made]))
    return made


@decorator
def multi(m: Machine, function: Value, given: Call) -> Value:
    _build(m, function, given, _name(function), given.get(99, "outlets"))
    return UNKNOWN


def _name(function: Value) -> Value:
    return name_of(function.function if type(function) is TaskFunction else function)


def _build(m: Machine, function: Value, given: Call, name: Value, outlets: Value) -> None:
    """The arguments are left open, since `@asset` takes few, and advice to add another could not be followed."""
    kwargs = {key: value for key, value in given.kwargs.items() if key not in _OF_THE_ASSET}
    kwargs |= {"dag_id": given.get(99, "dag_id") or name, "catchup": False, "default_args": m.new_dict({})}
    dag = make_dag(m, Call(given.span, [], kwargs, given.spans, is_open=True))
    dag.is_found = True
    placed = Call(given.span, [], {"dag": dag, "outlets": outlets})
    if type(function) is TaskFunction:
        function.changed(settings=placed.over(function.settings)).call(m, Call(given.span, []))
    else:
        state_of(m).task_code[function] = None
        make_task(m, _OPERATOR, placed.over(Call(given.span, [], {"task_id": _name(function)}, is_open=True)), dag.site)
