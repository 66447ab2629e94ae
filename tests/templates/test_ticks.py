"""The plain forms of cron, against the library that Airflow uses."""

import random
from datetime import datetime, timedelta

import pytest
from croniter import croniter

from dagcheck.rules._ticks import meet, ticks

FIELDS = [
    ["0", "30", "*/20", "5,35", "10-12"],
    ["2", "5", "*/6", "1-9/4", "0,23"],
    ["*", "*", "1", "31", "1-7", "*/10"],
    ["*", "*", "*", "2", "JAN-mar", "*/3"],
    ["*", "*", "0", "7", "mon-fri", "1,6", "*/2"],
]
START, END = datetime(2030, 1, 1), datetime(2030, 4, 10)


def by_croniter(schedule):
    cron = croniter(schedule, START - timedelta(seconds=1))
    while (tick := cron.get_next(datetime)) < END:
        yield tick


def by_dagcheck(schedule):
    own = ticks(schedule)
    days = (START + timedelta(days) for days in range((END - START).days))
    return [day + timedelta(minutes=time) for day in days if own.is_on(day.toordinal()) for time in sorted(own.times)]


@pytest.mark.parametrize("seed", range(40))
def test_the_ticks_are_those_of_croniter(seed):
    chance = random.Random(seed)
    schedule = " ".join(map(chance.choice, FIELDS)).replace("31 2 ", "28 2 ")
    assert by_dagcheck(schedule) == list(by_croniter(schedule)), schedule


@pytest.mark.parametrize("schedule", ["0 0 L * *", "0 0 * * 5#2", "0 22-2 * * *", "5/15 * * * *", "0 0 * * * 30", ""])
def test_other_forms_are_not_read(schedule):
    assert ticks(schedule) is None


@pytest.mark.parametrize(
    ("later", "earlier", "delta", "is_met"),
    [
        ("0 1 * * 1", "0 23 * * 0", timedelta(hours=2), True),
        ("0 1 * * 1", "0 23 * * 1", timedelta(hours=2), False),
        ("@monthly", "0 0 29 2 *", timedelta(days=1), True),
        ("@daily", "@daily", timedelta(seconds=30), False),
        ("@daily", "0 3 * * *", timedelta(hours=-3), True),
    ],
)
def test_meeting(later, earlier, delta, is_met):
    assert meet(ticks(later), ticks(earlier), delta) == is_met
