"""Whether two cron schedules ever give logical dates that lie a certain time apart.

This reads only the plain forms of cron, which spares each run the import of a library. Any other form is not judged.
"""

from __future__ import annotations

import re
from datetime import date, timedelta
from functools import cache

from dagcheck.api.cron import PRESETS
from dagcheck.records import NamedTuple

DAY = 24 * 60
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
_NUMBERS = {name: str(number) for number, name in (*enumerate(_MONTHS, 1), *enumerate(_WEEKDAYS))}
_RANGES = (0, 59), (0, 23), (1, 31), (1, 12), (0, 7)
_CYCLE = range(date(2029, 1, 1).toordinal(), date(2057, 1, 1).toordinal())  # the calendar repeats after 28 years


class Ticks(NamedTuple):
    times: frozenset[int]  # in minutes after midnight
    days: frozenset[int] | None  # of the month; None for `*`
    months: frozenset[int]
    weekdays: frozenset[int] | None  # Sunday is 0

    def is_on(self, ordinal: int) -> bool:
        day = date.fromordinal(ordinal)
        tests = [number in days for number, days in ((day.day, self.days), (ordinal % 7, self.weekdays)) if days]
        return day.month in self.months and (not tests or any(tests))  # cron takes either, if both are given

    def since(self, other: Ticks) -> int | None:
        """The minutes from the other's last tick to each of these, if that is always the same."""
        gaps = {min((time - earlier) % DAY for earlier in other.times) for time in self.times}
        return gaps.pop() if len(gaps) == 1 else None


@cache
def ticks(schedule: str) -> Ticks | None:
    fields = re.sub("[a-z]+", lambda name: _NUMBERS.get(name[0], "?"), PRESETS.get(schedule, schedule).lower()).split()
    numbers = [_numbers(field, *bounds) for field, bounds in zip(fields, _RANGES, strict=False)]
    if len(fields) != 5 or not all(numbers):
        return None
    minutes, hours, days, months, weekdays = numbers
    return Ticks(
        frozenset(hour * 60 + minute for hour in hours for minute in minutes),
        None if fields[2] == "*" else days,
        months,
        None if fields[4] == "*" else frozenset(day % 7 for day in weekdays),
    )


def _numbers(field: str, least: int, most: int) -> frozenset[int]:
    """Empty if the form is not a plain one."""
    found: set[int] = set()
    for part in field.split(","):
        match = re.fullmatch(r"(\d\d?)|(?:\*|(\d\d?)-(\d\d?))(?:/([1-9]\d?))?", part)
        if not match:
            return frozenset()
        first, last = int(match[1] or match[2] or least), int(match[1] or match[3] or most)
        if not least <= first <= last <= most or (match[2] and first == last):
            return frozenset()
        found.update(range(first, last + 1, int(match[4] or 1)))
    return frozenset(found)


@cache
def meet(later: Ticks, earlier: Ticks, delta: timedelta) -> bool:
    """Whether some tick of one, less the delta, is a tick of the other."""
    minutes, rest = divmod(delta, timedelta(minutes=1))
    shifts = {(time - minutes) // DAY for time in later.times if (time - minutes) % DAY in earlier.times}
    return not rest and any(later.is_on(day) and earlier.is_on(day + shift) for shift in shifts for day in _CYCLE)
