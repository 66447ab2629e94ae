"""Join the timings to the findings: a verdict for each, and the slow lines that no rule flagged."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Literal

from dagcheck.findings import Finding
from dagcheck.profile.sites import is_import, site_id
from dagcheck.profile.timing import Timing
from dagcheck.profile.worker.protocol import Line
from dagcheck.records import NamedTuple

Status = Literal["confirmed", "negligible", "blocked", "not-run"]

SLOW_SECONDS = 0.05  # in one parse of one file; several samples, so not an accident of sampling


class Cost(NamedTuple):
    """What one place costs in one pass over the files."""

    path: str
    line: int
    finding: Finding | None  # None if no rule flagged it
    status: Status
    calls: int | None  # None for an unflagged line, which is sampled and not counted
    files: Mapping[str, float | None]  # the seconds in each file that ran it; None where it was blocked or stubbed
    cpu_seconds: float

    @property
    def seconds(self) -> float | None:
        if self.status in ("blocked", "not-run"):
            return None
        return sum(seconds or 0 for seconds in self.files.values())


def verdict(finding: Finding, timings: Sequence[Timing]) -> Cost:
    site = site_id(finding)
    tallies = {timing.path: timing.parse["sites"][site] for timing in timings if site in timing.parse["sites"]}
    # A library that tries the network while it loads has still been imported, and timed.
    measured = {path: tally for path, tally in tallies.items() if is_import(finding) or not tally["stood_in"]}
    status: Status = "confirmed"
    # An import that failed, as when the library is not installed here, says nothing of what it costs where it is.
    if not tallies or (is_import(finding) and all(tally["raised"] for tally in tallies.values())):
        status = "not-run"
    elif len(measured) < len(tallies):
        status = "blocked"
    elif is_import(finding) and not any(tally["imported"] for tally in tallies.values()):
        status = "negligible"
    return Cost(
        finding.place.path,
        finding.place.line,
        finding,
        status,
        calls=sum(tally["calls"] for tally in tallies.values()),
        files={path: measured[path]["seconds"] if path in measured else None for path in tallies},
        cpu_seconds=sum(tally["cpu_seconds"] for tally in measured.values()),
    )


def unflagged_lines(timings: Sequence[Timing]) -> list[Cost]:
    seconds: defaultdict[Line, defaultdict[str, float]] = defaultdict(lambda: defaultdict(float))
    cpu_seconds: defaultdict[Line, float] = defaultdict(float)
    for timing in timings:
        for part in timing.parse["parts"]:
            if part["path"] and part["site"] is None:
                seconds[part["path"], part["line"]][timing.path] += part["seconds"]
                cpu_seconds[part["path"], part["line"]] += part["cpu_seconds"]
    costs = [
        Cost(path, line, finding=None, status="confirmed", calls=None, files=files, cpu_seconds=cpu_seconds[path, line])
        for (path, line), files in seconds.items()
        if max(files.values()) >= SLOW_SECONDS
    ]
    return slowest_first(costs)


def slowest_first(costs: Sequence[Cost]) -> list[Cost]:
    return sorted(costs, key=lambda cost: (-(cost.seconds or 0), -(cost.calls or 0), cost.path, cost.line))
