"""Source lines with their numbers, and carets under the spans in question."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from dagcheck.findings import Place
from dagcheck.report.terminal import Line, width

MAX_SPAN_LINES = 3  # of a longer span, only the first line is shown
MAX_LINE_LENGTH = 120
CONTEXT_BEFORE = 30  # what stays in front of the span when a line is cut
TAB = "    "


def frame(source: Sequence[str], spans: Sequence[tuple[Place, str]], style: str, gutter: int) -> Iterator[Line]:
    """Draw spans of one file, each with its label, in the order given."""
    previous = None
    for place, label in spans:
        is_short = place.end_line - place.line < MAX_SPAN_LINES
        last = min(place.end_line if is_short else place.line, len(source))
        for number in range(max(place.line, 1), last + 1):
            before, marked, after = _shorten(*_split(source[number - 1], number, place))
            shown = (number, before + marked + after)
            if shown != previous:
                yield [(f"{number:>{gutter}} | ", "blue"), (shown[1].rstrip(), "")]
            previous = shown
            carets = "^" * max(width(marked), 1) + ("" if is_short else "...")
            if label and number == last:
                carets += f" {label}"
            yield [(f"{'':>{gutter}} | ", "blue"), (" " * width(before), ""), (carets, style)]


def _split(text: str, number: int, place: Place) -> list[str]:
    """A line's text before, inside and after the span."""
    start = place.column - 1 if number == place.line else len(text) - len(text.lstrip())
    end = max(start, place.end_column - 1 if number == place.end_line else len(text.rstrip()))
    return [part.replace("\t", TAB) for part in (text[:start], text[start:end], text[end:])]


def _shorten(before: str, marked: str, after: str) -> tuple[str, str, str]:
    """Cut a long line down to the part around its span."""
    if len(before) + len(marked) > MAX_LINE_LENGTH and len(before) > CONTEXT_BEFORE:
        before = "..." + before[-CONTEXT_BEFORE:]
    room = MAX_LINE_LENGTH - len(before)
    if len(marked) + len(after) > room:
        marked = marked[:room]
        after = after[: room - len(marked)] + "..."
    return before, marked, after
