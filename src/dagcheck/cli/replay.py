"""Repeat what the last check printed, if it is run again in the same way and the disk gives the same answers."""

from __future__ import annotations

import io
import marshal
import os
import sys
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout, suppress
from typing import TextIO, cast

from dagcheck.cache import Cache
from dagcheck.project import disk

NAME = "outcome:"
Printed = list[tuple[str, str]]  # the name of a stream in `sys`, and text


class LastRun:
    """In the working directory."""

    def __init__(self, argv: list[str]) -> None:
        self._cache = Cache(cwd := os.getcwd(), is_on=True)
        self._key = ascii((argv, cwd, sorted(os.environ.items()), _screen(sys.stdout))).encode()

    def replay(self) -> int | None:
        """The exit status, or None if the check must be run."""
        if stored := self._cache.read(NAME, self._key):
            notes, printed, status = marshal.loads(stored)
            if disk.is_as_noted(notes):
                for name, text in printed:
                    print(text, end="", file=getattr(sys, name), flush=True)
                return cast("int", status)
        return None

    def record(self, check: Callable[[], tuple[int, bool]]) -> int:
        """`check` returns its exit status, and whether that rests only on the options and what `disk` remembers."""
        printed: Printed = []
        with redirect_stdout(_Tee("stdout", printed)), redirect_stderr(_Tee("stderr", printed)):
            status, is_repeatable = check()
        if is_repeatable and (notes := disk.notes()):
            self._cache.write(NAME, self._key, marshal.dumps((notes, printed, status)))
        return status


class _Tee(io.TextIOBase):
    def __init__(self, name: str, printed: Printed) -> None:
        self._stream: TextIO = getattr(sys, name)
        self._name, self._printed = name, printed

    def write(self, text: str) -> int:
        self._printed.append((self._name, text))
        return self._stream.write(text)

    def flush(self) -> None:
        self._stream.flush()

    def isatty(self) -> bool:
        return self._stream.isatty()

    def fileno(self) -> int:
        return self._stream.fileno()


def _screen(stream: TextIO) -> tuple[bool, int]:
    with suppress(OSError):
        return stream.isatty(), os.get_terminal_size(stream.fileno()).columns
    return stream.isatty(), 0
