"""The kinds of value that the arguments of DAGs, groups and tasks refuse, as real releases showed when tried."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from typing import Literal

from dagcheck.api.packages import Package, numbers
from dagcheck.api.store import table
from dagcheck.project.types import Airflow

# `partial` is a task that is mapped, and `defaults` one that has the value from `default_args`.
Owner = Literal["dag", "group", "task", "sensor", "partial", "defaults"]
ValueKind = Literal[
    "text", "number", "zero", "negative", "fraction", "flag", "none", "list", "tuple", "dict", "timedelta", "datetime",
    "date",
]  # fmt: skip


class Refusals:
    def __init__(self, airflow: Airflow) -> None:
        data = table("refusals")
        versions = list(enumerate(numbers(release.version) for release in data.releases))
        first = max((number for number, version in versions if version <= (*airflow.oldest, 0)), default=0)
        own = max((number for number, version in versions if version[:2] == airflow.newest), default=None)
        later = min((number for number, version in versions if version[:2] > airflow.newest), default=len(versions) - 1)
        self._package = Package("apache-airflow", data, first, later if own is None else own)
        self.of = cache(self._of)

    def is_read_only(self, attribute: str) -> bool:
        """Of a task, in every release."""
        releases = sum(entry.releases for entry in self._package.entries("attribute", attribute))
        return not self._package.releases & ~releases

    def _of(self, owner: Owner, name: str) -> Mapping[str, str]:
        """Each kind that is refused by all the releases which have the argument, with the newest one's exception."""
        releases: dict[str, int] = {}
        entries = self._package.entries(owner, name)
        for entry in entries:
            releases[entry.kind] = releases.get(entry.kind, 0) | entry.releases & self._package.releases
        refused = [entry for entry in entries if entry.detail and releases[entry.kind] == releases["exists"]]
        return {entry.kind: entry.detail for entry in reversed(refused)}
