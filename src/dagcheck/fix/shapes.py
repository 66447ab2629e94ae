"""Where a followed value lies inside the containers that hold it."""

from __future__ import annotations

from typing import Literal

from dagcheck.fix.sources import NotProved
from dagcheck.records import NamedTuple
from dagcheck.syntax import nodes
from dagcheck.syntax.nodes import Node

MAX_DEPTH = 12


class Level(NamedTuple):
    """One container. The key is None where it is not known; only a tuple keeps its items in place."""

    kind: Literal["sequence", "dict", "either"]
    key: str | int | None = None


ITEM = Level("sequence")


class Shape(NamedTuple):
    levels: tuple[Level, ...] = ()  # outermost first
    is_text: bool = True  # or else it may be any JSON value, of which a template makes text
    is_embedded: bool = False  # it is part of a longer text

    def inside(self, level: Level) -> Shape:
        if len(self.levels) == MAX_DEPTH:
            raise NotProved
        return self._replace(levels=(level, *self.levels))

    @property
    def outer(self) -> Level:
        """The container at hand. Code that takes the value itself for one works on it."""
        if not self.levels:
            raise NotProved
        return self.levels[0]

    @property
    def inner(self) -> Shape:
        return self._replace(levels=self.levels[1:] if self.outer else ())

    @property
    def shifted(self) -> Shape:
        """After the items of a sequence may have moved."""
        return self.inner.inside(ITEM) if self.outer.kind == "sequence" else self

    def at(self, key: str | int | None) -> Shape | None:
        """Of what a key or an index takes out, if that may hold the value."""
        own = self.outer.key
        return self.inner if own is None or key is None or own == key else None

    @property
    def items(self) -> Shape | None:
        """Of what iterating gives, if that may hold the value."""
        return None if self.outer.kind == "dict" else self.inner


EMBEDDED = Shape(is_embedded=True)


def key_of(node: Node | None) -> str | int | None:
    """A literal key or index. A negative index is no literal."""
    return node.value if type(node) is nodes.Constant and isinstance(node.value, (str, int)) else None
