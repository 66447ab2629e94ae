"""One edit may change an argument of many tasks. This gathers those changes again, and words each edit once."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from dagcheck.graph.compare import ArgumentChange
from dagcheck.graph.differences import Step, at
from dagcheck.graph.model import Graph
from dagcheck.graph.notation import spell
from dagcheck.graph.render.phrases import clipped
from dagcheck.snapshot.values import Seq, Text, Val

CONTEXT = 32  # characters on each side of what changed
MAX_CHANGED = 100


class Use(NamedTuple):
    graph: Graph
    task: str | None


class Edit(NamedTuple):
    label: str  # 'env["REGION"]'
    before: str
    after: str
    uses: list[Use]


class _Cut(NamedTuple):
    """Two texts, as `start + old + end` and `start + new + end`."""

    start: str
    old: str
    new: str
    end: str


def edits(changes: Iterable[tuple[Graph, ArgumentChange]], in_full: bool) -> list[Edit]:
    """Values that differ from task to task, such as commands, count as one edit if the same part of them changed."""
    gathered: dict[tuple[str, bool, str, str], tuple[set[_Cut], list[Use]]] = {}
    for graph, change in changes:
        for path in change.paths:
            before, after = at(change.before, path), at(change.after, path)
            is_divisible = not in_full and change.name != "schedule" and _is_divisible(before) and _is_divisible(after)
            cut = _cut(spell(before), spell(after)) if is_divisible else _Cut("", spell(before), spell(after), "")
            cuts, uses = gathered.setdefault(
                (_label(change.name, path), change.task is None, cut.old, cut.new), (set(), [])
            )
            cuts.add(cut)
            uses.append(Use(graph, change.task))
    found = [Edit(key[0], *_worded(list(cuts), in_full), uses) for key, (cuts, uses) in gathered.items()]
    return sorted(found, key=lambda edit: -len(edit.uses))


def _is_divisible(value: Val) -> bool:
    return isinstance(value, (str, Text, Seq))


def _label(name: str, path: Sequence[Step]) -> str:
    return name + "".join(f".{key!s}" if is_attribute else f"[{spell(key)}]" for key, is_attribute in path)


@cache
def _cut(before: str, after: str) -> _Cut:
    """At the ends of words."""
    old, new = (re.findall(r"(?s)\\.|[^\W_]+(?:\.\d+)*|.", text) for text in (before, after))
    start = _shared([old, new])
    end = _shared([old[start:][::-1], new[start:][::-1]])
    pieces = old[:start], old[start : len(old) - end], new[start : len(new) - end], old[len(old) - end :]
    return _Cut(*map("".join, pieces))


def _worded(cuts: list[_Cut], in_full: bool) -> tuple[str, str]:
    """With as much of the text around the change as all the values share."""
    start = cuts[0].start[::-1][: _shared([cut.start[::-1][:CONTEXT] for cut in cuts])][::-1]
    end = cuts[0].end[: _shared([cut.end[:CONTEXT] for cut in cuts])]
    start = start if all(cut.start == start for cut in cuts) else f"…{start}"
    end = end if all(cut.end == end for cut in cuts) else f"{end}…"
    old, new = (text if in_full else clipped(text, MAX_CHANGED) for text in (cuts[0].old, cuts[0].new))
    return start + old + end, start + new + end


def _shared(sequences: Sequence[Sequence[str]]) -> int:
    """The length of the start that they have in common."""
    return sum(1 for _ in takewhile(lambda items: len(set(items)) == 1, zip(*sequences, strict=False)))
