"""An open file, which may be broken in the middle of an edit."""

from __future__ import annotations

import ast
import io
import re
import tokenize
import warnings
from functools import cached_property
from pathlib import Path

from dagcheck.syntax.form import Problem
from dagcheck.syntax.parse import parse
from dagcheck.syntax.stack import on_deep_stack

BYTE_ORDER_MARK = "\ufeff"


class Buffer:
    """One version of an open file."""

    def __init__(self, uri: str, path: Path, text: str, version: int, last_good: bytes | None = None) -> None:
        self.uri, self.path, self.text, self.version = uri, path, text, version
        content = _as_saved(text)
        self.problem = on_deep_stack(lambda: _problem(path.name, content))
        # What the analysis is given. Until some version has parsed, the file on disk stands in, if there is one.
        self.last_good = last_good if self.problem and (last_good is not None or path.exists()) else content

    def edited(self, text: str, version: int) -> Buffer:
        return Buffer(self.uri, self.path, text, version, self.last_good)

    @cached_property
    def lines(self) -> list[str]:
        # Not `splitlines`, which also breaks at a form feed, as neither Python nor the protocol does.
        return re.split(r"\r\n?|\n", self.text)


def _as_saved(text: str) -> bytes:
    """The bytes of the text, in the encoding that its coding line names."""
    content = text.removeprefix(BYTE_ORDER_MARK).encode(errors="replace")
    try:
        encoding, _ = tokenize.detect_encoding(io.BytesIO(content).readline)
        return content.decode().encode(encoding, errors="replace")
    except (SyntaxError, LookupError):  # a bad coding line, which parsing will report
        return content


def _problem(name: str, content: bytes) -> Problem | None:
    # Python's own parser is much quicker than ours, but may be too old for the file's syntax.
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            ast.parse(content)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return parse(name, content).problem
    return None
