"""Tell a real change in parse time from noise, from parses of two versions that were made in turn.

Each round parses both versions back to back, so what slows the machine slows both. A round is then only a vote, for or
against a slowdown, so no freak time outweighs the others. Rounds go on until one side has a clear lead.
"""

from __future__ import annotations

from collections.abc import Sequence
from statistics import median

from dagcheck.records import NamedTuple

FEWEST_ROUNDS, MOST_ROUNDS = 5, 40
# If noise sways one vote in five, these give a false alarm once in 65,000 files, and a miss once in 1,000.
LEAD_TO_FAIL, LEAD_TO_PASS = 8, 5
SMALLEST_SECONDS = 0.005  # two processes that run the same code can differ steadily by a millisecond or so
SMALLEST_SHARE = 0.05


class Round(NamedTuple):
    base: float  # 0 for a file that the base lacks
    now: float  # 0 for a file that has been removed


class Change(NamedTuple):
    rounds: Sequence[Round]
    allowed: float | None  # the budget, as a share of the base's time

    @property
    def base(self) -> float:
        return median(each.base for each in self.rounds)

    @property
    def now(self) -> float:
        return median(each.now for each in self.rounds)

    @property
    def seconds(self) -> float:
        """How much slower it is now; 0 if that is inside the noise."""
        differences = [each.now - each.base for each in self.rounds]
        typical = median(differences)
        agreeing = sum(difference * typical > 0 for difference in differences)
        is_clear = agreeing > 0.8 * len(differences) and abs(typical) > max(
            SMALLEST_SECONDS, SMALLEST_SHARE * self.base
        )
        return typical if is_clear or self.is_over_budget else 0

    @property
    def is_over_budget(self) -> bool:
        return self._verdict is True

    @property
    def is_settled(self) -> bool:
        return self._verdict is not None

    @property
    def _verdict(self) -> bool | None:
        if self.allowed is None or not self.base:
            return False
        lead = 0
        for base, now in self.rounds:
            lead += 1 if now - base > max(self.allowed * base, SMALLEST_SECONDS) else -1
            if lead >= LEAD_TO_FAIL or lead <= -LEAD_TO_PASS:
                return lead > 0
        return None


class Comparison(NamedTuple):
    ref: str
    commit: str
    files: dict[str, Change]  # without those that did not load in one of the versions
    total: Change | None

    @property
    def is_over_budget(self) -> bool:
        return any(change and change.is_over_budget for change in (self.total, *self.files.values()))


def total_of(changes: Sequence[Change], allowed: float | None) -> Change | None:
    """Over the rounds that every file took part in."""
    if not changes:
        return None
    rounds = zip(*(change.rounds for change in changes), strict=False)
    return Change([Round(sum(r.base for r in each), sum(r.now for r in each)) for each in rounds], allowed)
