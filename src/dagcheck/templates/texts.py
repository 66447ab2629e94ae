"""A task's arguments, and the texts in them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from dagcheck.snapshot.dags import Task
from dagcheck.snapshot.sites import Site, Span, Trail
from dagcheck.snapshot.templates import HOLE
from dagcheck.snapshot.values import Map, OneOf, Seq, Text, Val


class Argument(NamedTuple):
    name: str
    value: Val
    span: Span | None

    def site_of(self, task: Task, text: str) -> Site:
        """The keyword that a text comes from. A project's own operator may have passed it on under another."""
        site, given = task.site, task.given
        if given is None:
            return site.at(self.span)
        for name, span in given.spans.items():
            pieces = texts(given.values.get(name))
            if any(piece == text or (has_jinja(piece) and piece in text) for piece in pieces):
                return site.at(span)
        if self.span is None or self.span in given.spans.values() or self.name in given.values:
            return site.at(given.spans.get(self.name, self.span))
        return Site(self.span, Trail(site.trail, site.span, task.operator.name), site.guard)


def has_jinja(text: str) -> bool:
    return "{" in text and ("{{" in text or "{%" in text or "{#" in text)


def arguments(task: Task) -> Iterator[Argument]:
    """What the code gives a task, by whichever way. The keywords of a `@task` call come one by one."""
    settings, mapped = task.settings, task.mapped or Map()
    for name in dict.fromkeys((*settings.assigned.values, *settings.arguments.values, *settings.default_args.values)):
        if isinstance(name, str) and name not in mapped.values and (setting := settings.written(name)):
            if name == "op_kwargs" and task.operator.is_taskflow and isinstance(setting.value, Map):
                yield from _entries(setting.value, name)
            else:
                yield Argument(name, setting.value, setting.place)
    sets = mapped.values.get("expand_kwargs")
    for keywords in sets.items if isinstance(sets, Seq) else () if "expand_kwargs" in mapped.values else (mapped,):
        if isinstance(keywords, Map):
            yield from _entries(keywords, "op_kwargs" if task.operator.is_taskflow else None)


def _entries(keywords: Map, field: str | None) -> Iterator[Argument]:
    return (Argument(field or name, keywords.values[name], keywords.spans.get(name)) for name in keywords.names())


def strings(value: Val) -> Iterator[str | Text]:
    """Those that rendering reaches: it goes into containers, but not into keys or objects."""
    pending, seen = [value], set()
    while pending:
        value = pending.pop()
        if isinstance(value, (str, Text)):
            yield value
        elif isinstance(value, (Seq, Map, OneOf)) and id(value) not in seen:
            seen.add(id(value))
            pending += reversed(_inside(value))


def _inside(value: Seq | Map | OneOf) -> tuple[Val, ...]:
    if isinstance(value, Map):
        return tuple(value.values.values())
    return value.items if isinstance(value, Seq) else value.options


def texts(value: Val) -> Iterator[str]:
    """With `HOLE` for each piece that is not known."""
    for each in strings(value):
        yield each if isinstance(each, str) else "".join(part if isinstance(part, str) else HOLE for part in each.parts)
