"""The part of the machine that notes events, and decides what becomes of an exception."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Literal

from dagcheck.evaluate.doubt import Choice, Doubt
from dagcheck.evaluate.exceptions import Raised, ancestry
from dagcheck.evaluate.modules import Record
from dagcheck.evaluate.values import (
    UNKNOWN,
    Marks,
    Value,
)
from dagcheck.snapshot.events import Cause, Event, Failure, Use
from dagcheck.snapshot.sites import Gap, Guard, Site, Span, Trail
from dagcheck.spelling import near_miss

Withheld = dict[tuple[Span, str], tuple[Failure, Doubt]]


class Reporter:
    __slots__ = (
        *("choices", "depth", "doubt", "guard", "handlers", "is_adrift", "is_in_task", "record", "risks", "trail"),
        *("trying", "withheld"),
    )

    def __init__(self, path: str) -> None:
        self.record = Record()
        self.trail = Trail.of_module(path)
        self.depth = 0  # of calls
        self.guard: Guard = frozenset()
        self.doubt = Doubt.NONE
        self.choices: tuple[Choice, ...] = ()  # the forks that we are in
        self.withheld: Withheld = {}  # in this arm, as too doubtful
        self.trying: tuple[int, Doubt, list[Failure]] | None = None  # in `each`: its depth, and what has failed
        self.handlers: tuple[frozenset[str], ...] = ()  # what each enclosing `try` catches
        self.risks = 0  # operations so far that might have raised
        self.is_adrift = False  # a statement was abandoned half done, so values may be wrong
        self.is_in_task = False  # in a function that runs after the import

    def depend_on_importer(self) -> None:
        """What the running module does now may differ from one importer to the next, so it cannot be shared."""
        self.record.is_shareable = False

    def depend_on_imports(self) -> None:
        """The answer depends on what else has been imported, so not even task code can be shared."""
        self.depend_on_importer()
        self.record.looks_around = True

    def site(self, span: Span) -> Site:
        return Site(span, self.trail, self.guard)

    def moment(self, span: Span) -> Site:
        """A site for an event, which is the same event in whichever arm it happens."""
        return Site(span, self.trail)

    def note(self, event: Event) -> None:
        self.record.events[event] = None

    def note_use(self, marks: Marks, how: Literal["structure", "code", "base-class", "annotation"], name: str) -> None:
        for mark in () if self.is_in_task else marks:
            if mark.kind != "unstable":
                self.note(Use(mark.site.span, how, name))

    def too_large(self, span: Span) -> Value:
        self.note(Gap("a value is too large to compute", self.moment(span)))
        return UNKNOWN

    def has_picked(self, value: Value) -> bool:
        """Whether an enclosing test of its type, which we could not work out, may keep it from here."""
        return any(each is value for choice in self.choices for each in choice.picked())

    def catches(self, names: Iterable[str]) -> bool:
        """Whether an enclosing `try` catches an exception of these classes."""
        self.depend_on_importer()
        return any(not caught.isdisjoint(names) for caught in self.handlers)

    @contextmanager
    def silenced(self) -> Iterator[None]:
        """Nothing that fails in here is raised or reported."""
        saved, self.doubt, self.handlers = (self.doubt, self.handlers), Doubt.NEVER, ()
        try:
            yield
        finally:
            self.doubt, self.handlers = saved

    def has_failed_since(self, events: int) -> bool:
        """Whether there is a failure among the events past this many."""
        newest = islice(reversed(self.record.events), len(self.record.events) - events)
        return any(type(event) is Failure for event in newest)

    def report(self, failure: Failure, despite: Doubt = Doubt.MUCH) -> Value:
        """An operation raises. Unless the code catches that, evaluation goes on with an unknown value."""
        names = ancestry(failure.exception)
        failure = failure._replace(rests_on_values=True) if despite < Doubt.MUCH else failure
        trying = self.trying if self.trying and self.trying[0] == self.depth else None
        doubt = max(trying[1] if trying else self.doubt, Doubt.MUCH if self.is_adrift else Doubt.NONE)
        is_credible = doubt <= despite and (despite == Doubt.MUCH or not any(map(Choice.may_guard, self.choices)))
        if self.is_in_task and despite < Doubt.SOME:  # the None may be out of date, so it does not even steer
            self.risks += 1
        elif self.catches(names):
            raise Raised(names, failure, is_slip=is_credible and not trying)
        if is_credible and trying:
            trying[2].append(failure)
        elif is_credible:
            self.note(failure)
        elif not trying:
            self.withheld[failure.site.span, failure.message] = failure, despite
        return UNKNOWN

    def fail(
        self,
        exception: str,
        span: Span,
        message: str,
        help: str = "",
        *,
        cause: Cause = "crash",
        subject: str = "",
        despite: Doubt = Doubt.SOME,
    ) -> Value:
        """By default it is reported as a failure that rests on values. One that does not is reported despite MUCH."""
        return self.report(Failure(cause, exception, message, help, self.site(span), subject), despite)

    def fail_to_find(
        self,
        exception: str,
        span: Span,
        message: str,
        name: str,
        choices: Iterable[Value],
        otherwise: str = "",
        *,
        cause: Cause = "crash",
        despite: Doubt = Doubt.SOME,
    ) -> Value:
        """A name or key is not among those that there are."""
        meant = None if self.catches(ancestry(exception)) else near_miss(name, (c for c in choices if type(c) is str))
        help = f"did you mean `{meant}`?" if meant else otherwise
        return self.fail(exception, span, message, help, cause=cause, subject=name, despite=despite)
