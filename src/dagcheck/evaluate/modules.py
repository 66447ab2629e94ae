"""The modules that one DAG file has loaded, and the questions that loading them asked of the project's files."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal, Protocol

from dagcheck.evaluate.values import Class, Module, Value
from dagcheck.project.types import DagFolder
from dagcheck.snapshot.events import Event
from dagcheck.snapshot.sites import Span
from dagcheck.syntax.form import Form

Changed = Literal["builtins", "imports", "files", "folders", "yaml"]


class World(Protocol):
    """The project's files, by their paths from its root."""

    root: str  # the absolute path that evaluated code sees
    dag_folder: DagFolder

    @property
    def packages(self) -> Mapping[str, str]:
        """The folders that are deployed under another name, by that dotted name."""

    def form(self, path: str) -> Form: ...
    def kind(self, path: str) -> Literal["file", "folder"] | None: ...
    def names(self, path: str) -> tuple[str, ...]: ...
    def source(self, path: str) -> bytes: ...
    def data(self, path: str) -> bytes | None: ...
    def is_too_large(self, path: str) -> bool: ...
    def locate(self, absolute: str) -> str | None: ...
    def is_installed(self, package: str) -> bool: ...
    def is_ignored(self, path: str) -> bool: ...
    def was_in_head(self, path: str) -> bool: ...
    def is_in_submodule(self, path: str) -> bool: ...
    def remember(self, name: str, value: object) -> None: ...
    def recall(self, name: str) -> Any:
        """What an earlier run remembered under this name, or None. It may be out of date."""


class Record:
    """What running the top level of one module did, apart from what its imports did."""

    def __init__(self) -> None:
        self.module: Module
        self.events: dict[Event, None] = {}
        self.reads: set[str] = set()  # the questions that it asked of the file system
        self.imports: dict[str, Record] = {}
        self.entered: set[Span] = set()  # the functions that ran
        self.classes: list[Class] = []
        self.is_done = False
        self.is_shareable = True  # it would do the same for any importer
        self.may_raise = False
        self.has_given_up = False  # on some guesses


class Shared:
    """What the files of one DAG folder need to work out only once."""

    def __init__(self) -> None:
        self.modules: dict[tuple[str, tuple[str, ...]], dict[str, Record]] = {}  # by name and roots, with all it needs
        self.documents: dict[
            tuple[str, str | bytes], tuple[object, Value]
        ] = {}  # by loader and text: plain, and as a value

    def forget(self, changed: set[str]) -> None:
        """Drop what rests on answers from the file system that no longer hold."""
        self.documents.clear()
        for key, needed in list(self.modules.items()):
            if any(not changed.isdisjoint(record.reads) for record in needed.values()):
                del self.modules[key]


class Modules:
    def __init__(self, world: World, roots: tuple[str, ...], shared: Shared) -> None:
        self.world = world
        self.roots = roots
        self.shared = shared
        self.loaded: dict[str, Record] = {}
        self.records: list[Record] = []  # those of modules that failed, too
        self.borrowed: set[tuple[str, str | bytes]] = set()  # the shared documents that are in use
        # What the code has done that we cannot follow, and that may supply what seems to be missing.
        self.has_changed: set[Changed] = set()
        self.sources: dict[str | bytes, str] = {}  # the path of each text that was read

    def remember_source(self, content: Value, path: str) -> Value:
        if isinstance(content, (str, bytes)):
            self.sources[content] = path
        return content
