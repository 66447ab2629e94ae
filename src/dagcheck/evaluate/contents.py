"""Looking inside a value, to any depth."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice

from dagcheck.evaluate.values import (
    CONSTANT_TYPES,
    Dict,
    Either,
    Entries,
    Instance,
    Items,
    Iterator,
    List,
    Marks,
    Seen,
    Set,
    Unknown,
    Value,
    core,
)

MAX_MARKS = 32
LARGE = 32  # items, from which a container remembers how far it was searched
_HOLDERS = frozenset((List, Iterator, Dict, Set, Either, tuple))


def leaves(values: Iterable[Value], through_instances: bool = False) -> list[Value]:
    """The values that are not constants, with containers opened to any depth."""
    found, seen, pending = [], set(), [values]
    while pending:
        for value in pending.pop():
            kind = type(value)
            if kind in CONSTANT_TYPES:
                continue
            if kind not in _HOLDERS and not (through_instances and kind is Instance):
                found.append(value)
            elif id(value) not in seen:
                seen.add(id(value))
                pending.append((value.core, *value.data.values()) if kind is Instance else _inside(value))
    return found


def _inside(holder: Value) -> Iterable[Value]:
    kind = type(holder)
    if kind is tuple or kind is Either:
        return holder if kind is tuple else holder.options  # type: ignore[no-any-return]
    if kind is Iterator:
        return holder.source if type(holder.source) is Items else ()
    return holder.data.values() if kind is Dict else holder.data  # type: ignore[no-any-return]


def marks_of(*values: Value) -> Marks:
    """The sources that these values derive from. A library's own name is not passed on to what it computes."""
    return _search(values, set(), is_handed_over=False)


def escape(values: Iterable[Value]) -> Marks:
    """Tell the library objects among these that they were handed to code that cannot be followed. Gives the marks."""
    return _search(values, set(), is_handed_over=True)


def _search(values: Iterable[Value], seen: set[int], is_handed_over: bool) -> Marks:
    marks: Marks = ()
    for value in values:
        kind = type(value)
        if kind in CONSTANT_TYPES:
            continue
        if kind in _HOLDERS:
            if id(value) in seen:
                continue
            seen.add(id(value))
            is_large = (kind is List or kind is Dict) and len(value.data) > LARGE
            more = (_search_rest if is_large else _search)(value if is_large else _inside(value), seen, is_handed_over)
        elif isinstance(value, Unknown):
            more = value.marks
        else:
            if is_handed_over and hasattr(part := core(value), "escape"):  # a Foreign
                part.escape()
            continue
        for mark in more if len(marks) < MAX_MARKS else ():
            if mark.kind != "import" and mark not in marks:
                marks += (mark,)
    return marks[:MAX_MARKS]


def _search_rest(container: Value, seen: set[int], is_handed_over: bool) -> Marks:
    """A container that grows in a loop and is passed on in each round would otherwise take quadratic time."""
    data: Items | Entries = container.data
    before = data.seen
    if not before or before.count > len(data) or is_handed_over > before.was_handed_over:
        before = Seen(0, (), is_handed_over)
    newest_first = reversed(data.values() if isinstance(data, dict) else data)
    added = list(islice(newest_first, len(data) - before.count))[::-1]
    more = _search(added, seen, is_handed_over)
    marks = (before.marks + tuple(mark for mark in more if mark not in before.marks))[:MAX_MARKS]
    if is_handed_over == before.was_handed_over:
        data.seen = Seen(len(data), marks, is_handed_over)
    return marks
