"""Our NamedTuple makes the same classes as the standard one."""

from __future__ import annotations

import pickle
import typing

import pytest

from dagcheck import records
from dagcheck.findings import Place


def declared(base):
    class Point(base):
        """On a map."""

        x: int
        y: int = 2
        UNIT = "m"

        @property
        def total(self):
            return self.x + self.y

        def __bool__(self):
            return False

    return Point


@pytest.mark.parametrize(
    "question",
    [
        lambda kind: (kind.__bases__, kind.__module__, kind.__doc__, kind.__match_args__, kind._field_defaults),
        lambda kind: (repr(kind(1)), kind(1).total, kind(y=3, x=1)._replace(x=0), kind.UNIT, bool(kind(1))),
        lambda kind: hasattr(kind(1), "__dict__"),
    ],
)
def test_as_the_standard_one(question):
    assert question(declared(records.NamedTuple)) == question(declared(typing.NamedTuple))


def test_pickling():
    assert type(pickle.loads(pickle.dumps(Place("a.py", 1, 1, 1, 1)))) is Place
