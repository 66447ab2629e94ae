"""What a profile is asked to do, and what it yields."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from dagcheck.findings import Report
from dagcheck.profile.capacity import Capacity
from dagcheck.profile.causes import Cause
from dagcheck.profile.comparison import Comparison
from dagcheck.profile.costs import Cost
from dagcheck.profile.interpreter import Interpreter
from dagcheck.profile.timing import Timing
from dagcheck.profile.worker.protocol import Guards, Interception
from dagcheck.records import NamedTuple


class Options(NamedTuple):
    variables: Mapping[str, str]
    live: bool
    fork: bool
    jobs: int
    repeats: int
    timeout: float
    budget: float | None  # seconds
    base: str | None  # the revision to compare with
    slowdown: float | None  # the budget against it, as a share of its time
    slowest_first: bool
    history: Path | None
    reset_history: bool
    skip_unchanged: bool


class Profile(NamedTuple):
    report: Report  # with the findings of the measured files
    interpreter: Interpreter
    options: Options
    guards: Guards | None  # None if every file was unchanged, so nothing ran
    timings: Sequence[Timing]  # in the order asked for
    verdicts: Sequence[Cost]  # one for each cost finding
    unflagged: Sequence[Cost]
    causes: Sequence[Cause]
    capacities: Sequence[Capacity]
    comparison: Comparison | None
    warnings: Sequence[str]

    @property
    def seconds(self) -> float:
        return sum(timing.seconds for timing in self.timings)

    @property
    def interceptions(self) -> list[Interception]:
        """With the calls of one pass over all the files."""
        calls: Counter[tuple[str, int, str, str, str]] = Counter()
        for timing in self.timings:
            for each in timing.parse["interceptions"]:
                calls[each["path"], each["line"], each["kind"], each["target"], each["answer"]] += each["calls"]
        return [
            Interception(path=path, line=line, kind=kind, target=target, answer=answer, calls=count)
            for (path, line, kind, target, answer), count in sorted(calls.items())
        ]

    def is_over_budget(self, timing: Timing) -> bool:
        change = self.comparison.files.get(timing.path) if self.comparison else None
        return self.is_too_slow(timing) or bool(change and change.is_over_budget)

    def is_too_slow(self, timing: Timing) -> bool:
        return self.options.budget is not None and timing.seconds > self.options.budget

    @property
    def has_failed(self) -> bool:
        has_slowed = self.comparison is not None and self.comparison.is_over_budget
        return has_slowed or any(not timing.is_ok or self.is_too_slow(timing) for timing in self.timings)
