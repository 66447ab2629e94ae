"""One edit may change an argument of many tasks. This gathers those changes again, and words each edit once."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import takewhile

from dagcheck.graph.compare import ArgumentChange
from dagcheck.graph.differences import Step, at
from dagcheck.graph.model import Graph
from dagcheck.graph.notation import spell
from dagcheck.graph.render.phrases import Use, clipped
from dagcheck.records import NamedTuple
from dagcheck.snapshot.values import External, OneOf, Seq, Text, Val

CONTEXT = 30  # characters on each side of what changed
MAX_CHANGED = 100


class Edit(NamedTuple):
    label: str  # 'env["REGION"]'
    before: str  # one of the two is empty if a list only gains or loses items, and the other has those
    after: str
    uses: list[Use]


class _Cut(NamedTuple):
    """Two texts, as `start + old + end` and `start + new + end`."""

    start: str
    old: str
    new: str
    end: str


class _Gathered(NamedTuple):
    labels: set[str]
    cuts: set[_Cut]
    uses: dict[tuple[int, str | None], Use]


def edits(changes: Iterable[tuple[Graph, ArgumentChange]], in_full: bool) -> list[Edit]:
    """Values that differ from task to task count as one edit if the same part of them changed, wherever in a list."""
    gathered: dict[tuple[str, bool, str, str], _Gathered] = {}
    for graph, change in changes:
        for path in change.paths:
            before, after = at(change.before, path), at(change.after, path)
            is_whole = in_full or change.name == "schedule"
            cut = _Cut("", spell(before), spell(after), "") if is_whole else _smallest_cut(before, after)
            label = _label(change.name, path)
            key = label if in_full else re.sub(r"\[\d+\]", "[…]", label), change.task is None, cut.old, cut.new
            same = gathered.setdefault(key, _Gathered(set(), set(), {}))
            same.labels.add(label)
            same.cuts.add(cut)
            same.uses[id(graph), change.task] = Use(graph, change.task)
    found = [
        Edit(min(labels) if len(labels) == 1 else key[0], *_worded(list(cuts), in_full), list(uses.values()))
        for key, (labels, cuts, uses) in gathered.items()
    ]
    return sorted(found, key=lambda edit: -len(edit.uses))


def _smallest_cut(before: Val, after: Val) -> _Cut:
    if isinstance(before, Seq) and isinstance(after, Seq) and len(before.items) != len(after.items):
        old, new = list(map(spell, before.items)), list(map(spell, after.items))
        if extra := _beyond(old, new) or _beyond(new, old):
            return _Cut("", "", ", ".join(extra), "") if len(new) > len(old) else _Cut("", ", ".join(extra), "", "")
    if all(isinstance(each, (str, Text, Seq, External, OneOf)) for each in (before, after)):
        return _cut(spell(before), spell(after))
    return _Cut("", spell(before), spell(after), "")


def _beyond(short: Sequence[str], long: Sequence[str]) -> list[str]:
    """The items to leave out of one list to get the other, or none if that cannot be done."""
    wanted, extra = list(reversed(short)), []
    for item in long:
        if wanted and wanted[-1] == item:
            wanted.pop()
        else:
            extra.append(item)
    return [] if wanted else extra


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
