"""What `partial` and `expand` refuse."""

from __future__ import annotations

from collections.abc import Container

from dagcheck.airflow.objects.nodes import Output, TaskValue
from dagcheck.airflow.state import reject
from dagcheck.airflow.validation.faults import Given
from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.describing import describe
from dagcheck.evaluate.doubt import Doubt
from dagcheck.evaluate.library.builtin import can_be_called
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.uncertainty import options
from dagcheck.evaluate.values import Dict, Instance, Iterator, List, Set, Unknown, Value, is_view

_FOR_SCHEDULER = ("owner", "pool_slots", "priority_weight", "queue", "retries", "retry_delay", "trigger_rule")


def check_shape(m: Machine, method: str, call: Call) -> None:
    """Of a call to `partial`, `expand` or `expand_kwargs`, whatever it is called on."""
    if not call.is_checked:
        return
    if method == "expand_kwargs":
        if type(sets := call.get(0, "kwargs", ())) is Dict:
            help = "give it a list with a dict for each task, or use `expand(**...)`"
            reject(m, "TypeError", call.span, f"`expand_kwargs()` cannot map over {describe(sets)}", help, method)
    elif call.args:
        help = f"name the argument, as in `{method}(item=...)`"
        reject(m, "TypeError", call.span, f"`{method}()` takes its arguments only by name", help, method)
    elif method == "expand" and not (call.kwargs or call.is_open):
        reject(m, "TypeError", call.span, "`expand()` is given nothing to map over", "pass a list by name", method)


def check_mappable(given: Given) -> None:
    for name, value in given.arguments.values.items():
        if all(map(_is_unmappable, options(value))):
            message = f"Airflow cannot map `{name}` over {describe(options(value)[0])}"
            help = _how_to_map(options(value)[0])
            given.refuse(name, "ValueError", message, help, despite=Doubt.SLIGHT if value is None else Doubt.SOME)
        elif isinstance(value, Output) and value.key:
            message = f"Airflow cannot map `{name}` over one key of a task's result"
            given.refuse(name, "ValueError", message, f"add a task that returns just `{value.key}`, and map over that")


def check_not_for_scheduler(given: Given, redefined: Container[str]) -> None:
    for name in given.sure_names():
        if name in _FOR_SCHEDULER and name not in redefined:
            message = f"Airflow needs `{name}` before it maps a task, so it cannot map over it"
            given.refuse(name, "TypeError", message, "give one value, in `partial()`")


def _is_unmappable(value: Value) -> bool:
    is_text = isinstance(value, Unknown) and value.kind in ("text", "filled")
    is_plain = value is None or type(value) in (str, int, float, bool, Set, Iterator, TaskValue)
    return is_text or is_view(value) or is_plain or (can_be_called(value) is True and type(value) is not Instance)


def _how_to_map(value: Value) -> str:
    if type(value) is TaskValue:
        return "map over what it returns: add `.output`"
    if type(value) in (List, Set, Iterator):
        return "put it in `list(...)`"
    if can_be_called(value):
        return "call it: add `()`"
    return "give a list, a dict or a task's result, or move it to `partial()`"
