"""The values of arguments. A constant stands for itself; the classes here stand for the rest."""

from __future__ import annotations

import datetime
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath
from types import MappingProxyType
from typing import Any, Literal, TypeAlias, Union

from dagcheck.findings import Place
from dagcheck.records import NamedTuple
from dagcheck.signatures import Signature


class Unknown(NamedTuple):
    """Only running the code would tell. Equal ones have the same source, which does not make them the same value."""

    source: str = ""  # what it derives from, if that is known: "Variable.get('bucket')"
    is_text: bool = False


class Text(NamedTuple):
    """A string of which some pieces are known. Each part that is not a `str` is a hole."""

    parts: tuple[Val, ...]


class Seq(NamedTuple):
    kind: Literal["list", "tuple", "set"]
    items: tuple[Val, ...]
    is_loose: bool = False  # each item may occur any number of times, or not at all
    is_shuffled: bool = False  # the order differs from one process to the next


class Map(NamedTuple):
    """A dict, or the keyword arguments of a call."""

    values: Mapping[Any, Val] = MappingProxyType({})  # by Key; a Mapping of `str` would not pass for one of Key
    spans: Mapping[str, Place] = MappingProxyType({})  # where keys were written, as far as that is known
    is_open: bool = False  # it may have more keys, which are not known

    def may_hold(self, name: str) -> bool:
        return name in self.values or self.is_open

    def lacks(self, name: str) -> bool:
        """Whether the key is certainly absent, or its value None."""
        return self.values[name] is None if name in self.values else not self.is_open

    def names(self) -> list[str]:
        return [key for key in self.values if isinstance(key, str)]

    def sure_names(self) -> list[str]:
        """Those that are there whatever the unknown conditions."""
        return [name for name in self.names() if not any(type(each) is Absent for each in options(self.values[name]))]


class Func(NamedTuple):
    """Something callable that the project defines."""

    name: str
    place: Place | None = None
    signature: Signature | None = None  # None if it is wrapped, so that it may take other arguments


class External(NamedTuple):
    """A library's value, named by how it was reached: `airflow.sdk.Asset()`, `jinja2.Undefined`."""

    origin: str
    args: tuple[Val, ...] = ()  # of the call that made it
    kwargs: Map = Map(is_open=True)  # open if the call is not known


class Object(NamedTuple):
    """An instance of one of the project's classes, or of a class that is modelled."""

    class_name: str
    attributes: Map = Map(is_open=True)


class Result(NamedTuple):
    """What tasks will return: an XComArg."""

    tasks: tuple[int, ...]  # their numbers


class OneOf(NamedTuple):
    """It depends on a condition that is not known."""

    options: tuple[Val, ...]


class Absent(NamedTuple):
    """Among the options of a key or an argument that may not be there."""


Key: TypeAlias = str | int | float | bytes | datetime.date | None
Constant: TypeAlias = Key | datetime.timedelta | datetime.time | datetime.timezone | PurePosixPath
Val: TypeAlias = Union[Constant, Unknown, Text, Seq, Map, Func, External, Object, Result, OneOf, Absent]  # noqa: UP007
UNKNOWN = Unknown()


def options(value: Val) -> tuple[Val, ...]:
    return value.options if isinstance(value, OneOf) else (value,)


def walk(value: Val) -> Iterator[Val]:
    """The value and all that its containers, options and holes hold, each container once."""
    pending, seen = [value], set()
    while pending:
        yield (value := pending.pop())
        if isinstance(value, (Seq, Map, OneOf, Text)) and id(value) not in seen:
            seen.add(id(value))
            pending += reversed(inside(value))


def inside(value: Seq | Map | OneOf | Text) -> tuple[Val, ...]:
    if isinstance(value, Map):
        return tuple(value.values.values())
    if isinstance(value, Text):
        return tuple(part for part in value.parts if not isinstance(part, str))
    return value.items if isinstance(value, Seq) else value.options
