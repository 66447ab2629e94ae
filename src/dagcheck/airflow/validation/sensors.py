"""Arguments of a sensor that contradict each other, and states that what a task waits for cannot have."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import timedelta

from dagcheck.airflow.state import state_of
from dagcheck.airflow.validation.faults import Given, did_you_mean
from dagcheck.airflow.validation.values import check_types
from dagcheck.api.classes import ClassInfo
from dagcheck.evaluate.values import Function, List, Outside, Value
from dagcheck.snapshot.dags import Operator
from dagcheck.snapshot.values import Map

_TARGETS = ("external_task_id", "external_task_ids", "external_task_group_id")
_DATES = ("execution_delta", "execution_date_fn")
_STATES = ("allowed_states", "skipped_states", "failed_states")
_OF_RUNS, _OF_TASKS = "airflow.utils.state.DagRunState", "airflow.utils.state.TaskInstanceState"
_ENUMS = (_OF_RUNS, _OF_TASKS, "airflow.utils.state.State")


def check_sensor(given: Given, operator: Operator, info: ClassInfo, defaults: Map | None) -> None:
    """`defaults` is None if the `default_args` are not known."""
    if operator.own_classes:  # its constructor may pass on something else
        return
    if given.get("soft_fail") is given.get("never_fail") is True and "never_fail" not in info.redefined:
        _refuse_both(given, "soft_fail", "never_fail")
    if operator.name == "ExternalTaskSensor":
        for rivals in (_TARGETS, _DATES):
            if len(names := [name for name in rivals if _is_set(given.get(name))]) > 1:
                _refuse_both(given, names[0], names[1])
        _check_states(given, defaults)
        if "poke_interval" in info.redefined:  # it only fills it in from an older name
            check_types(given, "sensor", ["poke_interval"])


def _refuse_both(given: Given, one: str, other: str) -> None:
    given.refuse(other, "ValueError", f"the sensor takes only one of `{one}` and `{other}`", "delete one of them")


def _is_set(value: Value) -> bool:
    """Whether it is surely neither None nor empty."""
    return type(value) is Function or (type(value) in (str, timedelta) and bool(value)) or bool(_items(value))


def _items(value: Value) -> tuple[Value, ...]:
    """Those that it surely has."""
    return value if type(value) is tuple else (*value.data,) if type(value) is List and not value.data.is_loose else ()


def _check_states(given: Given, defaults: Map | None) -> None:
    def lacks(name: str) -> bool:
        return defaults is not None and defaults.lacks(name) and given.arguments.lacks(name)

    seen = {"success": "allowed_states"} if lacks("allowed_states") else {}
    is_for_run = all(map(lacks, _TARGETS))
    for name in _STATES:
        if type(value := given.get(name)) is str and value:
            given.refuse(name, "ValueError", f"`{name}` must be a list", "put it in square brackets")
        for state in _states_in(value):
            if _is_none_of(given, _OF_TASKS, state):
                help = did_you_mean(state.lower(), ("success", "failed", "skipped"), "use one of Airflow's states")
                given.refuse(name, "ValueError", f"`{state[:80]}` is not a state", help)
            elif is_for_run and _is_none_of(given, _OF_RUNS, state):
                message = f"this sensor waits for a whole DAG run, and only a task can be `{state}`"
                given.refuse(name, "ValueError", message, "leave that state out, or name a task in `external_task_id`")
            elif seen.setdefault(state, name) != name:
                message = f"`{state}` is in both `{seen[state]}` and `{name}`"
                help = "keep it in one of them; `allowed_states` is `['success']` unless you give it"
                given.refuse(name, "AirflowException", message, help)


def check_states_of_trigger(given: Given) -> None:
    if state_of(given.m).library.airflow.oldest < (2, 7):
        return
    for name in ("allowed_states", "failed_states"):
        for state in _states_in(given.get(name)):
            if _is_none_of(given, _OF_RUNS, state):
                help = did_you_mean(state.lower(), ("success", "failed"), "leave it out")
                given.refuse(name, "ValueError", f"a DAG run cannot be `{state[:80]}`", help)


def _states_in(value: Value) -> Iterator[str]:
    for item in _items(value):
        if type(item) is str:
            yield item
        elif type(item) is Outside and item.origin.rpartition(".")[0] in _ENUMS and item.name.isupper():
            yield from () if item.name == "NONE" else (item.name.lower(),)


def _is_none_of(given: Given, enum: str, state: str) -> bool:
    is_spelt_right = state.isidentifier() and state.islower()
    return not is_spelt_right or state_of(given.m).library.index.has(f"{enum}.{state.upper()}") is False
