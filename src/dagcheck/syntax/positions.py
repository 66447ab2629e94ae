"""From offsets in a module's text to places. Few nodes are ever asked where they are, so they keep only offsets."""

from __future__ import annotations

from bisect import bisect_right

from dagcheck.findings import Place
from dagcheck.records import NamedTuple

Position = tuple[int, int]  # line and column, from 1


class Layout(NamedTuple):
    """Where the lines and the scopes of one module begin."""

    path: str
    line_starts: list[int]
    scope_starts: list[int]
    scopes: list[str]  # the functions and classes around the text from each of `scope_starts` on

    def place(self, start: int, end: int) -> Place:
        path, starts, scope_starts, scopes = self
        line = bisect_right(starts, start)
        end_line = bisect_right(starts, end, line)
        scope = scopes[bisect_right(scope_starts, start) - 1]
        column, end_column = start - starts[line - 1] + 1, end - starts[end_line - 1] + 1
        return tuple.__new__(Place, (path, line, column, end_line, end_column, scope))  # twice as quick as Place()


def start_of(place: Place) -> Position:
    return place.line, place.column


def end_of(place: Place) -> Position:
    return place.end_line, place.end_column
