"""Says why a name is not there, and what is."""

from __future__ import annotations

from functools import cache

from dagcheck.api.names import NAMESPACES, UNKNOWN, Definition, Names, parts_of
from dagcheck.api.packages import PROVIDERS, Package
from dagcheck.api.store import provider_names
from dagcheck.datafiles import load
from dagcheck.spelling import edits, near_miss


class Absence:
    """The first part of an origin that no fitting release has."""

    def __init__(self, names: Names, owner: str, name: str, owners: list[Definition]) -> None:
        self._names = names
        self._owners = [each for each in owners if each.kind in NAMESPACES]
        self.home = cache(self._home)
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

    def is_slip(self) -> bool:
        """An instance may have gained any attribute, but hardly one that is a letter away from a member's name."""
        if len(self.name) < 5 or not self.name[0].isalpha() or not self.package.is_indexed:
            return False
        keys = self._namespaces()
        if keys is None or any(
            self._names.entries(key, self.name) or self._names.facts(key, "answers-all") for key in keys
        ):
            return False
        known = (name for key in keys for name in self._package(key).table.names(key))
        return any(edits(self.name, name, 1) == 1 and self.name not in (f"{name}s", name[:-1]) for name in known)

    def may_be_new(self, wanted: str | None) -> bool:
        """Whether a release beyond the index may have added it, as nothing shows it to be a mistake."""
        if not self.package.may_be_newer or self.removed or near_miss(self.name, self.neighbours()):
            return False
        return not (wanted and self.in_module and self.home(wanted))

    def _namespaces(self) -> list[str] | None:
        """The keys of the owners, and of all that they inherit from. None if one is not known."""
        keys = [each.detail for each in self._owners]
        for key in keys:
            sources = [base for bases in self._names.facts(key, "bases") for base in bases]
            for kind, other in (
                each for source in sources + self._names.facts(key, "star") for each in self._names.resolve(source)
            ):
                if kind not in NAMESPACES:
                    return None
                keys += [other] if other not in keys else []
        return keys

    def neighbours(self) -> list[str]:
        """The names that are there."""
        found = set()
        for key in self._namespaces() or [each.detail for each in self._owners]:
            table = self._package(key).table
            children = (child.removeprefix(f"{key}.") for child in table.keys_from(f"{key}."))
            found |= {name for name in table.names(key) if self._names.entries(key, name)}
            found |= {name for name in children if name.isidentifier() and self._names.entries(f"{key}.{name}")}
        return sorted(name for name in found if not name.startswith("_"))

    def advice(self, wanted: str | None = None) -> str | None:
        """What to use in its place, to be read after "use". Empty if it is simply to be deleted."""
        tables: dict[str, dict[str, str]] = load("api/data/advice.toml")
        if self.origin.startswith(PROVIDERS):
            return tables["providers"].get(wanted or self.name) if self.removed else None
        return tables["names"].get(self.origin) if self.removed and self.removed >= "3" else None

    def _home(self, name: str) -> str | None:
        """The nearest module that defines a class or function of this name."""
        packages = {self.package.name: self.package}
        if self.owner.partition(".")[0] == "airflow":
            others = map(self._package, ["airflow", *(f"{PROVIDERS}.{each}" for each in sorted(provider_names()))])
            packages |= {each.name: each for each in others if each.is_indexed}
        for package in packages.values():
            for key in package.table.keys_holding(name):
                is_public = ":" not in key and "._" not in key
                if is_public and any(each.kind in ("class", "function") for each in package.entries(key, name)):
                    return key
        return None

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
        is_instance = all(each.kind in ("instance", "result") for each in owners)
        if is_instance and found == [UNKNOWN] and (absence := Absence(names, owner, part, owners)).is_slip():
            return absence
        owner, owners = owner + part if part == "()" else f"{owner}.{part}", found
    return None
