"""Keywords that a DAG, a group or an operator does not take, and those that it needs."""

from __future__ import annotations

from collections.abc import Collection, Container

from dagcheck.airflow.state import state_of
from dagcheck.airflow.validation.faults import Given, own_exception_or
from dagcheck.api.classes import ClassInfo
from dagcheck.api.index import BASE_OPERATOR, DAG, TASK_GROUP, Index, index_for, newest_airflow
from dagcheck.api.keywords import CURRENT_NAMES, keyword_advice, meant_keyword
from dagcheck.project.types import Airflow, Requirements, Version
from dagcheck.project.version import is_written_for_1
from dagcheck.snapshot.dags import Operator
from dagcheck.snapshot.values import Map

# Airflow keeps these for itself when they are given to `@task`.
_OF_THE_DECORATOR = frozenset(["multiple_outputs", "on_failure_fail_dagrun"])
# Airflow 1 let any operator be given these, and its users did so by habit.
_HABITS_OF_1 = frozenset(["provide_context", "xcom_push"])


def check_dag_keywords(given: Given, is_foreign: bool) -> None:
    library = state_of(given.m).library
    info = library.index.class_info(DAG)
    for name in _unknown(given, info):
        if _was_removed(given, name, DAG) or is_foreign or _takes_any(info):
            continue
        if name in library.task_parameters:
            message = f"`{name}` is an argument of tasks, and the DAG rejects it"
            given.refuse(name, "TypeError", message, "put it in `default_args`")
        else:
            given.refuse(name, "TypeError", f"the DAG takes no `{name}`", _help(name, library.index.parameters(DAG)))
        return
    if not given.arguments.may_hold("dag_id") and not _unknown(given, info):
        given.refuse("dag_id", "TypeError", "the DAG has no id", "pass `dag_id`")


def check_group_keywords(given: Given) -> None:
    index = state_of(given.m).library.index
    info = index.class_info(TASK_GROUP)
    if not given.arguments.may_hold("group_id") and not _unknown(given, info):
        given.refuse("group_id", "TypeError", "the task group has no id", "pass `group_id`")
    for name in () if _takes_any(info) else _unknown(given, info):
        given.refuse(name, "TypeError", f"a task group takes no `{name}`", _help(name, index.parameters(TASK_GROUP)))


def check_task_keywords(given: Given, operator: Operator, info: ClassInfo, defaults: Map | None) -> None:
    """`defaults` are the `default_args` in force, or None if it is not to be said that something is missing."""
    also = _OF_THE_DECORATOR if operator.is_taskflow else ()
    if _unknown(given, info) and check_operator_takes(
        given, operator, info, also, own_exception_or(given.m, "TypeError")
    ):
        return
    if defaults is None or operator.is_taskflow or given.arguments.is_open:
        return
    unnamed = sorted(info.constructor.required.difference(given.arguments.values))
    if missing := [name for name in unnamed if not defaults.may_hold(name)]:
        listed = ", ".join(f"`{name}`" for name in missing)
        exception = "TypeError" if missing == ["task_id"] else own_exception_or(given.m, "TypeError")
        given.refuse(missing[0], exception, f"`{operator.name}` needs {listed}", "pass what is missing")


def refuse_positional(given: Given, operator: str) -> None:
    message, help = f"`{operator}` takes its arguments only by name", "name each, as in `task_id=...`"
    given.refuse("", own_exception_or(given.m, "TypeError"), message, help, subject=operator)


def check_operator_takes(
    given: Given, operator: Operator, info: ClassInfo, also: Container[str], exception: str
) -> bool:
    """Whether a keyword is neither the operator's nor among `also`."""
    library, accepted = state_of(given.m).library, info.constructor.accepted
    unknown = [name for name in _unknown(given, info) if name not in also]
    unknown = [name for name in unknown if not library.index.may_gain(operator.origin, name)]
    unknown = [name for name in unknown if not (name in _HABITS_OF_1 and _may_be_for_1(given))]
    for name in unknown:
        if _takes_any(info) and not (name in keyword_advice("task") and not library.index.is_indexed):
            continue
        if _was_removed(given, name, BASE_OPERATOR) or _was_removed(given, name, operator.origin):
            continue
        if name in library.dag_settings and name not in ("tags", "description"):
            otherwise = "pass it to the DAG"
        elif operator.is_taskflow:
            otherwise = "if the function takes it, pass it where the function is called"
        else:
            otherwise = "put it in `op_kwargs`" if "op_kwargs" in accepted else "delete it"
        given.refuse(name, exception, f"`{operator.name}` takes no `{name}`", _help(name, accepted, otherwise))
    return bool(unknown)


def _may_be_for_1(given: Given) -> bool:
    """Where not even the major release is known, as among samples, each file's imports speak for it."""
    airflow, source = state_of(given.m).library.airflow, given.m.modules.world.source
    return airflow.oldest < (3, 0) <= airflow.newest and is_written_for_1([source(given.site.span.path)])


def _unknown(given: Given, info: ClassInfo | None) -> list[str]:
    if info is None or info.constructor.accepted.issuperset(given.arguments.values):
        return []
    names = () if state_of(given.m).library.airflow.may_be_1 else given.sure_names()
    return [name for name in names if name not in info.constructor.accepted]


def _takes_any(info: ClassInfo | None) -> bool:
    return info is None or info.constructor.takes_any


def _help(name: str, accepted: Collection[str], otherwise: str = "delete it") -> str:
    if meant := meant_keyword(name, accepted):
        return f"did you mean `{meant}`?"
    advice = keyword_advice("task").get(name, "")
    return f"use {advice}" if advice.strip("`") in accepted else otherwise


def _was_removed(given: Given, name: str, origin: str) -> bool:
    """Whether Airflow 2 took it, though the project's Airflow 3 does not. That is reported."""
    oldest = state_of(given.m).library.airflow.oldest
    advice = keyword_advice("dag" if origin == DAG else "task") if oldest >= (3, 0) else None
    # The standard provider took Airflow 2's own operators over, nearly all under the same paths.
    earlier = origin.replace(".providers.standard.", ".")
    if advice is None or not (name in _releases((2, 4), (2, 11)).parameters(earlier) or name == "provide_context"):
        return False
    if earlier.startswith("airflow.providers."):
        if name in _releases(newest_airflow()).parameters(origin):  # it is too new for the provider's pin
            return False
        message = f"the argument `{name}` is gone from the provider's releases for Airflow 3"
    else:
        minors = (minor for minor in range(oldest[1] + 1) if name not in _releases((3, minor)).parameters(origin))
        message = f"the argument `{name}` was removed in Airflow 3.{next(minors, oldest[1])}"
    help = f"use {advice[name]}" if advice.get(name) else "delete it"
    given.refuse(name, "TypeError", message, help, cause="removed", evidence=_renaming(name, given.arguments))
    return True


def _releases(oldest: Version, newest: Version | None = None) -> Index:
    return index_for(Airflow(oldest, newest or oldest, ""), Requirements())


def _renaming(name: str, arguments: Map) -> tuple[str, str, str] | None:
    """As conflicting-concurrency records it. A zero was ignored under the old name, and stops work under the new."""
    current = CURRENT_NAMES.get(name)
    is_plain = current and current not in arguments.values and arguments.values[name] not in (0, None)
    return (current, name, "") if current and is_plain else None
