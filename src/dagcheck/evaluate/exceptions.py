"""Exceptions in the evaluated code, known by the names of their classes."""

from __future__ import annotations

import builtins

from dagcheck.evaluate.contents import leaves
from dagcheck.evaluate.values import Class, Instance, Outside, Value
from dagcheck.model import Site

ANY = "?"  # among the names of a library's exception, whose ancestry is not known


class Raised(Exception):
    """The evaluated code is sure to raise here."""

    def __init__(self, names: list[str], site: Site) -> None:
        self.names = names  # of its class, then of that one's ancestors
        self.site = site


def ancestry(name: str) -> list[str]:
    builtin = getattr(builtins, name, None)
    if isinstance(builtin, type):
        return [ancestor.__name__ for ancestor in builtin.__mro__]
    return [name, ANY, "Exception", "BaseException"]


def raised_names(exception: Value) -> list[str]:
    if type(exception) is Instance:
        exception = exception.cls
    if type(exception) is Class:
        own = [ancestor.name for ancestor in exception.mro if type(ancestor) is Class]
        return own + raised_names(exception.base)
    return ancestry(exception.name.removesuffix("()") if type(exception) is Outside else "an exception")


def caught_names(handled: Value) -> frozenset[str]:
    """What `except <handled>` catches. One library's exception may descend from another's."""
    names = set()
    for kind in leaves([handled]):
        names.add(kind.name if type(kind) in (Class, Outside) else "BaseException")
        if type(kind) is Outside and not kind.origin.startswith("builtins."):
            names.add(ANY)
    return frozenset(names)
