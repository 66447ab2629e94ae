"""The forms of cron that are passed without asking croniter."""

import random

import pytest
from croniter import croniter

from dagcheck.api.cron import is_plain_cron

PIECES = ["*", "0", "1", "00", "5", "7", "8", "12", "23", "31", "59", "60", "SUN", "mon", "Fri", "SAT", "JAN"]


@pytest.mark.parametrize("text", ["0 6 * * SUN", "0 8 * * Mon-Fri", "30,00 7,13 * * TUE,WED", "0/15 4-19/2 * * *"])
def test_common_forms_are_plain(text):
    assert is_plain_cron(text)


def test_croniter_takes_whatever_is_plain():
    chance, plain = random.Random(1), 0
    for _ in range(20_000):
        fields, pieces = ["*"] * 5, chance.choices(PIECES, k=chance.randint(1, 3))
        fields[chance.randrange(5)] = "".join(piece + chance.choice("-,/") for piece in pieces)[:-1]
        if is_plain_cron(text := " ".join(fields)):
            plain += 1
            assert croniter.is_valid(text), text
    assert plain > 1000
