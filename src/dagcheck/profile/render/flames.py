"""A file's tree of calls as the weighted stacks that flame graph viewers read."""

from __future__ import annotations

from collections.abc import Iterator

from dagcheck.profile.worker.protocol import Call
from dagcheck.records import NamedTuple


class Weighted(NamedTuple):
    stack: tuple[Call, ...]  # outermost first
    seconds: float


def stacks(call: Call, callers: tuple[Call, ...] = ()) -> Iterator[Weighted]:
    """In an order that puts the widest box first at each level."""
    for inner in call["calls"]:
        yield from stacks(inner, (*callers, call))
    if (own := call["seconds"] - sum(inner["seconds"] for inner in call["calls"])) > 1e-9:
        yield Weighted((*callers, call), own)
