"""Matches origins against many patterns at once, one segment at a time.

An origin is a row of segments: names, `()` and `[]`. In a pattern, `*` stands for any part of one name, `{a,b}` for
either name, and `**` for any number of segments. Patterns form a tree that grows only where origins lead, so the
libraries that a project does not use cost nothing.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import Generic, TypeVar

from dagcheck.spelling import fits

Label = TypeVar("Label")

BRACKETS = ("()", "[]")


def split_last(origin: str) -> tuple[str, str]:
    """An origin without its last segment, and that segment."""
    if origin.endswith(BRACKETS):
        return origin[:-2], origin[-2:]
    parent, _, name = origin.rpartition(".")
    return parent, name


class Node(Generic[Label]):
    """What is left of the patterns that have matched so far, and the labels of those that end here."""

    def __init__(self, tails: list[tuple[str, Label]], repeats: bool = False) -> None:
        self.labels = [label for tail, label in tails if not tail]
        self._tails = tails
        self._repeats = repeats

    def after(self, segment: str) -> list[Node[Label]]:
        """The nodes that one more segment leads to."""
        exact, wild = self._branches
        nodes = [*exact.get(segment, ())]
        if wild and segment not in BRACKETS:
            nodes += [node for parts, node in wild if fits(segment, parts)]
        if self._repeats:
            nodes.append(self)
        # `**` may match nothing, so what follows it is tried at once.
        for skipped in exact.get("**", ()):
            nodes += skipped.after(segment)
        return nodes

    def spells_out(self, segment: str) -> bool:
        """Whether some pattern has just this name next, and not merely a `*` that fits it."""
        return segment in self._branches[0]

    @cached_property
    def _branches(self) -> tuple[dict[str, list[Node[Label]]], list[tuple[list[str], Node[Label]]]]:
        by_head: dict[str, list[tuple[str, Label]]] = {}
        for tail, label in self._tails:
            head, _, rest = tail.partition(".")
            by_head.setdefault(head, []).append((rest, label))
        exact: dict[str, list[Node[Label]]] = {}
        wild = []
        for head, tails in by_head.items():
            node = Node(tails, repeats=head == "**")
            for name in head.strip("{}").split(","):
                if "*" in name and name != "**":
                    wild.append((name.split("*"), node))
                else:
                    exact.setdefault(name, []).append(node)
        return exact, wild


def tree(patterns: Iterable[tuple[str, Label]]) -> Node[Label]:
    return Node([(pattern.replace("()", ".()").replace("[]", ".[]"), label) for pattern, label in patterns])
