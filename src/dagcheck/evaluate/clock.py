"""What the clock gives is not known, but its type is."""

from __future__ import annotations

import re
from datetime import date, datetime

from dagcheck.evaluate.values import Outside, Value

_READING = re.compile(
    r"(?:(?P<day>datetime\.date\.today)|datetime\.datetime\.(?:now|utcnow|today)|pendulum\.(?:now|today|yesterday))"
    r"(?P<called>\(\)(?:\.(?:replace|add|subtract|start_of)\(\))*(?P<cut>\.date\(\))?"
    r"(?P<written>\.(?:strftime|isoformat|to_\w+_string)\(\))?)?"
)


def sample_of(value: Value) -> object:
    """A value of the same type, if this comes from the clock. For `datetime.now` itself, a function."""
    if type(value) is not Outside:
        return getattr(value, "sample", None)
    if value.is_guess or not (reading := _READING.fullmatch(value.origin)):
        return None
    if not reading["called"]:
        return datetime.now
    return "" if reading["written"] else date(2000, 1, 1) if reading["day"] or reading["cut"] else datetime(2000, 1, 1)
