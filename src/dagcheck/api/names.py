"""Follows a dotted name through aliases and base classes to all that it may be in the releases that fit."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache
from typing import Any

from dagcheck.api.memo import Memo
from dagcheck.api.packages import PROVIDERS, Package, Packages
from dagcheck.api.store import Entry, provider_names
from dagcheck.records import NamedTuple

_PARTS = re.compile(r"\(\)|[^.(]+|\(")


class Definition(NamedTuple):
    kind: str  # as in an entry, or `module`, `instance`, `result` (an instance, perhaps of a subclass) or `bound`
    detail: Any = None  # for a module, a class or an instance: the key of its namespace


class Member(NamedTuple):
    kind: str  # of its owner: one of NAMESPACES
    key: str
    name: str


UNKNOWN = Definition("value")
FUNCTIONS = ("function", "method", "bound")
NAMESPACES = ("module", "class", "instance", "result")
_INSTANCES = ("instance", "result")
# The bases of a class in some releases: for each in turn, all that it may be.
Bases = list[list[Definition]]


@cache
def parts_of(origin: str) -> list[str]:
    return _PARTS.findall(origin)


class Names:
    """No definitions means that a name is surely absent. Where that is not sure, one of them is UNKNOWN."""

    def __init__(self, packages: Packages) -> None:
        self.packages = packages
        self.entries = cache(self._entries)
        self.root = cache(self._root)
        self.member: Memo[Member, list[Definition]] = Memo(self._member, [])

    def resolve(self, origin: str) -> list[Definition]:
        if ":" in origin:
            return [Definition("class", origin)]
        first, *rest = parts_of(origin) or [""]
        found = self.root(first)
        for part in rest:
            found = self.step(found, part)
        return found

    def _root(self, name: str) -> list[Definition]:
        """Another package may stand in for a module that Python has dropped, so none is absent."""
        return self._module(name) or [UNKNOWN]

    def step(self, owners: list[Definition], part: str) -> list[Definition]:
        """`part` is an attribute, or `()`."""
        if part == "()":
            return self._results(owners)
        if len(owners) == 1:
            kind, key = owners[0]
            return self.member(Member(kind, key, part)) if kind in NAMESPACES else [UNKNOWN]
        if any(each.kind == "module" for each in owners):  # and not the function of the same name
            owners = [each for each in owners if each.kind not in (*FUNCTIONS, "returns")]
        return _distinct([found for owner in owners for found in self.step([owner], part)])

    def _results(self, callees: list[Definition]) -> list[Definition]:
        """A module is not called: it has the name of a function beside it."""
        callees = [each for each in callees if each.kind != "module"] or callees
        classes = [each for kind, origin in callees if kind == "returns" for each in self.resolve(origin)]
        results = [Definition("result", key) for kind, key in classes if kind == "class"]
        others = [each for each in callees if not (results and each.kind in (*FUNCTIONS, "returns"))]
        return _distinct(
            results + [Definition("instance", key) if kind == "class" else UNKNOWN for kind, key in others]
        )

    def _entries(self, key: str, name: str = "") -> list[Entry]:
        package = self.packages.holding(key)
        return package.entries(key, name) if package else []

    def facts(self, key: str, kind: str) -> list[Any]:
        return [each.detail for each in self.entries(key) if each.kind == kind]

    def lacking(self, key: str, entries: list[Entry]) -> list[Entry]:
        """The facts about a namespace in the releases where it has none of these entries."""
        package = self.packages.holding(key)
        releases = package.releases if package else 0
        for entry in entries:
            releases &= ~entry.releases
        return [fact for fact in self.entries(key) if fact.releases & releases]

    def bases(self, facts: list[Entry]) -> list[Bases]:
        """A release whose base is not in the project's Airflow cannot be the one that is installed."""
        variants = [[self.resolve(base) for base in fact.detail] for fact in facts if fact.kind == "bases"]
        return list(filter(all, variants)) or [[base or [UNKNOWN] for base in variant] for variant in variants]

    def _module(self, name: str) -> list[Definition]:
        is_group = name.startswith(PROVIDERS) and name in _provider_groups()
        return [Definition("module", name)] if is_group or (name and self.entries(name)) else []

    def _member(self, member: Member) -> list[Definition]:
        owner, key, name = member
        package = self.packages.holding(key)
        submodule = self._module(f"{key}.{name}") if owner == "module" else []
        if package is None or not name.isidentifier():
            return submodule or [UNKNOWN]
        is_instance, entries = owner in _INSTANCES, self.entries(key, name)
        own = [entry for entry in entries if entry.kind != "attribute"]
        found = [each for entry in own for each in self._defined_by(entry, owner)] + submodule
        if not submodule:
            facts = self.lacking(key, own)
            more = self._starred(facts, name) if owner == "module" else self._inherited(facts, member)
            found = more + found if own and facts and facts[0].last > own[0].last else found + more
            if any(fact.kind == "open" or (fact.kind == "open-instances" and is_instance) for fact in facts):
                found.append(UNKNOWN)
        if not found and (entries or owner == "result" or name.startswith("_") or not _is_judged(package, key, name)):
            return [UNKNOWN]
        return _distinct(found)

    def _defined_by(self, entry: Entry, owner: str) -> list[Definition]:
        if entry.kind == "is":
            return self.resolve(entry.detail)
        return [Definition("bound" if entry.kind == "method" and owner in _INSTANCES else entry.kind, entry.detail)]

    def _starred(self, facts: list[Entry], name: str) -> list[Definition]:
        sources = (self.resolve(fact.detail) or [UNKNOWN] for fact in facts if fact.kind == "star")
        return [each for source in sources for each in self.step(source, name)]

    def _inherited(self, facts: list[Entry], member: Member) -> list[Definition]:
        result: list[Definition] = []
        for variant in self.bases(facts):
            owners = [
                [each._replace(kind=member.kind) if each.kind == "class" else UNKNOWN for each in base]
                for base in variant
            ]
            having = [(base, found) for base in owners if (found := self.step(base, member.name))]
            while len(having) > 1 and self._is_overridden(having[0][0], [base for base, _ in having[1:]], member.name):
                del having[0]
            result += having[0][1] if having else ()
        return result

    def _is_overridden(self, base: list[Definition], later: Bases, name: str) -> bool:
        """Whether a base has the name only from an ancestor of a later base, which defines it anew."""
        homes, rivals = self._homes(base, name), self._homes([each for other in later for each in other], name)
        below = {ancestor for rival in rivals for ancestor in self.lineage([rival])[1:]}
        return bool(homes) and below.issuperset(homes) and not set(homes).issuperset(rivals)

    def _homes(self, classes: list[Definition], name: str) -> list[str]:
        lineage = self.lineage([each.detail for each in classes if each.kind in NAMESPACES])
        return [key for key in lineage if any(entry.kind != "attribute" for entry in self.entries(key, name))]

    def lineage(self, keys: list[str]) -> list[str]:
        """These classes and their ancestors in any release, nearest first."""
        keys = list(keys)
        for key in keys:
            bases = (base for variant in self.bases(self.entries(key)) for base in variant)
            found = dict.fromkeys(each.detail for base in bases for each in base if each.kind == "class")
            keys += [each for each in found if each not in keys]
        return keys


@cache
def _provider_groups() -> frozenset[str]:
    """The packages that hold providers, such as `airflow.providers.apache`."""
    return frozenset({PROVIDERS, *(f"{PROVIDERS}.{name}".rpartition(".")[0] for name in provider_names())})


def _is_judged(package: Package, key: str, name: str) -> bool:
    """Of a release beyond the index, it is known only that what had gone does not come back."""
    return package.is_indexed or any(entry.last < package.first for entry in package.history(key, name))


def _distinct(definitions: Iterable[Definition]) -> list[Definition]:
    result: list[Definition] = []
    for each in definitions:
        if each not in result:
            result.append(each)
    return result
