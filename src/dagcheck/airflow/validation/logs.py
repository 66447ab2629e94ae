"""A logger that is called like `print`, which loses the message."""

from __future__ import annotations

import re

from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.uncertainty import options
from dagcheck.evaluate.values import Dict, Unknown
from dagcheck.snapshot.events import Failure

_LOGS = re.compile(
    r"(logging|logging\.getLogger\(\)|airflow\..*\(\)\.log)\.(debug|info|warning|error|exception|critical)"
)


def check_log_call(m: Machine, origin: str, call: Call) -> None:
    if len(call.args) < 2 or not call.is_checked or not _LOGS.fullmatch(origin):
        return
    message = call.args[0]
    parts = message.parts if type(message) is Unknown else (message,) if type(message) is str else ()
    is_mapping = len(call.args) == 2 and type(call.args[1]) is Dict  # a lone dict needs no field
    function = m.caller.function
    is_passed_on = type(message) is Unknown and bool(function and function.code.signature.star)  # with its fields
    has_field = any(type(each) is str and "%" in each for part in parts for each in options(part))
    if parts and not (has_field or is_mapping or is_passed_on):
        text = "the logger gets values, but its message has no `%s` for them, so what it says is lost"
        m.note(
            Failure("crash", "", text, "add a `%s` for each value, or use an f-string", m.site(call.span), "logging")
        )
