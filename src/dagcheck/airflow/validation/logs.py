"""A logger that is called like `print`, which loses the message."""

from __future__ import annotations

import re

from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.machine import Machine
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
    if parts and not any(type(part) is str and "%" in part for part in parts) and not is_mapping:
        text = "the logger gets values, but its message has no `%s` for them, so what it says is lost"
        m.note(
            Failure("crash", "", text, "add a `%s` for each value, or use an f-string", m.site(call.span), "logging")
        )
