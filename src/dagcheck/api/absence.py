"""Says why a name is not there, and what is."""

from __future__ import annotations

from collections.abc import Iterator

from dagcheck.api.names import NAMESPACES, Definition, Names, parts_of
from dagcheck.api.packages import PROVIDERS, Package
from dagcheck.api.store import provider_names
from dagcheck.datafiles import load


class Absence:
    """The first part of an origin that no fitting release has."""

    def __init__(self, names: Names, owner: str, name: str, owners: list[Definition]) -> None:
        self._names = names
        self._owners = [each for each in owners if each.kind in NAMESPACES]
        self.owner = owner  # the origin up to there
        self.name = name
        self.origin = f"{owner}.{name}"
        self.in_module = all(each.kind == "module" for each in owners)  # and not in a class or an instance
        self.package = self._package(self._owners[0].detail)
        history = self.package.history(self._owners[0].detail, name)
        versions = [release.version for release in self.package.table.releases]
        gone = [entry.last + 1 for entry in history if entry.last < self.package.first]
        to_come = [entry.first for entry in history if entry.first > self.package.last]
        # The first indexed release of the package that has it no more, or that has it.
        self.removed = versions[max(gone)] if gone else None
        self.added = versions[min(to_come)] if to_come else None

    def neighbours(self) -> list[str]:
        """The names that are there."""
        keys, found = [each.detail for each in self._owners], set()
        for key in keys:
            table = self._package(key).table
            children = (child.removeprefix(f"{key}.") for child in table.keys_from(f"{key}."))
            found |= {name for name in table.names(key) if self._names.entries(key, name)}
            found |= {name for name in children if name.isidentifier() and self._names.entries(f"{key}.{name}")}
            sources = [base for bases in self._names.facts(key, "bases") for base in bases]
            for source in sources + self._names.facts(key, "star"):
                more = (each.detail for each in self._names.resolve(source) if each.kind in NAMESPACES)
                keys += [other for other in more if other not in keys and self._names.packages.holding(other)]
        return sorted(name for name in found if not name.startswith("_"))

    def homes(self, name: str) -> list[str]:
        """The modules that define a class or function of this name, nearest first."""
        return list(self._homes(name))

    def advice(self) -> str | None:
        """What to use in its place, to be read after "use". Empty if it is simply to be deleted."""
        advice: str | None = load("api/data/advice.toml")["names"].get(self.origin)
        return advice

    def _homes(self, name: str) -> Iterator[str]:
        packages = {self.package.name: self.package}
        if self.owner.partition(".")[0] == "airflow":
            others = map(self._package, ["airflow", *(f"{PROVIDERS}.{each}" for each in sorted(provider_names()))])
            packages |= {each.name: each for each in others if each.is_indexed}
        for package in packages.values():
            for key in package.table.keys_holding(name):
                is_public = ":" not in key and "._" not in key
                if is_public and any(each.kind in ("class", "function") for each in package.entries(key, name)):
                    yield key

    def _package(self, key: str) -> Package:
        package = self._names.packages.holding(key)
        assert package  # nothing is absent from a package that is not indexed
        return package


def find_absence(names: Names, origin: str) -> Absence | None:
    owner, *rest = parts_of(origin) or [""]
    owners = names.root(owner)
    for part in rest:
        if not (found := names.step(owners, part)):
            return Absence(names, owner, part, owners)
        owner, owners = owner + part if part == "()" else f"{owner}.{part}", found
    return None
