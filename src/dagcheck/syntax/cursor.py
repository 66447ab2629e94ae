"""Positions without libcst's PositionProvider, which costs three times the parse.

The lowering meets names, literals and brackets in source order, so a cursor can step over the same tokens in the text.
"""

from __future__ import annotations

import keyword
import re
from bisect import bisect_right

from dagcheck.model import Span

_KEYWORDS = "|".join(word for word in keyword.kwlist if word.islower())
# Everything that lies between two such tokens: space, operators, comments and keywords.
_skip_gap = re.compile(rf"(?:[\s\\.,:;=+\-*/%&|^~<>!@]+|#.*|(?:{_KEYWORDS})\b)*").match


class Cursor:
    def __init__(self, path: str, source: str) -> None:
        self.path = path
        self.source = source
        self.at = 0
        self.scope = ""
        self._line_starts = [0, *(newline.end() for newline in re.finditer("\n", source))]

    def peek(self) -> int:
        """Where the next token starts."""
        self.at = _skip_gap(self.source, self.at).end()  # type: ignore[union-attr]
        return self.at

    def step(self, length: int = 1) -> None:
        """Pass the next token, which is a bracket unless a length is given."""
        self.at = _skip_gap(self.source, self.at).end() + length  # type: ignore[union-attr]

    def step_past(self, text: str) -> None:
        """Pass text that starts where the gap pattern cannot tell, as inside an f-string."""
        found = self.source.find(text, self.at)
        if found >= 0:
            self.at = found + len(text)

    def start_of(self, word: str) -> int:
        """Where the keyword or operator that opens the next construct starts."""
        gap_start = self.at
        gap = self.source[gap_start : self.peek()]
        if "#" in gap:
            gap = re.sub("#.*", lambda comment: " " * len(comment[0]), gap)
        return gap_start + gap.rfind(word) if word in gap else self.at

    def span(self, start: int) -> Span:
        """From `start` to the end of the last token passed."""
        starts, end = self._line_starts, self.at
        line, end_line = bisect_right(starts, start), bisect_right(starts, end)
        return self.path, line, start - starts[line - 1] + 1, end_line, end - starts[end_line - 1] + 1, self.scope
