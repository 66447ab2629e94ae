"""Lines of styled text, and how they reach a terminal or a pipe."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TextIO

from dagcheck.report.wording import printable

Segment = tuple[str, str]  # text, and its style in rich's words; "" is plain
Line = list[Segment]

LEVEL_STYLES = {"error": "bold red", "warning": "bold yellow", "note": "bold cyan"}
INDENT = ("   ", "")
SCREEN_ROWS = 80  # the most that a person is given to read unasked
USUAL_COLUMNS = 120


def draw(lines: Iterable[Line], out: TextIO) -> None:
    """Write the lines as they are: never wrapped, and never read as markup."""
    paint = _coloured if _takes_colour(out) else _plain
    out.write("".join("".join(paint(printable(text), style) for text, style in line) + "\n" for line in lines))


def screen_width(out: TextIO) -> int | None:
    """The columns of the screen at which someone waits for this output, or None if it goes to a file or a log."""
    # A CI service may give its jobs a terminal, and pre-commit may give its hooks none.
    if os.environ.get("CI") or not (out.isatty() or os.environ.get("PRE_COMMIT")):
        return None
    try:
        return os.get_terminal_size(out.fileno()).columns or USUAL_COLUMNS
    except OSError:
        return USUAL_COLUMNS


def rows(lines: Iterable[Line], columns: int) -> int:
    """How many rows the lines fill once the terminal has wrapped them."""
    return sum(max(1, -(-sum(width(text) for text, _ in line) // columns)) for line in lines)


def width(text: str) -> int:
    """How many terminal cells the text fills."""
    text = printable(text)
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def padded(text: str, cells: int) -> str:
    return text + " " * (cells - width(text))


def _takes_colour(out: TextIO) -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or (out.isatty() and os.environ.get("TERM") != "dumb")


def _plain(text: str, style: str) -> str:
    return text


def _coloured(text: str, style: str) -> str:
    # Only the style module: rich's console would double the time of a warm run.
    from rich.style import Style

    return Style.parse(style).render(text) if style else text
