"""Exceptions in the evaluated code, known by the names of their classes."""

from __future__ import annotations

import builtins
from functools import cache

from dagcheck.evaluate.contents import leaves
from dagcheck.evaluate.values import Class, Instance, Outside, Value
from dagcheck.snapshot.events import Failure

ANY = "?"  # among the names of a library's exception, whose ancestry is not known
_PARENTS = {
    "FrozenInstanceError": "AttributeError",
    "JSONDecodeError": "ValueError",
    "TOMLDecodeError": "ValueError",
    "PackageNotFoundError": "ImportError",
}


class Raised(Exception):
    """The evaluated code is sure to raise here."""

    def __init__(self, names: tuple[str, ...], failure: Failure, is_slip: bool = False) -> None:
        self.names = names  # of its class, then of that one's ancestors
        self.failure = failure
        self.is_slip = is_slip  # nobody meant it, so it counts even in an arm that may not run


@cache
def ancestry(name: str) -> tuple[str, ...]:
    builtin = getattr(builtins, name, None)
    if isinstance(builtin, type):
        return tuple(ancestor.__name__ for ancestor in builtin.__mro__)
    return (name, ANY, *ancestry(_PARENTS.get(name, "Exception")))


def raised_names(exception: Value) -> tuple[str, ...]:
    if type(exception) is Instance:
        exception = exception.cls
    if type(exception) is Class:
        own = (ancestor.name for ancestor in exception.own_mro)
        return (*own, *(name for base in exception.library_bases for name in raised_names(base)))
    return ancestry(exception.name.removesuffix("()") if type(exception) is Outside else "an exception")


def caught_names(handled: Value) -> frozenset[str]:
    """What `except <handled>` catches. One library's exception may descend from another's."""
    names = set()
    for kind in leaves([handled]):
        names.add(ancestry(kind.name)[0] if type(kind) in (Class, Outside) else "BaseException")  # IOError is OSError
        if type(kind) is Outside and not kind.origin.startswith("builtins."):
            names.add(ANY)
    return frozenset(names)
