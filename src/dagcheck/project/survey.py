"""Reading a deployment's files is slow, so the outcome is cached, with the questions that it rests on."""

from __future__ import annotations

from collections.abc import Iterable

from dagcheck.project.deployment import Deployment, combined
from dagcheck.project.files import Files
from dagcheck.project.sources import Source, sources_in
from dagcheck.project.store import Store
from dagcheck.project.tree import Tree
from dagcheck.records import NamedTuple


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
