"""The values of the evaluator.

Immutable Python values (text, numbers, dates, paths, tuples) stand for themselves. The classes here stand for
what is mutable, what is code, and what is not known.
"""

from __future__ import annotations

import datetime
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from dagcheck.model import Site, Span
from dagcheck.syntax import nodes

if TYPE_CHECKING:
    from dagcheck.evaluate.heap import Epoch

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


Marks = tuple[Mark, ...]


class Unknown:
    """A value that only running the code would tell. Two of them are never known to be equal."""

    __slots__ = ("kind", "marks")

    def __init__(self, marks: Marks = (), kind: Literal["any", "text", "filled", "flag"] = "any") -> None:
        self.marks = marks
        self.kind = kind  # "text" is a string, "filled" one that is not empty, and "flag" a bool


class Outside(Unknown):
    """A value from a library, named by how it was reached: `boto3.client().list_buckets`."""

    __slots__ = ("origin",)

    def __init__(self, origin: str, marks: Marks = ()) -> None:
        self.origin = origin
        self.marks = marks
        self.kind = "any"

    @property
    def name(self) -> str:
        return self.origin.rpartition(".")[2]

    @property
    def is_object(self) -> bool:
        """Whether it is surely not None: an instance made by a constructor."""
        return self.origin.endswith("()") and self.name[:1].isupper()


class Either:
    """One of a few values, depending on a condition that is not known."""

    __slots__ = ("options",)

    def __init__(self, options: tuple[Value, ...]) -> None:
        self.options = options


UNKNOWN = Unknown()
TEXT = Unknown(kind="text")
FLAG = Unknown(kind="flag")
MISSING = Unknown()  # among the options of a dict entry or attribute that may be absent
REST = Unknown()  # a key of each dict that may have keys which are not known


class Items(list[Value]):
    """What iterating over something gives."""

    is_loose = False  # each item may occur any number of times, or not at all
    shuffle: Mark | None = None  # the order is that of a set, and differs from one process to the next
    round: tuple[Mark, int] | None = None  # of the loop over a set that last added an item

    def like(self, items: Iterable[Value]) -> Items:
        result = Items(items)
        if self.is_loose or self.shuffle:
            result.is_loose, result.shuffle = self.is_loose, self.shuffle
        return result

    def copy(self) -> Items:
        return self.like(self)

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

    def copy(self) -> Entries:
        result = Entries(self)
        result.spans = self.spans
        return result


class Mutable:
    """Its `data` may be changed only through `Heap.own`, so that changes can be undone."""

    __slots__ = ("born", "data")

    def __init__(self, born: Epoch, data: Any) -> None:
        self.born = born
        self.data = data


class List(Mutable):
    __slots__ = ()
    data: Items


class Iterator(List):
    """Items that can be taken once. Until they are needed, `data` holds only the Pending that makes them."""

    __slots__ = ()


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

    __slots__ = ("function", "module", "parent", "receiver", "returns", "take_yield")
    take_yield: Callable[[Value], None]
    receiver: Value  # the first argument, for `super()`

    def __init__(self, born: Epoch, data: dict[Value, Value], parent: Scope | None, module: Module) -> None:
        self.born = born
        self.data = data  # type: ignore[assignment]
        self.factory = None
        self.parent = parent
        self.module = module
        self.function: Function | None = None
        self.returns: tuple[Value, ...] = ()


class Comprehension(Scope):
    __slots__ = ()


class ClassBody(Scope):
    __slots__ = ("annotated", "built")
    annotated: list[str]
    built: Class


class Module:
    __slots__ = ("folder", "name", "path", "scope")

    def __init__(self, born: Epoch, name: str, path: str, folder: str | None) -> None:
        self.name = name
        self.path = path
        self.folder = folder  # of a package
        self.scope = Scope(born, Entries(), None, self)


class Function(Mutable):
    """A function of the project. `data` holds the attributes set on it."""

    __slots__ = ("body", "closure", "code", "defaults")

    def __init__(self, born: Epoch, code: nodes.Function, scope: Scope, defaults: dict[str, Value]) -> None:
        self.born = born
        self.data = {}
        self.code = code
        self.defaults = defaults
        self.body = scope if isinstance(scope, ClassBody) else None  # tells `super()` where it is
        self.closure = enclosing(scope)


def enclosing(scope: Scope) -> Scope:
    """The scope that code nested in this one can see, which is never a class body."""
    return scope.parent if type(scope) is ClassBody and scope.parent else scope


class Class(Mutable):
    __slots__ = ("annotated", "base", "bases", "fields", "members", "mro", "name")

    def __init__(self, born: Epoch, name: str, data: dict[str, Value], ancestors: list[Value]) -> None:
        super().__init__(born, data)
        self.name = name
        self.mro = [self, *ancestors]  # Classes, and Unknowns for the bases that are not the project's
        self.base: Unknown | None = next((base for base in ancestors if isinstance(base, Unknown)), None)
        self.bases: list[Value] = []
        self.annotated: list[str] = []
        self.fields: dict[str, Value] | None = None  # of a dataclass or its like, with their defaults
        self.members: dict[str, Instance] | None = None  # of an enum

    def find(self, name: str, after: Class | None = None) -> Value:
        """An attribute that the project's own classes define."""
        for ancestor in self.mro[self.mro.index(after) + 1 :] if after in self.mro else self.mro:
            if type(ancestor) is Class and name in ancestor.data:
                return ancestor.data[name]
        return MISSING


class Instance(Mutable):
    __slots__ = ("cls", "core", "site")

    def __init__(self, born: Epoch, cls: Class, site: Site) -> None:
        super().__init__(born, Entries())
        self.cls = cls
        self.site = site
        self.core: Value = None  # what its outside base class made of it: a dict, a string, a Foreign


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
