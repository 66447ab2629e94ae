"""A task's arguments, and the texts in them."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator

from dagcheck.records import NamedTuple
from dagcheck.snapshot.dags import Task
from dagcheck.snapshot.sites import Site, Span, Trail
from dagcheck.snapshot.templates import HOLE
from dagcheck.snapshot.values import Key, Map, OneOf, Seq, Text, Val, inside

_HOLDERS = Text, Seq, Map, OneOf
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


def arguments(task: Task, wanted: Collection[Key]) -> list[Argument]:
    """What the code gives a task, by whichever way. A `@task` call's keywords come one by one."""
    settings, mapped = task.settings, task.mapped or _NONE
    names: dict[Key, None] = {}
    for layer in settings.layers:
        if not layer.values.keys().isdisjoint(wanted):
            names |= dict.fromkeys(filter(wanted.__contains__, layer.values))
    found: list[Argument] = []
    for name in names:
        if isinstance(name, str) and name not in mapped.values and (setting := settings.written(name)):
            if name == "op_kwargs" and task.operator.is_taskflow and isinstance(setting.value, Map):
                found += _entries(setting.value, name)
            else:
                found.append(Argument(name, setting.value, setting.place))
    if task.mapped:
        found += (each for each in _mapped(task.mapped, task) if each.name in wanted)
    return found


def _mapped(mapped: Map, task: Task) -> Iterator[Argument]:
    sets = mapped.values.get("expand_kwargs", Seq("list", (mapped,)))
    for keywords in sets.items if isinstance(sets, Seq) else ():
        if isinstance(keywords, Map):
            yield from _entries(keywords, "op_kwargs" if task.operator.is_taskflow else None)


def _entries(keywords: Map, field: str | None) -> list[Argument]:
    return [Argument(field or name, keywords.values[name], keywords.spans.get(name)) for name in keywords.names()]


def texts(value: Val) -> list[str]:
    """Those that rendering reaches, with `HOLE` for each unknown piece. It goes into containers, but not into keys."""
    found, pending, seen = [], [value], set()
    for each in pending:
        if type(each) is str:
            found.append(each)
        elif type(each) is Text:
            found.append("".join([part if isinstance(part, str) else HOLE for part in each.parts]))
        elif (type(each) is Map or type(each) is Seq or type(each) is OneOf) and id(each) not in seen:
            seen.add(id(each))
            pending += inside(each)
    return found


def braced_arguments(tasks: Iterable[Task]) -> dict[int, frozenset[Key]]:
    """By the number of each task that has any, the arguments that may hold Jinja. Most tasks have none."""
    answers: dict[int, bool] = {}  # by identity, as the tasks of one snapshot share many of their values

    def has_brace(holder: Seq | Map | OneOf | Text) -> bool:
        if (answer := answers.get(key := id(holder))) is None:
            answer = answers[key] = False
            for value in holder.parts if type(holder) is Text else inside(holder):
                if "{" in value if type(value) is str else isinstance(value, _HOLDERS) and has_brace(value):
                    answer = answers[key] = True
                    break
        return answer

    def names(task: Task) -> frozenset[Key]:
        written = (entry for layer in task.settings.layers for entry in layer.values.items())
        mapped = (each.name for each in _mapped(task.mapped, task)) if task.mapped else ()
        return frozenset(name for name, value in written if "{" in "".join(texts(value))).union(mapped)

    layers = ((task, layer) for task in tasks for layer in task.settings.layers if layer.values or task.mapped)
    braced = {task.number: task for task, layer in layers if task.mapped or has_brace(layer)}
    return {number: names(task) for number, task in braced.items()}


def known_ids(value: Val) -> Iterator[str]:
    """One of several possible values is left out, since the condition that picks it may pick what exists as well."""
    if isinstance(value, Seq):
        for item in value.items:
            yield from known_ids(item)
    elif isinstance(value, str) and value and not has_jinja(value):
        yield value
