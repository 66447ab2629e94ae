"""A quick look at what tasks do when they run, for Airflow 3's ban on the database and for credentials."""

from __future__ import annotations

from contextlib import suppress

from dagcheck.airflow.objects import host_of
from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.calls import call_value
from dagcheck.evaluate.exceptions import Raised
from dagcheck.evaluate.machine import MAX_STEPS, Exhausted, Machine, Record
from dagcheck.evaluate.values import Bound, Function, Module, Value
from dagcheck.model import Span


def run_task_code(m: Machine, path: str) -> None:
    """Enter each function once, with unknown arguments."""
    host = host_of(m)
    host.is_task_time = m.enters_once = True
    record = m.record = Record()
    record.module = Module(m.heap.now, "", path, None)
    m.importer.records.append(record)
    for function in list(host.task_code):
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
