"""Library objects whose behaviour is modelled."""

from __future__ import annotations

from collections.abc import Callable

from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.contents import escape
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.values import TEXT, UNKNOWN, Bound, Class, Function, Items, Outside, Unknown, Value, loose
from dagcheck.snapshot.sites import Span


class Foreign:
    """A library object whose behaviour is modelled. By default nothing is known about it."""

    __slots__ = ()
    noun = "this object"  # in messages
    is_callable = False
    is_iterable = True
    is_placeholder = False  # for a value that comes later, so it has no length or order and cannot be added to
    is_node = False  # of a graph, so that it can be linked, but has no order and cannot be added to
    binds = False  # as a class attribute it becomes a method

    def get(self, m: Machine, name: str, span: Span) -> Value:
        return UNKNOWN

    def set(self, m: Machine, name: str, value: Value, span: Span) -> None:
        pass

    def call(self, m: Machine, call: Call) -> Value:
        return UNKNOWN

    def item(self, m: Machine, index: Value, span: Span) -> Value:
        return UNKNOWN

    def searched(self, m: Machine, span: Span) -> None:
        """The code asks with `in` whether it holds something."""

    def set_item(self, m: Machine, span: Span) -> None:
        pass

    def items(self, m: Machine, span: Span) -> Items:
        if not self.is_iterable:
            help = "if its value comes later, loop over it inside a task, or map a task over it with `.expand()`"
            m.fail("TypeError", span, f"{self.noun} cannot be looped over or unpacked while the file is parsed", help)
        return loose(UNKNOWN)

    def instead_of(self, name: str) -> str:
        """Advice about an attribute that `get` has found missing."""
        return "use a name that it has"

    def is_a(self, kind: Outside) -> bool | None:
        return False if kind.origin.startswith("builtins.") and kind.name != "object" else None

    def text_pieces(self) -> list[Value]:
        """What `str()` makes of it."""
        return [Unknown(kind="filled")]

    def copied(self, m: Machine) -> Value:
        return self

    def escape(self) -> None:
        """It was handed to code that cannot be followed."""


class Native(Foreign):
    """A modelled function. If it wraps one of the project's, it has that one's attributes."""

    __slots__ = ("binds", "function", "wrapped")
    is_callable = True

    def __init__(self, function: Callable[[Machine, Call], Value], wrapped: Value = None, binds: bool = False) -> None:
        self.function = function
        self.wrapped = wrapped
        self.binds = binds

    def get(self, m: Machine, name: str, span: Span) -> Value:
        return name_of(self.wrapped) if name == "__name__" else self.wrapped if name == "__wrapped__" else UNKNOWN

    def call(self, m: Machine, call: Call) -> Value:
        return self.function(m, call)

    def escape(self) -> None:
        escape([self.wrapped])


class Partial(Native):
    """What `functools.partial` makes."""

    __slots__ = ("fixed",)
    fixed: Call


class Deferred(Foreign):
    """Work that is done only on demand, such as a coroutine's."""

    __slots__ = ("force",)

    def __init__(self, force: Callable[[], Value]) -> None:
        self.force = force


def name_of(function: Value) -> Value:
    """The `__name__` of something callable."""
    if type(function) is Function:
        return function.data.get("__name__", function.code.name)
    if type(function) is Bound:
        return name_of(function.function)
    if isinstance(function, Native):
        return name_of(function.wrapped)
    return function.name if type(function) in (Class, Outside) and function.name.isidentifier() else TEXT
