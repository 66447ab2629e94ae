"""Sum up the repeated parses of one file."""

from __future__ import annotations

from collections.abc import Sequence

from dagcheck.profile.worker.protocol import Parse
from dagcheck.records import NamedTuple

NOISE_SECONDS = 0.02
NOISE_SHARE = 0.1


class Past(NamedTuple):
    """What the history holds on a file, before this run."""

    previous: float
    previous_spread: float
    best: float


class Timing(NamedTuple):
    parse: Parse  # the one whose time is the median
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
    # All figures come from the one parse in the middle, so that the parts add up to the whole.
    middle = sorted(parses, key=lambda parse: parse["seconds"] or 0)[(len(parses) - 1) // 2].copy()
    middle["inputs"] = sorted({path for parse in parses for path in parse["inputs"]})
    return Timing(middle, samples)
