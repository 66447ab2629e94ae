"""Whether a text is a schedule, as croniter, which Airflow uses, judges it."""

from __future__ import annotations

import re
from functools import lru_cache

# Airflow turns each into its cron expression.
PRESETS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@quarterly": "0 0 1 */3 *",
    "@yearly": "0 0 1 1 *",
}
_RANGES = (range(60), range(24), range(1, 32), range(1, 13), range(8))
_DAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
_STEP, _SPAN = r"/[1-9][0-9]?", r"[0-9]{1,2}(-[0-9]{1,2})?"
_LONGEST = 1000  # characters; croniter is not asked about more


def is_plain_cron(text: str, ranges: tuple[range, ...] = _RANGES) -> bool:
    """Whether it is five fields of the forms that every release of croniter takes."""
    fields = text.split()
    fields[4:5] = [re.sub(rf"(?<!/)\b({'|'.join(_DAYS)})\b", _number_of_day, field.lower()) for field in fields[4:5]]
    return len(fields) == len(ranges) and all(
        re.fullmatch(rf"(\*|{_SPAN})({_STEP})?|{_SPAN}(,{_SPAN})+", field)
        and all(int(low) < int(high) for low, high in re.findall(r"(\d+)-(\d+)", field))
        and all(int(number) in allowed for number in re.findall(r"[0-9]+", field))
        for field, allowed in zip(fields, ranges, strict=True)
    )


def _number_of_day(name: re.Match[str]) -> str:
    return str(_DAYS.index(name[0]))


@lru_cache(maxsize=1024)
def is_surely_not_a_schedule(text: str) -> bool:
    if text in (*PRESETS, "@once", "@continuous") or len(text) > _LONGEST or is_plain_cron(text):
        return False
    from croniter import croniter  # it takes longer to import than most checks take

    fields = text.split()
    if len(fields) > 5:  # beside a field for seconds, older releases read a day or month of 0 as 1
        fields[2:4] = ["1" if field == "0" else field for field in fields[2:4]]
    return not croniter.is_valid(" ".join(fields))
