"""Messages about the run itself. They go to standard error, so that standard output holds only the report."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dagcheck.analysis.folders import Progress

PATIENCE = 1.0  # seconds before a run shows its progress


def tell(message: str) -> None:
    """On one line, since a CI service takes a line that starts in a certain way for a command."""
    from dagcheck.report.wording import printable

    print(f"dagcheck: {printable(message)}", file=sys.stderr)


def complain(message: str) -> None:
    tell(f"error: {message}")


@contextmanager
def progress_line() -> Iterator[Progress]:
    """Yields a function that shows how far a long run is, if standard error is a terminal. It leaves no trace."""
    start, width, stream = time.monotonic(), 0, sys.stderr

    def show(stage: str, done: int, total: int) -> None:
        nonlocal width
        if time.monotonic() - start >= PATIENCE and stream and stream.isatty():
            text = "" if done == total else f"dagcheck: {stage} {done:,} of {total:,} files"
            print(f"\r{text:{width}}\r", end="", file=stream, flush=True)
            width = len(text)

    try:
        yield show
    finally:
        if width:
            show("", 0, 0)
