"""Where something happens, by which calls, and under which conditions."""

from __future__ import annotations

from typing import Literal

from dagcheck.findings import Place
from dagcheck.records import NamedTuple

Span = Place
RENDERS = "renders "  # before the path of a template file, which is a step on a trail as a call is


class Trail(NamedTuple):
    """The calls under way, innermost first. At the bottom is the module whose top level made the first."""

    caller: Trail | None
    span: Span | None  # of the call; None at the bottom
    name: str  # of the function, or at the bottom the module's path
    verb: str = "calls"

    @staticmethod
    def of_module(path: str) -> Trail:
        return Trail(None, None, path)

    @property
    def note(self) -> str:
        return self.name if self.name.startswith(RENDERS) else f"{self.verb} {self.name.removesuffix('.__init__')}()"


class Condition(NamedTuple):
    """One arm of a choice that cannot be known without running the code."""

    number: int  # the same test may come out differently each time that it runs
    kind: Literal[
        "test",  # of an `if`, `and`, `or` or filter
        "round",  # of a loop whose length is not known
        "option",  # one of the values that a name may have
        "try",  # the body of a `try`, which is entered, but may not run to its end
        "except",
    ]
    test: str = ""  # as written
    holds: bool = True
    place: Place | None = None
    fork: int = 0  # shared by the arms of which only one runs

    def __str__(self) -> str:
        if self.test:
            return f"`{self.test}` is {'true' if self.holds else 'false'}"
        return _UNWRITTEN[self.kind]


_UNWRITTEN = {
    "test": "a condition holds that is only known when the file runs",
    "round": "a loop over unknown items runs",
    "option": "a name has one of several possible values",
    "try": "nothing in a `try` block raises",
    "except": "an exception is caught",
}

Guard = frozenset[Condition]  # they must all hold


def is_certain(guard: Guard) -> bool:
    return all(condition.kind == "try" for condition in guard)


def exclude_each_other(one: Guard, other: Guard) -> bool:
    forks = {condition.fork for condition in one - other if condition.fork}
    return any(condition.fork in forks for condition in other - one)


class Site(NamedTuple):
    """A place, and how evaluation got there."""

    span: Span
    trail: Trail
    guard: Guard = frozenset()

    @property
    def module(self) -> str:
        """The path of the module whose top level led here."""
        trail = self.trail
        while trail.caller:
            trail = trail.caller
        return trail.name

    def coexists(self, other: Site) -> bool:
        """Whether one of the two is sure to be reached whenever the other is."""
        return self.guard <= other.guard or other.guard <= self.guard

    @property
    def perhaps(self) -> Site:
        """Under one more condition, of which nothing is known."""
        return self._replace(guard=self.guard | {Condition(-1, "test")})

    def at(self, span: Span | None) -> Site:
        """The same moment, at one of the call's arguments."""
        return Site(span, self.trail, self.guard) if span else self


class Gap(NamedTuple):
    """Something that could not be followed."""

    reason: str  # a clause: "a task is handed to code outside the project"
    site: Site
