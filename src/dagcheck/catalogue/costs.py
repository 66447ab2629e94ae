"""What calls into other people's code cost, and which imports are slow. The facts are in `data/`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

from dagcheck.api.index import Index, canonical_name, every_release
from dagcheck.catalogue.patterns import Node, split_last, tree
from dagcheck.datafiles import load
from dagcheck.project.types import Airflow, Settings
from dagcheck.records import NamedTuple


class HeavyImport(NamedTuple):
    library: str
    milliseconds: int | None  # None if it was not measured


class Exemption(NamedTuple):
    position: int | None
    name: str
    test: str
    is_local: bool  # what is done with the result costs nothing either


class _Fact(NamedTuple):
    """What one pattern says about the origins that it matches."""

    rank: int  # the lowest wins
    topic: str  # "call", or one of the other keys that costs.toml explains
    value: str = ""  # a kind of cost, "free", or what an alias stands for


def _called(origin: str) -> str:
    """A subclass runs its base's constructor."""
    return origin.removesuffix(".__init__").removesuffix("()") if origin.endswith(".__init__") else origin


class Catalogue:
    """Answers questions about origins, such as `boto3.client().list_objects_v2`."""

    def __init__(self, settings: Settings, airflow: Airflow, index: Index | None = None) -> None:
        self._settings = settings
        self._airflow = airflow
        self._index = index or every_release()
        self._reached: dict[str, list[Node[_Fact]]] = {}

    def cost_of_call(self, origin: str) -> str | None:
        """The kind of cost that calling this has, if any."""
        return self._cost(_called(origin), "call")

    def cost_of_attribute(self, origin: str) -> str | None:
        """The kind of cost of reading this property or, if the origin ends in `[]`, of indexing or iterating."""
        return self._cost(origin, "attribute")

    def exemptions(self, origin: str) -> tuple[Exemption, ...]:
        """The arguments with which calling this costs nothing."""
        return tuple(
            Exemption(None if position == "-" else int(position), name, test, topic == "local-if")
            for topic in ("local-if", "free-if")
            for position, name, test in (fact.value.split() for fact in self._facts(_called(origin), topic))
        )

    def is_lazy(self, origin: str) -> bool:
        """Whether calling this has its cost only when the result is iterated."""
        return bool(self._facts(origin, "lazy"))

    def fixed_by(self, origin: str) -> int | None:
        """The position of the argument that, if it is given, this uses in place of the clock."""
        return next((int(fact.value) for fact in self._facts(origin, "fixed-by")), None)

    def knows(self, package: str) -> bool:
        """Whether this is a library of which something is known, and which therefore makes no DAGs."""
        return (
            self._nodes("")[0].spells_out(package)
            or bool(self.heavy_import(package))
            or package in load("catalogue/data/imports.toml")["light"]
        )

    def with_dependencies(self, libraries: frozenset[str]) -> frozenset[str]:
        """These slow libraries, and the others that importing them loads."""
        brings = load("catalogue/data/imports.toml")["brings"]
        return libraries.union(*(brings.get(library, ()) for library in libraries))

    def is_loaded_by(self, library: str, provider_modules: list[str]) -> bool:
        """Whether one of these provider modules wraps the library, as `operators.cloud_run` wraps `run_v2`."""
        package, _, service = library.rpartition(".")
        provider = load("catalogue/data/imports.toml")["wrapped-by"].get(package)
        service = re.sub(r"_v\d.*", "", service)
        service = load("catalogue/data/imports.toml")["provider-names"].get(service, service).replace("_", "")
        return bool(provider) and any(
            module.startswith(provider) and service in module.rpartition(".")[0].replace("_", "")
            for module in provider_modules
        )

    def is_unstable(self, origin: str) -> bool:
        """Whether calling this reads the clock or randomness."""
        return bool(self._facts(origin, "unstable"))

    def is_transparent_decorator(self, origin: str) -> bool:
        """Whether a function decorated with this still runs when it is called."""
        return bool(self._facts(origin.removesuffix("()"), "transparent"))

    def heavy_import(self, module: str) -> HeavyImport | None:
        """The slow library that importing this module, or this name from a module, loads."""
        while module and module not in self._libraries:
            module = module.rpartition(".")[0]
        return self._libraries.get(module)

    @cached_property
    def _libraries(self) -> dict[str, HeavyImport | None]:
        imports, times = load("catalogue/data/imports.toml"), load("catalogue/data/import_times.json")["milliseconds"]
        floor = min(times[library] for library in imports["lightest"])
        slow = [library for library, milliseconds in times.items() if milliseconds >= floor]
        libraries: dict[str, HeavyImport | None] = dict.fromkeys([*times, *imports["exempt"]])
        for library in (*slow, *imports["unmeasured"], *self._settings.heavy_imports):
            libraries[library] = HeavyImport(library, times.get(library))
        return libraries

    def _cost(self, origin: str, topic: str) -> str | None:
        facts = self._facts(origin, topic)
        kind = min(facts).value if facts else None
        return None if kind == "free" else kind

    def _facts(self, origin: str, topic: str) -> list[_Fact]:
        return [fact for node in self._nodes(origin) for fact in node.labels if fact.topic == topic]

    def _nodes(self, origin: str) -> list[Node[_Fact]]:
        """Where an origin leads in the tree of patterns. Every start of it is remembered on the way."""
        if not self._reached:
            self._reached[""] = [tree([*self._user_patterns(), *self._known_patterns()])]
        steps = []
        while origin not in self._reached:
            parent, segment = split_last(origin)
            steps.append((origin, segment))
            origin = parent
        nodes = self._reached[origin]
        for origin, segment in reversed(steps):
            nodes = [following for node in nodes for following in node.after(segment)]
            if nodes and (aliases := self._aliases(origin, nodes)):
                nodes = [*{*nodes, *(node for alias in aliases for node in self._nodes(alias))}]
            self._reached[origin] = nodes
        return nodes

    def _aliases(self, origin: str, nodes: list[Node[_Fact]]) -> list[str]:
        aliases = [fact.value for node in nodes for fact in node.labels if fact.topic == "alias"]
        info = self._index.nearest_class(origin) if "(" not in origin and origin.startswith("airflow.") else None
        if info and info.kind != "other":
            aliases.append(f"<{info.kind}>")
            if info.connects:
                aliases.append("<connects>")
            if (current := canonical_name(origin)) != origin:
                aliases.append(current)
        return aliases

    def _user_patterns(self) -> Iterator[tuple[str, _Fact]]:
        for kind, patterns in self._settings.costly_calls.items():
            fact = _Fact(-1, "call", kind)
            for pattern in patterns:
                pattern = pattern.removesuffix("()")
                yield pattern, fact
                # People name a method as `Client.login`, and call it on an instance.
                owner, _, method = pattern.rpartition(".")
                if owner.rpartition(".")[2][:1].isupper() and not owner.endswith("()"):
                    yield f"{owner}().{method}", fact

    def _known_patterns(self) -> Iterator[tuple[str, _Fact]]:
        for rank, (patterns, topic, value) in enumerate(self._entries()):
            fact = _Fact(rank, topic, value)
            for pattern in patterns.split():
                yield pattern, fact

    def _entries(self) -> Iterator[tuple[str, str, str]]:
        for section in load("catalogue/data/costs.toml").values():
            if self._airflow.oldest[0] > section.get("last-major", self._airflow.oldest[0]):
                continue
            for key, entry in section.items():
                if key in ("alias", "attribute", "free-if", "local-if", "fixed-by"):
                    yield from ((patterns, key, value) for value, patterns in entry.items())
                elif key in ("unstable", "transparent", "lazy"):
                    yield entry, key, ""
                elif key != "last-major":
                    yield entry, "call", key
