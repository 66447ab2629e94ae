"""What more than one rule records for its fix."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dagcheck.findings import Place
from dagcheck.records import NamedTuple

if TYPE_CHECKING:
    from dagcheck.snapshot.files import Snapshot


class Sink(NamedTuple):
    """A templated argument that a Variable's value reaches."""

    call: Place
    argument: str
    text: str  # as in `Use.text`
    extensions: tuple[str, ...]  # of the files that the operator loads as templates
    is_taskflow: bool
    is_native: bool  # a template gives any object, and not only text
    is_inspected: bool  # the operator's constructor does more with the argument than store it


class LookupEvidence(NamedTuple):
    entered: tuple[tuple[int, int], ...]
    sinks: frozenset[Sink | None]  # None for any other use
    formats: frozenset[Place | None]  # the calls of `str.format` that are known to put it into a field
    has_plain_key: bool
    is_worked_on: bool  # by a method or a function, which does not count among the other uses


def entered_in(path: str, snapshot: Snapshot) -> tuple[tuple[int, int], ...]:
    """Where the names are of one file's functions that run at parse time."""
    return tuple(sorted((span.line, span.column) for span in snapshot.entered if span.path == path))
