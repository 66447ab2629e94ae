"""Positions without libcst's PositionProvider, which costs three times the parse.

The lowering meets names, literals and brackets in source order, so a cursor can step over the same tokens in the text.
"""

from __future__ import annotations

import keyword
import re
from collections.abc import Callable
from itertools import accumulate
from typing import cast

from dagcheck.syntax.positions import Layout

_KEYWORDS = "|".join(word for word in keyword.kwlist if word.islower())
# Everything that lies between two such tokens: space, operators, comments and keywords. It may be empty.
_GAP = re.compile(rf"(?:[\s\\.,:;=+\-*/%&|^~<>!@]+|#.*|(?:{_KEYWORDS})\b)*")
_skip_gap = cast(Callable[[str, int], re.Match[str]], _GAP.match)
_STRING_OR_SPACE = re.compile(r"""("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|(?:\s|\\\n|#.*)+""")
MAX_QUOTED = 1_000  # characters


class Cursor:
    def __init__(self, path: str, source: str) -> None:
        self.source = source
        self.at = 0  # the end of the last token passed
        line_starts = [0, *accumulate([len(line) + 1 for line in source.split("\n")[:-1]])]
        self.layout = Layout(path, line_starts, [0], [""])

    def peek(self) -> int:
        """Where the next token starts."""
        return _skip_gap(self.source, self.at).end()

    def step(self, length: int = 1) -> int:
        """Pass the next token, which is a bracket unless a length is given, and say where it started."""
        start = _skip_gap(self.source, self.at).end()
        self.at = start + length
        return start

    def step_past(self, text: str) -> int:
        """Pass text that starts where the gap pattern cannot tell, as inside an f-string."""
        found = self.source.find(text, self.at)
        if found < 0:
            return self.at
        self.at = found + len(text)
        return found

    def step_keyword(self, word: str) -> int:
        """Pass something that the gap pattern would skip."""
        start = self.at + self._without_comments(self.at, self.peek()).find(word)
        self.at = start + len(word)
        return start

    def prefix(self, word: str, gap_start: int, operand_start: int) -> int:
        """Where the operator starts that stands right before an operand."""
        return gap_start + max(self._without_comments(gap_start, operand_start).rfind(word), 0)

    def _without_comments(self, start: int, end: int) -> str:
        gap = self.source[start:end]
        return re.sub("#.*", lambda comment: " " * len(comment[0]), gap) if "#" in gap else gap

    def quote(self, start: int, end: int) -> str:
        """A piece of code on one line."""
        text = self.source[start : min(end, start + MAX_QUOTED)]
        if "\n" in text or "  " in text or "\t" in text:
            text = _STRING_OR_SPACE.sub(lambda found: found[1] or " ", text)
        return text if end - start <= MAX_QUOTED else f"{text}... ({end - start} characters)"

    @property
    def scope(self) -> str:
        return self.layout.scopes[-1]

    def set_scope(self, scope: str) -> None:
        """Name the functions and classes around the text from here on."""
        self.layout.scope_starts.append(self.at)
        self.layout.scopes.append(scope)
