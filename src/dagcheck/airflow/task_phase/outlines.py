"""What a function is told of its arguments at task time.

A function is evaluated once for all the calls whose arguments have the same outline, so an outline keeps only what
decides which code runs next: classes, functions, library objects and the context. Constants are kept only on request.
"""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator
from functools import cache

from dagcheck.airflow.task_phase.context import CONTEXT_TEXT, FROM_CONTEXT, ContextMapping, RunObject, instance_in
from dagcheck.evaluate.values import (
    MISSING,
    REST,
    UNKNOWN,
    Class,
    Dict,
    Either,
    Entries,
    Epoch,
    Function,
    Instance,
    Items,
    List,
    Module,
    Outside,
    Scope,
    Value,
)
from dagcheck.records import NamedTuple
from dagcheck.snapshot.sites import Site, Span, Trail
from dagcheck.syntax import nodes

MAX_DEPTH = 2  # of attributes and closures
MAX_LIST = 20  # constants
_CONSTANTS = (str, bool, int, type(None))
KEPT_IN_OBJECTS = frozenset((Outside, Instance, RunObject, ContextMapping))
_NOWHERE = Site(Span("", 1, 1, 1, 1), Trail.of_module(""))

# None for what is not known. Classes, modules and top-level functions stand for themselves.
Outline = Hashable
Named = tuple[tuple[str, Outline], ...]


class Constant(NamedTuple):
    kind: type  # tells 1 from True
    value: Hashable


class Listed(NamedTuple):
    kind: type
    items: tuple[Outline, ...]


class Keyed(NamedTuple):
    entries: Named
    is_open: bool


class Made(NamedTuple):
    cls: Class
    attributes: Named


class Nested(NamedTuple):
    module: Module
    code: nodes.Function
    closure: Named


class Library(NamedTuple):
    origin: str
    is_guess: bool


class Outliner:
    def __init__(self, keeps_constants: bool) -> None:
        self._keeps_constants = keeps_constants
        self.has_dropped = False  # something that was known

    def of(self, value: Value, depth: int = MAX_DEPTH) -> Outline:
        kind = type(value)
        if kind is Class or kind is Module or kind is RunObject or kind is ContextMapping:
            return value  # type: ignore[no-any-return]
        if value is FROM_CONTEXT or value is CONTEXT_TEXT:
            return value
        if kind is Outside:
            return Library(value.origin, value.is_guess)
        if kind in _CONSTANTS:
            if kind is str and "{{" in value:  # it is rendered before the code sees it
                return None
            if self._keeps_constants:
                return Constant(kind, value)
        elif kind is Function:
            return self.of_function(value, depth)
        elif kind is Instance and value.cls.members is None and value.cls.scope:
            return self._of_instance(value, depth)
        elif kind is Dict and instance_in(value):
            return self.of_keywords(value, depth)
        elif (kind is List or kind is tuple) and self._keeps_constants and depth:
            items = value if kind is tuple else value.data
            if len(items) <= MAX_LIST and not getattr(items, "is_loose", False):
                return Listed(kind, tuple(self.of(item, depth - 1) for item in items))
        self.has_dropped |= kind in (*_CONSTANTS, Dict, List, tuple, Instance)
        return None

    def of_keywords(self, mapping: Dict, depth: int = MAX_DEPTH) -> Keyed:
        entries, data = [], mapping.data
        is_open = REST in data or data.is_exposed
        for key, value in data.items():
            if type(key) is not str or (type(value) is Either and MISSING in value.options):
                is_open = True
            else:
                entries.append((key, value if value is FROM_CONTEXT else self.of(value, depth - 1) if depth else None))
        return Keyed(tuple(entries), is_open)

    def of_function(self, function: Function, depth: int = MAX_DEPTH) -> Outline:
        if function.closure.parent is None:
            return function
        if function.body or depth < 0:
            return function if depth == MAX_DEPTH else None
        closure = []
        for name in names_in(function.code):
            scope = function.closure
            while scope.parent and name not in scope.data and not _is_local(scope, name):
                scope = scope.parent
            if scope.parent:
                closure.append((name, self.of(scope.data.get(name, UNKNOWN), depth - 1)))
        return Nested(function.closure.module, function.code, tuple(closure))

    def _of_instance(self, instance: Instance, depth: int) -> Made:
        attributes: dict[str, Outline] = dict.fromkeys([name for name in instance.data if type(name) is str])
        for name in attributes if depth > 0 else ():
            kind = type(value := instance.data[name])
            if kind in KEPT_IN_OBJECTS or (kind is str and _names_a_task(name) and _is_as_given(instance)):
                attributes[name] = self.of(value, depth - 1)
        self.has_dropped |= bool(attributes)
        return Made(instance.cls, tuple(attributes.items()))


@cache
def _names_a_task(attribute: str) -> bool:
    """Of an object's texts, only one such as `source_task_id` is kept."""
    return bool(re.search(r"_task(_ids?|_name)?$", attribute))


def _is_as_given(instance: Instance) -> bool:
    return instance.cls.find("pre_execute") is MISSING


def _is_local(scope: Scope, name: str) -> bool:
    return bool(scope.function and name in scope.function.code.local_names)


@cache
def names_in(code: nodes.Function) -> tuple[str, ...]:
    found = (node.name for node in nodes.walk(code) if isinstance(node, (nodes.Name, nodes.Outer)))
    return tuple(name for name in dict.fromkeys(found) if name not in code.local_names)


def tells_something(outline: Outline) -> bool:
    """Whether it could make a line fail that would not fail for every caller."""
    if type(outline) is Nested:
        return any(tells_something(each) for _, each in outline.closure)
    return type(outline) in (Constant, Listed, Keyed, Made, ContextMapping) or outline is CONTEXT_TEXT


def owners_in(outline: Outline) -> Iterator[object]:
    """Of the classes, modules and functions that stand for themselves in it."""
    pending = [outline]
    for each in pending:
        if isinstance(each, tuple):
            pending += each
        elif isinstance(each, (Class, Function, Module)):
            yield (each.scope if isinstance(each, Module) else each).born.owner


def value_of(outline: Outline, born: Epoch) -> Value:
    """A fresh value of which just this much is known."""
    if outline is None:
        return UNKNOWN
    if type(outline) is Constant:
        return outline.value
    if type(outline) is Library:
        outside = Outside(outline.origin)
        return outside.unchecked() if outline.is_guess else outside
    if type(outline) is Listed:
        items = Items(value_of(item, born) for item in outline.items)
        return List(born, items) if outline.kind is List else tuple(items)
    if type(outline) is Keyed:
        return Dict(born, _entries(outline.entries, born, outline.is_open))
    if type(outline) is Made:
        instance = Instance(born, outline.cls, _NOWHERE)
        instance.data = _entries(outline.attributes, born, is_open=True)
        return instance
    if type(outline) is Nested:
        closure = Scope(born, _entries(outline.closure, born, False), outline.module.scope, outline.module)
        return Function(born, outline.code, closure, dict.fromkeys(outline.code.defaults, UNKNOWN))
    return outline


def _entries(named: Named, born: Epoch, is_open: bool) -> Entries:
    entries = Entries({name: value_of(outline, born) for name, outline in named})
    if is_open:
        entries[REST] = UNKNOWN
    return entries
