"""Sum up the repeated parses of one file."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from dagcheck.profile.worker.protocol import LineTime, Parse, Tally

NOISE_SECONDS = 0.02
NOISE_SHARE = 0.1


class Past(NamedTuple):
    """What the history holds on a file, before this run."""

    previous: float
    previous_spread: float
    best: float


class Timing(NamedTuple):
    parse: Parse  # with the median of each time
    samples: Sequence[float]  # each parse's total
    past: Past | None = None
    skipped: bool = False  # unchanged, so taken from the history

    @property
    def path(self) -> str:
        return self.parse["path"]

    @property
    def seconds(self) -> float:
        return self.parse["seconds"] or 0

    @property
    def spread(self) -> float:
        return max(self.samples, default=0) - min(self.samples, default=0)

    @property
    def is_ok(self) -> bool:
        return self.parse["outcome"] == "ok"

    @property
    def has_failed(self) -> bool:
        return self.parse["outcome"] not in ("ok", "stopped")

    @property
    def best(self) -> float | None:
        times = [self.seconds] if self.is_ok else []
        return min([*times, self.past.best] if self.past else times, default=None)

    @property
    def change(self) -> float | None:
        """Seconds slower than last time; 0 if that is inside the noise, and None if there is nothing to compare."""
        if self.past is None or not self.is_ok:
            return None
        difference = self.seconds - self.past.previous
        noise = max(NOISE_SECONDS, NOISE_SHARE * self.past.previous, self.spread, self.past.previous_spread)
        return difference if abs(difference) > noise else 0


def summarise(parses: Sequence[Parse]) -> Timing:
    """A file is parsed again only while it succeeds, so a last parse that did not is the result."""
    if parses[-1]["outcome"] != "ok":
        parses = parses[-1:]
    samples = [parse["seconds"] for parse in parses if parse["seconds"] is not None]
    merged = parses[0].copy()
    merged["seconds"] = median(samples) if samples else None
    merged["cpu_seconds"] = median(parse["cpu_seconds"] for parse in parses)
    merged["serialize_seconds"] = median(parse["serialize_seconds"] for parse in parses)
    merged["inputs"] = sorted({path for parse in parses for path in parse["inputs"]})
    merged["sites"] = {
        site: _median_tally([parse["sites"][site] for parse in parses if site in parse["sites"]])
        for site in dict.fromkeys(site for parse in parses for site in parse["sites"])
    }
    merged["lines"] = _median_lines(parses)
    return Timing(merged, samples)


def _median_tally(tallies: Sequence[Tally]) -> Tally:
    return Tally(
        calls=round(median(tally["calls"] for tally in tallies)),
        seconds=median(tally["seconds"] for tally in tallies),
        cpu_seconds=median(tally["cpu_seconds"] for tally in tallies),
        stood_in=any(tally["stood_in"] for tally in tallies),
        imported=any(tally["imported"] for tally in tallies),
        raised=any(tally["raised"] for tally in tallies),
    )


def _median_lines(parses: Sequence[Parse]) -> list[LineTime]:
    """A line that a parse did not sample took no time in it."""
    tables = [{(time["path"], time["line"]): time for time in parse["lines"]} for parse in parses]
    return [
        LineTime(
            path=key[0],
            line=key[1],
            seconds=median(table[key]["seconds"] if key in table else 0 for table in tables),
            cpu_seconds=median(table[key]["cpu_seconds"] if key in table else 0 for table in tables),
        )
        for key in sorted({key for table in tables for key in table})
    ]
