"""What a project's own files say of the place where it runs. Reading them is slow, so the outcome is cached."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from dagcheck.project.files import Files
from dagcheck.project.sources import Source, sources_in
from dagcheck.project.store import Store
from dagcheck.project.tree import Tree
from dagcheck.project.types import Version

_NOTHING: Mapping[str, Any] = MappingProxyType({})


class Deployment(NamedTuple):
    """In each field the most trusted comes first. A path in a container starts with `/`."""

    airflow: Mapping[str, tuple[Version, Version]] = _NOTHING  # the oldest and newest release, by the file that tells
    distant_airflow: Mapping[str, tuple[Version, Version]] = _NOTHING  # the same, by files in other subfolders
    python: tuple[tuple[Version, Version], ...] = ()
    pins: Mapping[str, str] = _NOTHING  # distribution to specifier
    names: tuple[str, ...] = ()  # of the distributions that are installed from elsewhere
    config: Mapping[str, str] = _NOTHING  # "section.option" to its text, from airflow.cfg
    overrides: Mapping[str, str] = _NOTHING  # the same, from `AIRFLOW__SECTION__OPTION`
    bundles: tuple[str, ...] = ()  # the path of each DAG bundle; "" for the DAG folder, or one that is not known
    has_timeout_policy: bool = False
    airflow_homes: tuple[str, ...] = ()
    python_path: tuple[str, ...] = ()
    mounts: tuple[tuple[str, str], ...] = ()  # a path of the project, and where a container has it
    roots: tuple[str, ...] = ()  # the project's folders whose packages are installed
    packages: Mapping[str, str] = _NOTHING  # those installed under another name than their folder's: name to folder


def combined(deployments: Iterable[Deployment]) -> Deployment:
    """Where two differ, the earlier one holds."""
    fields: list[Any] = []
    for values in zip(Deployment(), *deployments, strict=True):
        if isinstance(values[0], tuple):
            fields.append(tuple(dict.fromkeys(item for value in values for item in value)))
        elif isinstance(values[0], bool):
            fields.append(any(values))
        else:
            merged: dict[str, object] = {}
            for value in values:
                merged |= {key: item for key, item in value.items() if key not in merged}
            fields.append(merged)
    return Deployment(*fields)


class _Entry(NamedTuple):
    """A deployment, which holds while the same sources give the same answers."""

    sources: list[Source]
    answers: dict[str, object]
    deployment: Deployment


class Survey:
    """The deployment as seen from each *home*: a folder at or above a DAG folder."""

    def __init__(self, tree: Tree, store: Store | None) -> None:
        self.inputs: set[str] = set()  # the files that were read
        self._tree, self._store = tree, store
        self._stored: dict[str, _Entry] = (store.load("deployment:", b"") if store else None) or {}
        self._entries: dict[str, _Entry] = {}
        self._found: dict[str, Deployment] = {}

    def of(self, homes: Iterable[str]) -> Deployment:
        return combined(map(self._of, homes))

    def _of(self, home: str) -> Deployment:
        if home not in self._found:
            self._found[home] = self._read(home)
        return self._found[home]

    def _read(self, home: str) -> Deployment:
        sources = sources_in(self._tree, home)
        if not sources:
            return Deployment()
        entry = self._stored.get(home)
        files = Files(self._tree, {})
        if not (entry and entry.sources == sources and entry.answers == {q: files.answer(q) for q in entry.answers}):
            from dagcheck.project.readers.home import read_home

            files = Files(self._tree, {})
            entry = _Entry(sources, files.answers, read_home(files, home, sources))
        self._entries[home] = entry
        self.inputs.update(question.removeprefix("data:") for question in entry.answers if question.startswith("data:"))
        return entry.deployment

    def keep(self) -> None:
        if self._store and any(self._stored.get(home) != entry for home, entry in self._entries.items()):
            self._store.store("deployment:", b"", self._entries)
