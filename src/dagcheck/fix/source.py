"""One file's text and its libcst tree. Edits are spliced into the text, so what they do not touch stays as it was."""

from __future__ import annotations

import io
import re
import tokenize
from collections.abc import Collection, Sequence
from functools import cached_property
from importlib.util import decode_source
from typing import Any, TypeVar

import libcst as cst
from libcst.metadata import MetadataWrapper, PositionProvider

from dagcheck.syntax.positions import Position

N = TypeVar("N", bound=cst.CSTNode)


class Source:
    """Offsets are into `text`, which has the file's own line endings. New text is given with `\\n`."""

    def __init__(self, content: bytes) -> None:
        self._encoding, _ = tokenize.detect_encoding(io.BytesIO(content).readline)
        self.text = content.decode(self._encoding)
        endings = list(re.finditer(r"\r\n?|\n", self.text))
        self._newline = endings[0][0] if endings else "\n"
        self._starts = [0, *(ending.end() for ending in endings), len(self.text), len(self.text)]
        self._content = content
        self._splices: list[tuple[int, int, str]] = []
        self._dropped: set[int] = set()  # line numbers

    @cached_property
    def tree(self) -> cst.Module:
        """A template file has none, and its edits need none."""
        return cst.parse_module(decode_source(self._content))

    @cached_property
    def _ranges(self) -> Any:
        return MetadataWrapper(self.tree, unsafe_skip_copy=True).resolve(PositionProvider)

    def all(self, kind: type[N]) -> list[N]:
        return [node for node in self._ranges if type(node) is kind]

    def position(self, node: cst.CSTNode) -> Position:
        start = self._ranges[node].start
        return start.line, start.column + 1

    def offset(self, position: Position) -> int:
        return self._starts[position[0] - 1] + position[1] - 1

    def start(self, node: cst.CSTNode) -> int:
        return self.offset(self.position(node))

    def end(self, node: cst.CSTNode) -> int:
        end = self._ranges[node].end
        return self.offset((end.line, end.column + 1))

    def lines_of(self, node: cst.CSTNode) -> range:
        return range(self._ranges[node].start.line, self._ranges[node].end.line + 1)

    def line(self, number: int) -> str:
        return self.text[self._starts[number - 1] : self._starts[number]].rstrip("\r\n")

    def code(self, node: cst.CSTNode) -> str:
        return re.sub(r"\r\n?", "\n", self.text[self.start(node) : self.end(node)])

    def before(self, node: cst.CSTNode) -> str:
        """The text in front of a node on its first line."""
        line, column = self.position(node)
        return self.line(line)[: column - 1]

    def after(self, node: cst.CSTNode) -> str:
        """The text behind a node on its last line."""
        return self.line(self._ranges[node].end.line)[self._ranges[node].end.column :]

    def separator(self, item: cst.CSTNode) -> str:
        """What goes between this item of a list and a new neighbour."""
        return ", " if self.before(item).strip() else f",\n{self.before(item)}"

    def replace(self, start: int, end: int, text: str = "") -> None:
        self._splices.append((start, end, text.replace("\n", self._newline)))

    def insert(self, offset: int, text: str) -> None:
        self.replace(offset, offset, text)

    def insert_lines(self, number: int, text: str) -> None:
        """Put whole lines in front of a line."""
        offset = self._starts[number - 1]
        self.insert(offset, text if self.text[offset - 1 : offset] in "\r\n" else f"\n{text}")

    def drop_lines(self, numbers: range) -> None:
        self._dropped.update(numbers)

    def drop_items(self, items: Sequence[Any], dropped: Collection[Any], is_bracketed: bool = True) -> None:
        """Take items out of a list with commas. Comments stay."""
        for index, item in enumerate(items):
            if item not in dropped:
                continue
            comma = item.comma if isinstance(item.comma, cst.Comma) else None
            start, end = self.start(item), self.end(item)
            rest = re.fullmatch(r"\s*,?\s*(#.*)?", self.after(item))
            later = [each for each in items[index + 1 :] if each not in dropped]
            earlier = [each for each in items[:index] if each not in dropped]
            if is_bracketed and rest and not rest[1] and not self.before(item).strip():
                self.drop_lines(self.lines_of(item))
            elif earlier and not later and "#" not in self.text[self.end(earlier[-1]) : start]:
                self.replace(self.end(earlier[-1]), end)
                continue
            else:
                self.replace(start, end)
            if comma:
                spaces = len(self.after(comma)) - len(self.after(comma).lstrip())
                self.replace(self.start(comma), self.end(comma) + spaces)

    def result(self) -> bytes:
        lines = self._dropped | self._spare_blank_lines()
        splices = [*self._splices, *((self._starts[number - 1], self._starts[number], "") for number in lines)]
        pieces: list[str] = []
        done = 0
        for start, end, text in sorted(splices, key=lambda splice: splice[:2]):
            pieces += self.text[done:start], text
            done = max(done, end)
        return "".join([*pieces, self.text[done:]]).encode(self._encoding)

    def _spare_blank_lines(self) -> set[int]:
        """Where dropped lines had blank ones on both sides, only the wider gap stays."""
        spare: set[int] = set()
        filled = {start for start, end, text in self._splices if start == end and text}
        last = len(self._starts) - 2

        def is_gone_or_blank(number: int) -> bool:
            return 1 <= number <= last and (number in self._dropped or not self.line(number).strip())

        for first in self._dropped:
            while is_gone_or_blank(first - 1):
                first -= 1
            gaps: list[list[int]] = [[]]
            number = first
            while is_gone_or_blank(number):
                if number in self._dropped:
                    gaps.append([])
                else:
                    gaps[-1].append(number)
                number += 1
            if filled.isdisjoint(self._starts[first - 1 : number - 1]):
                is_edge = first == 1 or number > last or self.line(first - 1).endswith(":")
                kept = [] if is_edge else max(gaps, key=len)
                spare.update(number for gap in gaps if gap is not kept for number in gap)
        return spare
