"""The values of the evaluator.

Immutable Python values (text, numbers, dates, paths, tuples) stand for themselves. The classes here stand for
what is mutable, what is code, and what is not known.
"""

from __future__ import annotations

import datetime
import re
from collections.abc import Callable, Iterable, Mapping
from itertools import count
from pathlib import PurePosixPath
from typing import Any, Literal, Protocol

from dagcheck.records import NamedTuple
from dagcheck.snapshot.sites import Site, Span
from dagcheck.syntax import nodes
from dagcheck.syntax.form import Outline

Value = Any
NO_SPANS: Mapping[str, Span] = {}

# The types that stand for themselves, each with the name under which the library knows its methods.
CONSTANT_TYPES: dict[type, str] = {
    **{kind: f"builtins.{kind.__name__}" for kind in (str, bytes, int, float, bool, complex, range, slice)},
    **{kind: f"datetime.{kind.__name__}" for kind in (datetime.date, datetime.time, datetime.datetime)},
    **{kind: f"datetime.{kind.__name__}" for kind in (datetime.timedelta, datetime.timezone)},
    type(None): "types.NoneType",
    type(...): "types.EllipsisType",
    PurePosixPath: "pathlib.Path",
    re.Pattern: "re.Pattern",
    re.Match: "re.Match",
}


class Mark(NamedTuple):
    """A source that a value derives from."""

    kind: Literal["import", "cost", "unstable"]
    subject: str
    site: Site
    key: str | None = None  # of a Variable


Marks = tuple[Mark, ...]


class Unknown:
    """A value that only running the code would tell. Two of them are never known to be equal."""

    __slots__ = ("is_text_if_set", "kind", "marks", "parts", "sample")
    is_text_if_set: bool  # Airflow gives it as text, though the default of a lookup may be of another type
    sample: object  # set only for a sum of the clock and a timedelta: some value of the same type

    def __init__(
        self, marks: Marks = (), kind: Literal["any", "text", "filled", "flag"] = "any", parts: tuple[Value, ...] = ()
    ) -> None:
        self.marks = marks
        self.kind = kind  # "text" is a string, "filled" one that is not empty, and "flag" a bool
        self.parts = parts  # of a string of which some pieces are known: those, and the holes between them


class Given(Protocol):
    """The arguments of a call."""

    args: list[Value]
    kwargs: dict[str, Value]
    spans: Mapping[str, Span]
    is_open: bool


class Outside(Unknown):
    """A value from a library, named by how it was reached: `boto3.client().list_buckets`."""

    __slots__ = ("given", "is_guess", "origin")

    def __init__(self, origin: str, marks: Marks = (), given: Given | None = None) -> None:
        self.origin = origin
        self.marks = marks
        self.kind = "any"
        self.parts = ()
        self.given = given  # to the call that made it
        self.is_guess = False  # it may as well come from elsewhere, so the library need not have it

    def derived(self, ending: str, marks: Marks, given: Given | None = None) -> Outside:
        """Its attribute, item or result."""
        result = Outside(self.origin + ending, marks, given)
        result.is_guess = self.is_guess
        return result

    def unchecked(self) -> Outside:
        self.is_guess = True
        return self

    @property
    def name(self) -> str:
        return self.origin.rpartition(".")[2]

    @property
    def is_object(self) -> bool:
        """Whether it is surely not None: an instance made by a constructor."""
        return self.origin.endswith("()") and self.name[:1].isupper()


class Either:
    """One of a few values, depending on a condition that is not known."""

    __slots__ = ("distinct", "options")

    def __init__(self, distinct: dict[object, Value]) -> None:
        self.distinct = distinct  # the options, each under what `join` tells it from others by
        self.options = tuple(distinct.values())


UNKNOWN = Unknown()
TEXT = Unknown(kind="text")
FLAG = Unknown(kind="flag")
MISSING = Unknown()  # among the options of a dict entry or attribute that may be absent
REST = Unknown()  # a key of each dict that may have keys which are not known


class Seen(NamedTuple):
    """How far a large container has been searched for marks, and which were found."""

    count: int  # type: ignore[assignment]
    marks: Marks
    was_handed_over: bool


class Items(list[Value]):
    """What iterating over something gives."""

    seen: Seen | None = None
    is_exposed = False  # code that cannot be followed has had it, and may have added to it
    may_be_other = False  # an operator made it, and an unknown operand may have made something else
    is_view = False  # of a dict, and so no list to Python
    has_stranger = False  # one item stands for whatever code that cannot be followed has added
    is_loose = False  # each item may occur any number of times, or not at all
    shuffle: Mark | None = None  # the order is that of a set, and differs from one process to the next
    round: tuple[Mark, int] | None = None  # of the loop over a set that last added an item

    def like(self, items: Iterable[Value]) -> Items:
        result = Items(items)
        if self.is_loose or self.shuffle:
            result.is_loose, result.shuffle = self.is_loose, self.shuffle
        return result

    def copy(self) -> Items:
        result = self.like(self)
        if self.is_exposed or self.seen:
            result.is_exposed, result.seen = self.is_exposed, self.seen
        return result

    def add(self, other: Items) -> None:
        self.extend(other)
        if other.is_loose or other.shuffle:
            self.is_loose, self.shuffle = self.is_loose or other.is_loose, self.shuffle or other.shuffle


def loose(*items: Value) -> Items:
    result = Items(items)
    result.is_loose = True
    return result


class Entries(dict[Value, Value]):
    """The content of a dict, with the place where each key was written."""

    spans = NO_SPANS
    views: tuple[List, ...] = ()  # the last few that `keys()` and its like gave, which the code may have kept
    objects: dict[Value, Instance] | None = None  # those that a plain key stands for, such as a string enum's members
    may_be_other = False  # as in `Items`
    blurred = 0  # how many of the first entries allow for having been replaced by code that cannot be followed
    seen: Seen | None = None
    is_exposed = False  # code that cannot be followed has had it, and may have added to it

    def copy(self) -> Entries:
        result = Entries(self)
        result.__dict__ = self.__dict__.copy()
        if self.objects:
            result.objects = self.objects.copy()
        return result

    def adopt(self, objects: Mapping[Value, Instance] | None) -> None:
        """Keys that stand for these objects have been added."""
        if objects:
            self.objects = self.objects or {}
            self.objects.update(objects)

    def start_over(self) -> None:
        """An entry was replaced or removed, so what was noted of the first so many holds no more."""
        self.seen, self.blurred = None, 0


_serials = count()


class Epoch:
    """A stretch of evaluation whose changes to older objects can be undone."""

    __slots__ = ("journal", "owner", "parent", "serial")

    def __init__(self, parent: Epoch | None, owner: object) -> None:
        self.parent = parent
        self.owner = owner  # stands for the module whose top level is running
        self.serial = next(_serials)
        self.journal: dict[Mutable, Any] = {}  # each changed object's earlier data

    def is_later_than(self, born: Epoch) -> bool:
        """Whether objects born then would outlive an undo. Another module's always do, as it may be shared."""
        return born.owner is not self.owner or born.serial < self.serial


class Mutable:
    """Its `data` may be changed only through `Heap.own`, so that changes can be undone."""

    __slots__ = ("born", "data")

    def __init__(self, born: Epoch, data: Any) -> None:
        self.born = born
        self.data = data


class List(Mutable):
    __slots__ = ()
    data: Items


# Takes one item, with the Items whose flags hold for it, and says whether it wants more.
Take = Callable[[Value, Items], bool]


class Producer(NamedTuple):
    """Code that makes items on demand."""

    run: Callable[[Take], object]
    can_resume: bool  # after it was stopped, running it again gives the rest
    has_effects: bool = False  # it is a function of the project, which may do anything between two items


class Iterator(Mutable):
    """Items that can be taken once. `data["taken"]` says how many have been, and is unknown if that is not known."""

    __slots__ = ("source",)

    def __init__(self, born: Epoch, source: Items | Producer) -> None:
        self.born = born
        self.data = {"taken": 0}
        self.source = source


class Dict(Mutable):
    __slots__ = ("factory",)
    data: Entries

    def __init__(self, born: Epoch, data: Entries, factory: Value = None) -> None:
        self.born = born
        self.data = data
        self.factory = factory  # of a defaultdict


class Set(Dict):
    """Kept as a dict whose values are True."""

    __slots__ = ()


class Scope(Dict):
    """The names of a call, a class body or a module. It is a dict, since `globals()` hands it out."""

    __slots__ = ("exits", "function", "is_over", "module", "parent", "receiver", "returns", "take_yield")
    take_yield: Take
    receiver: Value  # the first argument, for `super()`

    def __init__(self, born: Epoch, data: dict[Value, Value], parent: Scope | None, module: Module) -> None:
        self.born = born
        self.data = data  # type: ignore[assignment]
        self.factory = None
        self.parent = parent
        self.module = module
        self.function: Function | None = None
        self.returns: tuple[Value, ...] = ()
        self.exits: tuple[Any, ...] = ()  # how doubtful each `return` so far was, and in which forks
        self.is_over = False  # the call has returned, though closures may still read its names


class Comprehension(Scope):
    __slots__ = ()


class ClassBody(Scope):
    __slots__ = ("annotated", "built")
    annotated: dict[str, nodes.Expression]
    built: Class


class Module:
    __slots__ = ("body", "folder", "is_main", "name", "outline", "path", "scope")

    def __init__(self, born: Epoch, name: str, path: str, folder: str | None) -> None:
        self.name = name
        self.path = path
        self.folder = folder  # of a package
        self.is_main = False  # it is the DAG file
        self.body: nodes.Block = ()
        self.outline = Outline()
        self.scope = Scope(born, Entries(), None, self)


class Function(Mutable):
    """A function of the project. `data` holds the attributes set on it."""

    __slots__ = ("body", "closure", "code", "defaults", "title")

    def __init__(self, born: Epoch, code: nodes.Function, scope: Scope, defaults: dict[str, Value]) -> None:
        self.born = born
        self.data = {}
        self.code = code
        self.defaults = defaults
        self.body = scope if isinstance(scope, ClassBody) else None  # tells `super()` where it is
        self.title = f"{code.span.scope}.{code.name}" if self.body else code.name
        self.closure = enclosing(scope)


def enclosing(scope: Scope) -> Scope:
    """The scope that code nested in this one can see, which is never a class body."""
    return scope.parent if type(scope) is ClassBody and scope.parent else scope


class Class(Mutable):
    __slots__ = (
        "abstract",
        "annotated",
        "base",
        "bases",
        "fields",
        "is_frozen",
        "is_open",
        "is_protocol",
        "members",
        "mro",
        "name",
        "own_mro",
        "scope",
        "span",
    )

    def __init__(self, born: Epoch, name: str, data: dict[str, Value], ancestors: list[Value]) -> None:
        super().__init__(born, data)
        self.name = name
        self.mro = [self, *ancestors]  # Classes, and Unknowns for the bases that are not the project's
        self.own_mro: list[Class] = [each for each in self.mro if type(each) is Class]
        self.base: Unknown | None = next((base for base in ancestors if isinstance(base, Unknown)), None)
        self.bases: list[Value] = []
        self.is_protocol = self.is_frozen = False
        self.abstract: dict[str, Value] | None = None  # the methods that a subclass must still define
        self.scope: Scope | None = None  # where it was defined
        self.span: Span | None = None
        self.annotated: Mapping[str, nodes.Expression | None] = {}
        # A decorator or metaclass that cannot be followed may have given it anything.
        self.is_open: bool = any(type(ancestor) is Class and ancestor.is_open for ancestor in ancestors)
        self.fields: dict[str, Value] | None = None  # of a dataclass or its like
        self.members: dict[str, Instance] | None = None  # of an enum

    @property
    def module(self) -> str:
        return self.scope.module.name if self.scope else ""

    @property
    def library_bases(self) -> list[Value]:
        """Its ancestors that are not the project's own."""
        return [each for each in self.mro if type(each) is not Class]

    def find(self, name: str | Unknown, after: Class | None = None) -> Value:
        """An attribute that the project's own classes define."""
        for ancestor in self.own_mro if after is None else self._own_mro_past(after):
            if name in ancestor.data:
                return ancestor.data[name]
        return MISSING

    def undefined(self) -> list[str]:
        """The abstract methods that it still lacks."""
        return [name for name, method in (self.abstract or {}).items() if self.find(name) is method]

    def _own_mro_past(self, after: Class) -> list[Class]:
        return self.own_mro[self.own_mro.index(after) + 1 :] if after in self.own_mro else self.own_mro


class Instance(Mutable):
    __slots__ = ("cls", "core", "site")

    def __init__(self, born: Epoch, cls: Class, site: Site) -> None:
        self.born = born
        self.data = Entries()
        self.cls = cls
        self.site = site
        self.core: Value = None  # what its outside base class made of it: a dict, a string, a Foreign


class Attributes(Dict):
    """An instance's `__dict__`: a view, so that writing to it writes to the instance."""

    __slots__ = ("instance",)

    def __init__(self, instance: Instance) -> None:
        self.instance = instance
        self.born = instance.born
        self.factory = None

    @property
    def data(self) -> Entries:
        return self.instance.data  # type: ignore[no-any-return]

    @data.setter
    def data(self, entries: Entries) -> None:
        self.instance.data = entries


def is_view(value: Value) -> bool:
    return type(value) is List and value.data.is_view


def core(value: Value) -> Value:
    return value.core if type(value) is Instance and value.core is not None else value


class Bound:
    """A method with its first argument."""

    __slots__ = ("function", "receiver")

    def __init__(self, function: Value, receiver: Value) -> None:
        self.function = function
        self.receiver = receiver


class Descriptor:
    __slots__ = ("function", "kind", "setter")

    def __init__(self, kind: str, function: Value, setter: Value = None) -> None:
        self.kind = kind  # "property", "cached", "classmethod" or "staticmethod"
        self.function = function
        self.setter = setter
