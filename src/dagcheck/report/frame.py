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
    """Draw spans of one file, each with its label, in the order given. Only a span's first line is underlined."""
    previous = None
    for place, label in spans:
        if not 1 <= place.line <= len(source):
            continue
        is_short = place.end_line - place.line < MAX_SPAN_LINES
        before, marked, after = _shorten(*_split(source[place.line - 1], place))
        shown = (place.line, before + marked + after)
        if shown != previous:
            yield _numbered(*shown, gutter)
        previous = shown
        carets = "^" * max(width(marked), 1) + ("" if is_short else "...") + (f" {label}" if label else "")
        yield [*_numbered("", "", gutter), (" " * width(before), ""), (carets, style)]
        for number, text in enumerate(source[place.line : place.end_line] if is_short else (), place.line + 1):
            previous = (number, "".join(_shorten("", "", text.replace("\t", TAB))))
            yield _numbered(*previous, gutter)


def _numbered(number: int | str, text: str, gutter: int) -> Line:
    return [(f"{number:>{gutter}} | ", "blue"), (text.rstrip(), "")]


def _split(text: str, place: Place) -> list[str]:
    """The span's first line, as the text before, inside and after it."""
    start = place.column - 1
    end = max(start, place.end_column - 1 if place.end_line == place.line else len(text.rstrip()))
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
