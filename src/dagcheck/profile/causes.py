"""What the time went on: each cause, summed over the lines and files that pay for it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from dagcheck.findings import Finding
from dagcheck.profile.timing import Timing
from dagcheck.profile.worker.protocol import OWN_IMPORTS, Line, Part, PartKind
from dagcheck.records import NamedTuple

EXPLAINED_SHARE = 0.9  # a list of causes is not cut short of this

Key = TypeVar("Key")


class Setting(NamedTuple):
    """What makes `check` report a cause."""

    key: str  # "heavy-imports", or "costly-calls.network"
    value: str

    def __str__(self) -> str:
        return f'{self.key} = ["{self.value}"]'


class Payment(NamedTuple):
    dag_file: str
    part: Part


class Cause(NamedTuple):
    kind: PartKind
    name: str
    payments: Sequence[Payment]
    finding: Finding | None  # the costliest, if rules flag it
    is_stand_in: bool  # the time is that of the guard's answer, and not of the real call
    setting: Setting | None = None

    @property
    def seconds(self) -> float:
        return sum(payment.part["seconds"] for payment in self.payments)

    @property
    def cpu_seconds(self) -> float:
        # Both are sampled, so for a small cause this could come out as the greater.
        return min(sum(payment.part["cpu_seconds"] for payment in self.payments), self.seconds)

    @property
    def files(self) -> dict[str, float]:
        return _summed((payment.dag_file, payment.part["seconds"]) for payment in self.payments)

    @property
    def places(self) -> dict[Line, float]:
        """Slowest first, as are the files and what is inside."""
        return _summed(((part["path"], part["line"]), part["seconds"]) for _, part in self.payments if part["path"])

    @property
    def inside(self) -> dict[str, float]:
        """The other libraries that it loaded or called; or, for building tasks, the classes."""
        if self.kind == "tasks":
            names = (part["names"][0].partition("()")[0].rpartition(".")[2] for _, part in self.payments)
            return _summed(zip(names, (part["seconds"] for _, part in self.payments), strict=True))
        return _summed(entry for _, part in self.payments for entry in part["inside"].items())


class _Identity(NamedTuple):
    kind: PartKind
    name: str
    rule: str = ""
    is_stand_in: bool = False


def causes_of(timings: Sequence[Timing], findings: Mapping[str, Finding]) -> list[Cause]:
    """Slowest first. `findings` are by site."""
    groups: defaultdict[_Identity, list[Payment]] = defaultdict(list)
    for timing in timings:
        for part in timing.parse["parts"]:
            groups[_identity(part, timing, findings)].append(Payment(timing.path, part))
    causes = []
    for identity, payments in groups.items():
        costliest = next(iter(_summed((part["site"] or "", part["seconds"]) for _, part in payments)))
        causes.append(Cause(identity.kind, identity.name, payments, findings.get(costliest), identity.is_stand_in))
    return sorted(causes, key=lambda cause: (-cause.seconds, cause.name))


def leading(causes: Sequence[Cause], total: float) -> Sequence[Cause]:
    """The fewest that explain the time."""
    explained = 0.0
    for count, cause in enumerate(causes, 1):
        if (explained := explained + cause.seconds) >= EXPLAINED_SHARE * total:
            return causes[:count]
    return causes


def _identity(part: Part, timing: Timing, findings: Mapping[str, Finding]) -> _Identity:
    kind, name = part["kind"], part["names"][0]
    if (site := part["site"]) is not None and site in findings:
        rule = findings[site].rule
        is_stand_in = kind != "import" and timing.parse["sites"][site]["stood_in"]
        return _Identity(kind, name, rule, is_stand_in)
    if kind == "code" and name != OWN_IMPORTS:
        return _Identity(kind, part["path"] if name.startswith("<") else f"{name} in {part['path']}")
    return _Identity(kind, "building DAGs and tasks" if kind == "tasks" else name)


def _summed(entries: Iterable[tuple[Key, float]]) -> dict[Key, float]:
    sums: defaultdict[Key, float] = defaultdict(float)
    for key, seconds in entries:
        sums[key] += seconds
    return dict(sorted(sums.items(), key=lambda entry: -entry[1]))
