"""The modules that one DAG file has loaded, and the questions that loading them asked of the project's files."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from typing import Any, Literal, Protocol

from dagcheck.evaluate.values import Class, Module, Mutable, Value
from dagcheck.project.types import DagFolder
from dagcheck.records import NamedTuple
from dagcheck.snapshot.events import Event
from dagcheck.syntax import nodes
from dagcheck.syntax.form import Form

Changed = Literal["builtins", "imports", "files", "folders", "yaml"]


class World(Protocol):
    """The project's files, by their paths from its root."""

    root: str  # the absolute path that evaluated code sees
    dag_folder: DagFolder
    max_steps: int  # for the DAG file's own top level
    quiet_before: frozenset[bytes]  # the last run's `quiet_now`, if no file but the DAG file has changed since
    quiet_now: frozenset[bytes]  # the calls in which its tasks found nothing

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
        self.entered: set[nodes.Function] = set()  # the functions that ran
        self.classes: list[Class] = []
        self.changed: Collection[Mutable] = ()  # the other modules' objects that it or its imports changed
        self.is_done = False
        self.is_of_task_time = False  # it ran then, and so built nothing
        self.is_shareable = True  # it would do the same for any importer
        self.may_raise = False
        self.looks_around = False  # at which modules are loaded, or at names that it does not spell
        self.has_given_up = False  # on some guesses

    def needs(self) -> Iterable[Record]:
        """Those whose objects it may have read, directly."""
        return self.imports.values()


def resting_on(is_spoilt: Callable[[Record], bool]) -> Callable[[Record], bool]:
    """A test of whether a record is spoilt, or needs one that is, however indirectly."""
    answers: dict[Record, bool] = {}

    def rests_on_spoilt(record: Record) -> bool:
        pending, seen = [record], {record}
        for each in pending:
            if answers.get(each) or (each not in answers and is_spoilt(each)):
                answers[record] = True
                return True
            for other in () if each in answers else each.needs():
                if other not in seen:
                    seen.add(other)
                    pending.append(other)
        answers.update(dict.fromkeys(seen, False))
        return False

    return rests_on_spoilt


class Setup(NamedTuple):
    """The state of the process, as far as it bears on the modules that are imported from now on."""

    roots: tuple[str, ...]
    has_changed: frozenset[Changed]
    is_task_time: bool


class Effects(NamedTuple):
    """What loading a module does to the objects of other modules, such as filling a cache or a registry."""

    data: dict[Mutable, Any]
    touched: frozenset[object]
    changer: object


class Loaded(NamedTuple):
    """A module that is ready for the next importer."""

    records: dict[str, Record]  # its own, and those of all that it needs
    leaves: Setup
    presumes: frozenset[str] = frozenset()  # those that must have been loaded, as they saw an earlier state
    effects: Effects | None = None


class Shared:
    """What the files of one DAG folder need to work out only once."""

    def __init__(self) -> None:
        self.modules: dict[tuple[str, Setup], Loaded] = {}
        # Those that make or see a change to a module's objects, by the module that made the last change before them.
        self.sequels: dict[tuple[str, Setup, object], list[Loaded]] = {}
        # The outcome of each, with the questions that it asked.
        self.searches: dict[Hashable, tuple[Any, set[str]]] = {}
        # By loader and text: plain, and as a value.
        self.documents: dict[tuple[str, str | bytes], tuple[object, Value]] = {}

    def forget(self, changed: set[str]) -> None:
        """Drop what rests on answers from the file system that no longer hold."""
        self.documents.clear()
        self.searches = {key: each for key, each in self.searches.items() if changed.isdisjoint(each[1])}
        is_stale = resting_on(lambda record: not (record.is_shareable and changed.isdisjoint(record.reads)))
        self.modules = {key: each for key, each in self.modules.items() if not is_stale(each.records[key[0]])}
        self.sequels = {
            (name, setup, changer): [each for each in variants if not is_stale(each.records[name])]
            for (name, setup, changer), variants in self.sequels.items()
            if not (isinstance(changer, Record) and is_stale(changer))
        }


class Modules:
    def __init__(self, world: World, roots: tuple[str, ...], shared: Shared) -> None:
        self.world = world
        self.roots = roots
        self.shared = shared
        self.loaded: dict[str, Record] = {}
        self.records: list[Record] = []  # those of modules that failed, too
        self.borrowed: set[tuple[str, str | bytes]] = set()  # the shared documents that are in use
        # What the code has done that we cannot follow, and that may supply what seems to be missing.
        self.has_changed: frozenset[Changed] = frozenset()
        self.sources: dict[str | bytes, str] = {}  # the path of each text that was read

    def remember_source(self, content: Value, path: str) -> Value:
        if isinstance(content, (str, bytes)):
            self.sources[content] = path
        return content
