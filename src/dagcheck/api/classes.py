"""What is known of a library's class, in the releases that fit. Each answer is worked out when it is first wanted."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import timedelta
from functools import cached_property
from typing import Any, Literal

from dagcheck.api.constructors import UNKNOWN_CONSTRUCTOR, Constructor, Constructors, either, signature_of
from dagcheck.api.names import Definition, Names
from dagcheck.records import NamedTuple

Kind = Literal["operator", "sensor", "hook", "sql-hook", "other"]
_KINDS: dict[str, Kind] = {
    "BaseSensorOperator": "sensor",
    "BaseOperator": "operator",
    "DbApiHook": "sql-hook",
    "BaseHook": "hook",
}
_CONCRETE = ("airflow.providers.", "airflow.operators.", "airflow.sensors.")
_STOCK = ("poke", 7 * 24 * 3600)


class Words(NamedTuple):
    """A list that differs between releases."""

    always: frozenset[str] = frozenset()  # in every release that fits
    sometimes: frozenset[str] = frozenset()  # in at least one
    is_complete: bool = False  # no release has any other

    def lacks(self, word: str) -> bool:
        return self.is_complete and word not in self.sometimes


class ClassInfo:
    def __init__(self, names: Names, constructors: Constructors, definitions: list[Definition]) -> None:
        self._names = names
        self._constructors = constructors
        self._definitions = [each for each in definitions if each.kind != "module"]

    @cached_property
    def _lineage(self) -> list[str]:
        return self._names.lineage([each.detail for each in self._definitions if each.kind == "class"])

    @cached_property
    def ancestors(self) -> tuple[str, ...]:
        """Where it and each of its bases is defined, in any release."""
        return tuple(key.replace(":", ".") for key in self._lineage)

    @cached_property
    def ancestor_names(self) -> frozenset[str]:
        """Its own name and those of its bases, such as `BranchMixIn`."""
        return frozenset(key.partition(":")[2] for key in self._lineage)

    @cached_property
    def kind(self) -> Kind:
        return next((kind for base, kind in _KINDS.items() if base in self.ancestor_names), "other")

    @property
    def is_task(self) -> bool:
        return self.kind in ("operator", "sensor")

    @property
    def empty(self) -> bool:
        """Its tasks never reach a worker."""
        return not self.ancestor_names.isdisjoint(("EmptyOperator", "DummyOperator"))

    @cached_property
    def constructor(self) -> Constructor:
        return either(
            [
                (self._constructors.of(each.detail) or Constructor()) if each.kind == "class" else UNKNOWN_CONSTRUCTOR
                for each in self._definitions
            ]
        )

    @cached_property
    def redefined(self) -> frozenset[str]:
        """The parameters that an operator's own constructors name, take out or set, and so may treat as they like."""
        keys = (key for key in self._lineage if key.partition(":")[2] not in _KINDS)
        constructors = [each.detail for key in keys for each in self._names.entries(key, "__init__") if each.detail]
        named = (signature_of(each["signature"]).keywords for each in constructors)
        others = (each.get(part, ()) for each in constructors for part in ("takes", "gives"))
        return frozenset[str]().union(*named, *others) - {"task_id"}

    @cached_property
    def template_fields(self) -> Words:
        fields = self._collection(self._names.step(self._definitions, "template_fields"))
        return fields._replace(is_complete=False) if self._has_fact("more-fields") else fields

    @cached_property
    def template_ext(self) -> Words:
        return self._collection(self._names.step(self._definitions, "template_ext"))

    @cached_property
    def renders(self) -> bool:
        """It has a hand in the rendering of its templates, beyond what BaseOperator does."""
        return self._has_fact("renders")

    def has_member(self, name: str) -> bool:
        """Whether it or a base defines it or takes it, in any release."""
        return name in self.constructor.accepted or any(self._names.entries(key, name) for key in self._lineage)

    def overrides(self, method: str) -> bool:
        """Whether it has a version of its own of one of BaseOperator's methods, in any release."""
        return any(self._names.entries(key, method) for key in self._lineage if key.startswith(_CONCRETE))

    @cached_property
    def connects(self) -> bool:
        """Its constructor looks up a connection, in every release."""
        return self._all_connect(self._definitions, ())

    @cached_property
    def defaults(self) -> Mapping[str, Any]:
        """`mode`, `timeout`, `execution_timeout` and `deferrable`, if the class changes them. Times are in seconds."""
        given = self.constructor.defaults
        names = ("mode", "timeout", "execution_timeout") if self.kind == "sensor" else ("execution_timeout",)
        changed = {name: value for name in names if (value := given.get(name)) and value not in _STOCK}
        if "deferrable" in self.constructor.accepted:
            defers = given.get("deferrable") is True
        else:
            defers = any(next(filter(None, (self._names.facts(key, "defers") for key in self._lineage)), ()))
        if defers or self._lineage[0].endswith("Async"):
            changed["deferrable"] = True
        return {
            name: value.total_seconds() if isinstance(value, timedelta) else value for name, value in changed.items()
        }

    def _has_fact(self, kind: str) -> bool:
        """Below the base classes of all operators."""
        return any(self._names.facts(key, kind) for key in self._lineage if key.startswith(_CONCRETE))

    def _all_connect(self, classes: list[Definition], within: tuple[str, ...]) -> bool:
        keys = [each.detail for each in classes if each.kind == "class" and each.detail not in within]
        return bool(keys) and all(self._connects(key, (*within, key)) for key in keys)

    def _connects(self, key: str, within: tuple[str, ...]) -> bool:
        names = self._names
        facts = [
            fact
            for fact in names.entries(key)
            if fact.kind == "connects"
            or (fact.kind == "builds" and self._all_connect(names.resolve(fact.detail), within))
        ]
        if not (others := names.lacking(key, facts)):
            return True
        if any(each.kind == "init" and "stands_alone" in each.detail for each in names.entries(key, "__init__")):
            return False
        return all(any(self._all_connect(base, within) for base in variant) for variant in names.bases(others))

    def _collection(self, definitions: list[Definition], within: tuple[str, ...] = ()) -> Words:
        """Of strings, each release's made of literals and of other collections."""
        options = []
        for kind, detail in definitions:
            if kind != "fields":
                options.append(Words())
                continue
            own, without = frozenset(detail.get("names", ())), detail.get("without", ())
            sources = [origin for origin in detail.get("from", ()) if origin not in within]
            parts = [self._collection(self._names.resolve(origin), (*within, origin)) for origin in sources]
            always = own.union(*(part.always for part in parts)).difference(without)
            sometimes = own.union(*(part.sometimes for part in parts)).difference(without)
            options.append(Words(always, sometimes, "loose" not in detail and all(part.is_complete for part in parts)))
        if not options:
            return Words()
        return Words(
            frozenset.intersection(*(each.always for each in options)),
            frozenset.union(*(each.sometimes for each in options)),
            all(each.is_complete for each in options),
        )
