"""The shapes that a report for people is made of, and how it words numbers."""

from __future__ import annotations

from collections.abc import Sequence

from dagcheck.records import NamedTuple


class Cell(NamedTuple):
    text: str
    style: str = ""  # in rich's words
    is_code: bool = False


class Row(NamedTuple):
    cells: Sequence[Cell]
    notes: Sequence[Cell] = ()  # each on a line below the cells


class Section(NamedTuple):
    title: str
    headings: Sequence[str] = ()  # one that starts with ">" is set to the right
    rows: Sequence[Row] = ()
    paragraphs: Sequence[Cell] = ()  # after the table


def duration(seconds: float) -> str:
    if seconds < 0.0005:
        return "<1 ms"
    if seconds < 0.9995:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 120:
        return f"{seconds:.2f} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.{int(seconds < 600)}f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def bar(seconds: float, longest: float, cells: int = 16) -> str:
    whole, eighths = divmod(max(round(8 * cells * seconds / longest), 1) if longest and seconds else 0, 8)
    return "█" * whole + " ▏▎▍▌▋▊▉"[eighths].strip()


def listed(names: Sequence[str], limit: int = 8) -> str:
    return ", ".join(names[:limit]) + (f" and {len(names) - limit} more" if len(names) > limit else "")
