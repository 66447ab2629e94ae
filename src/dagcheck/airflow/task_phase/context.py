"""The context that Airflow gives to task code."""

from __future__ import annotations

from functools import partial
from typing import Literal

from dagcheck.airflow.state import state_of
from dagcheck.airflow.validation.faults import may_be_for_another_release
from dagcheck.airflow.validation.names import check_method
from dagcheck.api.index import TASK_INSTANCE
from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.binding import fail_to_bind, mismatch_of_all
from dagcheck.evaluate.exceptions import ancestry
from dagcheck.evaluate.foreign import Foreign, Native
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.uncertainty import options
from dagcheck.evaluate.values import MISSING, UNKNOWN, Dict, List, Set, Unknown, Value, core
from dagcheck.records import NamedTuple
from dagcheck.snapshot import values as frozen
from dagcheck.snapshot.dags import KeyRead, Reference
from dagcheck.snapshot.events import Event, Failure
from dagcheck.snapshot.sites import Span, is_certain
from dagcheck.templates.vocabulary import instead_of_member

FROM_CONTEXT = Unknown()
CONTEXT_TEXT = Unknown(kind="text")  # `ds` and its like, and what a template renders to
CONTEXT_TEXT.is_text_if_set = True
# Only callbacks get these, in every release, whether or not the context's type lists them.
OCCASIONAL_KEYS = frozenset(("exception", "reason", "try_number"))
_XCOM = ("xcom_pull", "xcom_push")


Habit = Literal[
    "inspects itself",  # it asks which task or DAG it is in, and so may act differently in each
    "writes keys",  # it may add to `params` or `templates_dict`
    "tests keys",  # it asks whether they have a key, and so may do without
    "pushes",
]


class Notes(NamedTuple):
    """What one function does that depends on which task runs it."""

    references: list[Reference]
    misses: list[Failure]  # keys that it reads from the context, and that nothing supplies
    key_reads: list[KeyRead]
    habits: set[Habit]  # which only decide how far the rest can be believed

    @staticmethod
    def empty() -> Notes:
        return Notes([], [], [], set())

    @property
    def may_be_wrong(self) -> bool:
        return bool(self.references or self.misses or self.key_reads)


class TaskCode:
    """The function that is being summarised. A machine's `record` is one of these at task time."""

    notes: Notes
    events: dict[Event, None]


def _notes(m: Machine) -> Notes:
    """A module that task code imports has no task of its own."""
    return m.record.notes if isinstance(m.record, TaskCode) else Notes.empty()


def named_ids(value: Value) -> list[str]:
    """The task ids that a value may be, or may list."""
    ids = []
    for option in options(value):
        items = option.data if type(option) in (List, Set) else option if type(option) is tuple else (option,)
        ids += [text for item in items for each in options(item) if type(text := core(each)) is str]
    return ids


def _sure_ids(value: Value) -> list[str]:
    """A known id beside one that is not known is a default, which this task may never use."""
    return [] if any(isinstance(option, Unknown) for option in options(value)) else named_ids(value)


class RunObject(Foreign):
    """The task instance, the DAG, its run or the task."""

    noun = "a run or a task instance"

    def __init__(self, key: str, is_strict: bool = False) -> None:
        self.key = key  # in the context
        self.is_strict = is_strict  # a context that holds it has no keys but the known ones

    def get(self, m: Machine, name: str, span: Span) -> Value:
        if name in _XCOM and self in (_STRICT, _LENIENT):
            return Native(partial(_use_xcom, name))
        if name == "xcom_pull" and self is not _TASK:
            return Native(pull)
        if state_of(m).library.index.has_dropped(self.key, name):
            return FROM_CONTEXT if may_be_for_another_release(m) else MISSING
        if name in ("get_task", "get_task_instance"):
            return Native(_look_up)
        if name in ("dag_id", "task_id", "has_task", "task_ids", "task_dict", "tasks", "task_group", "task"):
            _notes(m).habits.add("inspects itself")
        if self in (_STRICT, _LENIENT):
            check_method(m, "the task instance", name, _XCOM, span)
        return _DAG if name == "dag" else _RUN if name == "dag_run" else FROM_CONTEXT

    def instead_of(self, name: str) -> str:
        return f"Airflow 3 removed it: {instead_of_member(name)}"

    def is_a(self, kind: Value) -> bool | None:
        return None


class ContextMapping(Foreign):
    """`params` or `templates_dict`. Each task has keys of its own, so those that are read are judged later."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.noun = f"the dict `{name}`"

    def get(self, m: Machine, name: str, span: Span) -> Value:
        if name in ("update", "setdefault", "__setitem__"):
            self.set_item(m, span)
        return Native(_get_key) if name == "get" else FROM_CONTEXT if hasattr(dict, name) else MISSING

    def item(self, m: Machine, index: Value, span: Span) -> Value:
        if type(index) is str and is_certain(m.guard) and not m.catches(ancestry("KeyError")):
            _notes(m).key_reads.append(KeyRead(self.name, index, m.site(span)))
        m.risks += 1
        return UNKNOWN

    def set_item(self, m: Machine, span: Span) -> None:
        _notes(m).habits.add("writes keys")

    def searched(self, m: Machine, span: Span) -> None:
        _notes(m).habits.add("tests keys")

    def instead_of(self, name: str) -> str:
        return f'only a template can write it that way: write `{self.name}["{name}"]`'

    def is_a(self, kind: Value) -> bool | None:
        return None


def _get_key(m: Machine, call: Call) -> Value:
    if call.kwargs and call.is_checked:
        m.fail("TypeError", call.span, "a dict's `get()` takes no keywords", "write `get(key, default)`", subject="get")
    return UNKNOWN


def _use_xcom(method: str, m: Machine, call: Call) -> Value:
    signatures = state_of(m).library.index.signatures(f"{TASK_INSTANCE}.{method}")
    if call.is_checked and (problem := mismatch_of_all(signatures, call)) and not may_be_for_another_release(m):
        fail_to_bind(m, method, signatures[0], call, problem)
    if method == "xcom_pull":
        return pull(m, call)
    _notes(m).habits.add("pushes")
    return None


def pull(m: Machine, call: Call) -> Value:
    dag_id, is_earlier = core(call.get(1, "dag_id")), call.get(3, "include_prior_dates", False) is not False
    is_earlier |= "run_id" in call.kwargs
    other = dag_id if dag_id is None or type(dag_id) is str else frozen.UNKNOWN
    for task_id in _sure_ids(call.get(0, "task_ids")):
        _notes(m).references.append(Reference("xcom", task_id, m.site(call.span), other, is_earlier))
    return UNKNOWN


def _look_up(m: Machine, call: Call) -> Value:
    for task_id in () if m.handlers else _sure_ids(call.get(0, "task_id")):
        _notes(m).references.append(Reference("lookup", task_id, m.site(call.span)))
    return UNKNOWN


_STRICT, _LENIENT = RunObject("ti", is_strict=True), RunObject("ti")
_TASK, _DAG, _RUN = RunObject("task"), RunObject("dag"), RunObject("dag_run")
MAPPINGS = {name: ContextMapping(name) for name in ("params", "templates_dict")}
TYPED_ENTRIES = (CONTEXT_TEXT, *MAPPINGS.values())  # which no longer hold once a helper may have replaced them


def context_entries(keys: frozenset[str], is_strict: bool) -> dict[Value, Value]:
    instance = _STRICT if is_strict else _LENIENT
    objects = {"ti": instance, "task_instance": instance, "task": _TASK, "dag": _DAG, "dag_run": _RUN}
    return dict.fromkeys(sorted(keys), FROM_CONTEXT) | objects


def instance_in(value: Value) -> RunObject | None:
    """The task instance that makes a dict a context, or what is left of one after parameters took their keys."""
    if type(value) is not Dict or value.data.get("var", value.data.get("macros", MISSING)) is not FROM_CONTEXT:
        return None
    found = value.data.get("task_instance", value.data.get("ti"))
    return found if type(found) is RunObject else _LENIENT
