"""A task's arguments, and the texts in them."""

from __future__ import annotations

from collections.abc import Container, Iterator

from dagcheck.records import NamedTuple
from dagcheck.snapshot.dags import Task
from dagcheck.snapshot.sites import Site, Span, Trail
from dagcheck.snapshot.templates import HOLE
from dagcheck.snapshot.values import Key, Map, OneOf, Seq, Text, Val, inside

_MAY_HOLD_TEXT = frozenset((str, Text, Seq, Map, OneOf))
_NONE = Map()


class Argument(NamedTuple):
    name: str
    value: Val
    span: Span | None

    def site_of(self, task: Task, text: str) -> Site:
        """The keyword that a text comes from. A project's own operator may have passed it on under another."""
        site, given = task.site, task.given
        if given is None:
            return site.at(self.span)
        for name, span in sorted(given.spans.items(), key=lambda entry: entry[0] != self.name):
            pieces = texts(given.values.get(name))
            if any(piece == text or (has_jinja(piece) and piece in text) for piece in pieces):
                return site.at(span)
        if self.span is None or self.span in given.spans.values() or self.name in given.values:
            return site.at(given.spans.get(self.name, self.span))
        return Site(self.span, Trail(site.trail, site.span, task.operator.name), site.guard)


def has_jinja(text: str) -> bool:
    return "{" in text and ("{{" in text or "{%" in text or "{#" in text)


def arguments(task: Task, wanted: Container[Key]) -> Iterator[Argument]:
    """What the code gives a task, by whichever way. A `@task` call's keywords come one by one."""
    settings, mapped = task.settings, task.mapped or _NONE
    layers = settings.assigned, settings.arguments, settings.default_args
    names = [name for layer in layers for name in layer.values if name in wanted]
    for name in dict.fromkeys(names):
        if isinstance(name, str) and name not in mapped.values and (setting := settings.written(name)):
            if name == "op_kwargs" and task.operator.is_taskflow and isinstance(setting.value, Map):
                yield from _entries(setting.value, name)
            else:
                yield Argument(name, setting.value, setting.place)
    if task.mapped:
        yield from (each for each in _mapped(task.mapped, task) if each.name in wanted)


def _mapped(mapped: Map, task: Task) -> Iterator[Argument]:
    sets = mapped.values.get("expand_kwargs", Seq("list", (mapped,)))
    for keywords in sets.items if isinstance(sets, Seq) else ():
        if isinstance(keywords, Map):
            yield from _entries(keywords, "op_kwargs" if task.operator.is_taskflow else None)


def _entries(keywords: Map, field: str | None) -> Iterator[Argument]:
    return (Argument(field or name, keywords.values[name], keywords.spans.get(name)) for name in keywords.names())


def texts(value: Val) -> list[str]:
    """Those that rendering reaches, with `HOLE` for each unknown piece. It goes into containers, but not into keys."""
    if type(value) is str:
        return [value]
    found, pending, seen = [], [value], set()
    for each in pending:
        if type(each) is str:
            found.append(each)
        elif type(each) is Text:
            found.append("".join(part if isinstance(part, str) else HOLE for part in each.parts))
        elif isinstance(each, (Seq, Map, OneOf)) and id(each) not in seen:
            seen.add(id(each))
            pending += inside(each)
    return found


def names_with_braces(task: Task) -> set[Key]:
    """A quick first look, since most arguments have none."""
    settings = task.settings
    layers = settings.assigned, settings.arguments, settings.default_args
    given = ((name, value) for layer in layers for name, value in layer.values.items() if type(value) in _MAY_HOLD_TEXT)
    names = {name for name, value in given if "{" in (value if type(value) is str else "".join(texts(value)))}
    return names.union(each.name for each in _mapped(task.mapped, task)) if task.mapped else names


def known_ids(value: Val) -> Iterator[str]:
    """One of several possible values is left out, since the condition that picks it may pick what exists as well."""
    if isinstance(value, Seq):
        for item in value.items:
            yield from known_ids(item)
    elif isinstance(value, str) and value and not has_jinja(value):
        yield value
