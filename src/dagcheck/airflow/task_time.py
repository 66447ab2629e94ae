"""A quick look at what tasks do when they run, for Airflow 3's ban on the database and for credentials."""

from __future__ import annotations

from contextlib import suppress

from dagcheck.airflow.state import state_of
from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.calls import call_value, enter
from dagcheck.evaluate.exceptions import Raised
from dagcheck.evaluate.machine import MAX_STEPS, Doubt, Exhausted, Machine
from dagcheck.evaluate.modules import Record
from dagcheck.evaluate.values import UNKNOWN, Bound, Function, Module, Scope, Value
from dagcheck.snapshot.sites import Span


def run_task_code(m: Machine, path: str) -> None:
    """Enter each function once, with unknown arguments."""
    state = state_of(m)
    state.is_task_time, m.run_function, m.doubt = True, _once, Doubt.NEVER
    record = m.record = Record()
    record.module = Module(m.heap.now, "", path, None)
    m.modules.records.append(record)
    for function in list(state.task_code):
        m.steps = MAX_STEPS // 20
        if span := _span_of(function):
            with suppress(Raised, Exhausted, RecursionError):
                call_value(m, function, Call(span, [], is_open=True))


def _span_of(function: Value) -> Span | None:
    while type(function) is not Function:
        function = function.function if type(function) is Bound else getattr(function, "wrapped", None)
        if function is None:
            return None
    return function.code.span


def _once(m: Machine, scope: Scope, span: Span) -> Value:
    return UNKNOWN if scope.function and scope.function.code.span in m.record.entered else enter(m, scope, span)
