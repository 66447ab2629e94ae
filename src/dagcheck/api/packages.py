"""Which of a package's indexed releases a project may run on."""

from __future__ import annotations

import re
from functools import cache

from dagcheck.api.store import Entry, Release, Table, provider_names, table
from dagcheck.project.types import Airflow, Requirements
from dagcheck.project.version import NEWEST, UNKNOWN
from dagcheck.records import NamedTuple

PROVIDERS = "airflow.providers"
Numbers = tuple[int, ...]
_ENDLESS = 10**6
_BEFORE_3 = (2, 10)  # a provider that came out before this Airflow was not written for Airflow 3


class Package(NamedTuple):
    name: str  # of the distribution, or "python"
    table: Table
    first: int
    last: int
    is_indexed: bool = True  # otherwise the project's release lies beyond these, which only stand in for it
    may_be_newer: bool = False  # than any in the index, as nothing holds it back

    @property
    def releases(self) -> int:
        return Entry(self.first, self.last, "").releases

    def entries(self, key: str, name: str) -> list[Entry]:
        return [each for each in self.table.entries(key, name) if each.first <= self.last and each.last >= self.first]

    def history(self, key: str, name: str) -> list[Entry]:
        """Of a member or a submodule, in all releases."""
        return self.table.entries(key, name) + self.table.entries(f"{key}.{name}", "")


class Packages:
    def __init__(self, airflow: Airflow, requirements: Requirements) -> None:
        # A project that names no release may be an old one, and so may its providers.
        self.airflow = airflow._replace(oldest=(2, 0)) if airflow[:2] == UNKNOWN[:2] else airflow
        self.python = requirements.python
        self.pins = {pin.name: pin.specifier for pin in requirements.pins}
        self._listed = requirements.names
        self._fit = cache(self._fit_file)
        self.holding = cache(self._holding)

    def _holding(self, key: str) -> Package | None:
        """The package in which a module or a class would be."""
        parts = key.partition(":")[0].split(".")
        if parts[:2] == PROVIDERS.split("."):
            names = (".".join(parts[2:end]) for end in (4, 3))
            return next((self._fit(f"providers/{name}") for name in names if name in provider_names()), None)
        return self._fit(parts[0] if parts[0] in ("airflow", "pendulum", "kubernetes") else "python")

    def _fit_file(self, file: str) -> Package:
        data = table(file)
        versions = [numbers(release.version) for release in data.releases]
        if file == "airflow":
            return Package("apache-airflow", data, *_minors(versions, self.airflow.oldest, self.airflow.newest))
        if file == "python":
            # Each release of Python is there, so one that is older or newer is like its neighbour.
            first, last, _ = _minors(versions, *(self.python or ((3, 0), (3, _ENDLESS))))
            return Package(file, data, first, last)
        name = "apache-airflow-" + re.sub("[./]", "-", file) if "/" in file else file
        first, last, is_indexed = self._beside_airflow(data.releases) if "/" in file else (0, len(versions) - 1, True)
        low, high = _bounds(self.pins.get(name, ""))
        may_be_newer = "/" in file and last == len(versions) - 1 and high > versions[-1] and self._is_loose(name)
        if name not in self.pins:
            return Package(name, data, first, last, is_indexed, may_be_newer)
        below = max((number for number, version in enumerate(versions) if version <= low), default=0)
        above = min((number for number, version in enumerate(versions) if version >= high), default=len(versions) - 1)
        if max(first, below) <= min(last, above) and low != high and high[0] == _ENDLESS:
            below, above = max(first, below), min(last, above)
        elif self.airflow.oldest >= (3, 0) and numbers(data.releases[above].beside) < _BEFORE_3 and "/" in file:
            above = max(above, last)  # such a pin is likely left over from Airflow 2
        return Package(name, data, below, max(below, above), low <= versions[-1] and high >= versions[0], may_be_newer)

    def _is_loose(self, provider: str) -> bool:
        """One that the project does not list comes with its Airflow, whose own operators are in `standard`."""
        is_any_airflow = self.airflow.oldest < self.airflow.newest >= NEWEST and not provider.endswith("-standard")
        return is_any_airflow or provider in self._listed or provider in self.pins

    def _beside_airflow(self, releases: list[Release]) -> tuple[int, int, bool]:
        """From the release of the oldest Airflow's day to the first that needs more than the newest Airflow.

        The last release that fits may lie just before that one, and may not be in the index.
        """
        oldest, newest = self.airflow.oldest, self.airflow.newest
        current = [number for number, each in enumerate(releases) if numbers(each.beside)[:2] >= oldest]
        too_new = [number for number, each in enumerate(releases) if numbers(each.needs)[:2] > newest]
        end = len(releases) - 1
        first, last = min(current, default=end), min(too_new, default=end)
        return min(first, last), last, 0 not in too_new and (not current or numbers(releases[-1].beside)[:2] >= oldest)


def numbers(version: str) -> Numbers:
    """Always three. A release candidate counts as its release."""
    digits = re.findall(r"\d+", re.split(r"[^\d.]", version)[0])
    return (*map(int, digits), 0, 0, 0)[:3]


def _minors(versions: list[Numbers], oldest: Numbers, newest: Numbers) -> tuple[int, int, bool]:
    end = len(versions) - 1
    first = min((number for number, version in enumerate(versions) if version[:2] >= oldest), default=end)
    last = max((number for number, version in enumerate(versions) if version[:2] <= newest), default=0)
    return first, last, versions[0][:2] <= newest <= versions[-1][:2]


def _bounds(specifier: str) -> tuple[Numbers, Numbers]:
    """The least and the greatest version that a specifier may allow."""
    lows: list[Numbers] = [(0, 0, 0)]
    highs: list[Numbers] = [(_ENDLESS, 0, 0)]
    for operator, version, star in re.findall(r"([=~<>!]=*)\s*v?(\d+(?:\.\d+)*)(\.\*)?", specifier):
        fixed = version.count(".") + (operator != "~=")
        if operator[0] in "=~>":
            lows.append(numbers(version))
        if operator == "~=" or (star and operator == "=="):
            highs.append((*numbers(version)[:fixed], _ENDLESS))
        elif operator[0] in "=<":
            highs.append(numbers(version))
    return max(lows), min(highs)
