"""Finding and running the project's modules.

A module that would do the same for any importer is evaluated once and shared. The heap undoes each DAG file's changes
to it, and once there has been such a change, that file's further imports are evaluated for it alone.
"""

from __future__ import annotations

import posixpath
import sys
from collections.abc import Iterator
from typing import Literal, Protocol

from dagcheck.evaluate.exceptions import Raised
from dagcheck.evaluate.machine import MAX_STEPS, Exhausted, Machine, Record
from dagcheck.evaluate.values import MISSING, REST, TEXT, UNKNOWN, Module, Outside, Value
from dagcheck.model import Fact, Import, Span, Unreadable
from dagcheck.syntax.form import Form

MAX_STOPS = 5  # statements of one module that may hit a bound before the rest is given up
Location = tuple[str | None, str | None]  # of a module: its file, and its folder if it is a package


class World(Protocol):
    """The project's files, by their paths from its root."""

    root: str  # the absolute path that evaluated code sees

    def form(self, path: str) -> Form: ...
    def kind(self, path: str) -> Literal["file", "folder"] | None: ...
    def names(self, path: str) -> tuple[str, ...]: ...
    def source(self, path: str) -> bytes: ...
    def data(self, path: str) -> bytes | None: ...
    def locate(self, absolute: str) -> str | None: ...
    def is_installed(self, package: str) -> bool: ...


Shared = dict[tuple[str, tuple[str, ...]], dict[str, Record]]  # (name, roots) to the module and all that it needs


class Importer:
    def __init__(self, world: World, roots: tuple[str, ...], shared: Shared) -> None:
        self.world = world
        self.roots = roots
        self.shared = shared
        self.loaded: dict[str, Record] = {}
        self.records: list[Record] = []  # those of modules that failed, too

    def kind(self, m: Machine, path: str) -> str | None:
        m.record.reads.add(f"kind:{path}")
        return self.world.kind(path)

    def names(self, m: Machine, path: str) -> tuple[str, ...]:
        m.record.reads.add(f"names:{path}")
        return self.world.names(path)

    def data(self, m: Machine, path: str) -> bytes | None:
        m.record.reads.add(f"data:{path}")
        return self.world.data(path)

    def add_root(self, m: Machine, path: str, first: bool) -> None:
        m.record.is_shareable = False
        if path not in self.roots:
            self.roots = (path, *self.roots) if first else (*self.roots, path)

    def loaded_module(self, m: Machine, name: Value) -> Value:
        m.record.is_shareable = False
        if name == m.caller.module.name:
            return m.caller.module
        return next((record.module for record in self.loaded.values() if record.module.name == name), UNKNOWN)

    def find(self, m: Machine, name: str, members: tuple[str, ...] = ()) -> list[Location] | None:
        """Where each package down to the module is, or None if it is not the project's."""
        parts = name.split(".")
        if parts[0] in sys.stdlib_module_names or self.world.is_installed(parts[0]):
            return None
        namespace = None
        for route in self._routes(m, parts):
            if route[-1][0] or any(self._child(m, route[-1][1], member)[0] for member in members):
                return route
            # A bare folder counts only if it holds code: `docker/` is not the package `docker`.
            if (
                not namespace
                and not members
                and any(file.endswith(".py") for file in self.names(m, route[-1][1] or ""))
            ) or (not namespace and any(self._child(m, route[-1][1], member)[1] for member in members)):
                namespace = route
        return namespace

    def _routes(self, m: Machine, parts: list[str]) -> Iterator[list[Location]]:
        starts = (self._child(m, root, parts[0]) for root in self.roots)
        for start in (*starts, *([self._package(m, "")] if parts[0] == posixpath.basename(self.world.root) else ())):
            route = [start]
            for part in parts[1:]:
                route.append(self._child(m, route[-1][1], part))
            if route[-1] != (None, None):
                yield route

    def _child(self, m: Machine, folder: str | None, name: str) -> Location:
        if folder is None:
            return None, None
        path = posixpath.join(folder, name)
        package = self._package(m, path) if self.kind(m, path) == "folder" else (None, None)
        return (f"{path}.py", None) if not package[0] and self.kind(m, f"{path}.py") == "file" else package

    def _package(self, m: Machine, folder: str) -> Location:
        init = posixpath.join(folder, "__init__.py")
        return init if self.kind(m, init) == "file" else None, folder

    def import_absolute(self, m: Machine, name: str, span: Span, members: tuple[str, ...] = ()) -> list[Module] | None:
        """Each package down to the module, imported. None if it is not the project's."""
        route = self.find(m, name, members)
        if route is None:
            self._note_if_lost(m, name, span)
            return None
        parts = name.split(".")
        return [self.load(m, ".".join(parts[: depth + 1]), place, span) for depth, place in enumerate(route)]

    def _note_if_lost(self, m: Machine, name: str, span: Span) -> None:
        """An import that looks like the project's own, but leads nowhere, is counted in the summary."""
        top = name.partition(".")[0]
        if top in sys.stdlib_module_names or self.world.is_installed(top):
            return
        beside = self._child(m, posixpath.dirname(span.path), top)[0]
        if (beside and beside != span.path) or any(
            self._child(m, root, top)[0] not in (None, span.path) for root in self.roots
        ):
            m.note(Import(name, None, m.moment(span)))

    def import_relative(self, m: Machine, importer: Module, level: int, name: str, span: Span) -> Module | None:
        folder = posixpath.dirname(importer.path)
        package = importer.name.split(".")[: None if importer.folder is not None else -1]
        for _ in range(level - 1):
            folder, package = posixpath.dirname(folder), package[:-1]
        # A DAG file is in no package, so there the folder's path serves as the name.
        module = self.load(m, ".".join(package) or f"{folder}/", self._package(m, folder), span)
        for part in name.split(".") if name else ():
            place = self._child(m, module.folder, part)
            if place == (None, None):
                m.note(Import("." * level + name, None, m.moment(span)))
                return None
            module = self.load(m, f"{module.name}.{part}", place, span)
        return module

    def submodule(self, m: Machine, package: Module, name: str, span: Span) -> Value:
        """An attribute that the module does not bind itself."""
        place = self._child(m, package.folder, name)
        if place != (None, None):
            return self.load(m, f"{package.name}.{name}", place, span)
        names = package.scope.data
        if "*" in names or not package.path.endswith(".py"):
            return Outside(f"{names.get('*', package.name)}.{name}")
        return UNKNOWN if REST in names else MISSING

    def load(self, m: Machine, name: str, place: Location, span: Span) -> Module:
        path, folder = place
        if path:
            m.note(Import(name.replace("/.", ".").replace("/", ".").strip("."), path, m.moment(span)))
        key = f"{name} {path or folder}"  # one name may lead to a package in each of several roots
        record = self.loaded.get(key) or self._reuse(m, key)
        try:
            record = record or self._evaluate(m, key, Module(m.heap.now, name, path or folder or "", folder))
        except Raised:
            m.record.is_shareable = False
            raise
        m.record.imports[key] = record
        m.doubts += record.may_raise
        return record.module

    def _reuse(self, m: Machine, key: str) -> Record | None:
        needed = self.shared.get((key, self.roots))
        if not needed or m.heap.leaked or not m.host.is_idle():
            return None
        if any(self.loaded.get(name, record) is not record for name, record in needed.items()):
            return None
        self.records += (record for name, record in needed.items() if name not in self.loaded)
        self.loaded.update(needed)
        return needed[key]

    def _evaluate(self, m: Machine, key: str, module: Module) -> Record:
        record, roots, was_idle = Record(), self.roots, m.host.is_idle()
        self.loaded[key] = record
        try:
            self.run(m, record, module)
        except Raised:
            del self.loaded[key]
            raise
        record.is_shareable &= was_idle and not m.heap.leaked
        needed, pending = {key: record}, [record]
        while pending:
            for name, other in pending.pop().imports.items():
                if name not in needed:
                    needed[name] = other
                    pending.append(other)
        if all(other.is_done and other.is_shareable for other in needed.values()):
            self.shared[key, roots] = needed
        return record

    def run(self, m: Machine, record: Record, module: Module) -> None:
        """Evaluate a module's top level with bounds of its own, so that the result does not depend on the importer."""
        record.module = module
        self.records.append(record)
        saved = m.record, m.trail, m.steps, m.depth, m.doubts, m.running, m.heap.copied
        m.record, m.trail, m.steps, m.depth, m.doubts, m.running = (
            record,
            (None, None, module.path),
            MAX_STEPS,
            0,
            0,
            {},
        )
        m.heap.copied = 0
        m.heap.begin(owner=record)
        module.scope.born, m.caller = m.heap.now, module.scope
        file = posixpath.join(self.world.root, module.path)
        module.scope.data.update(__name__=module.name, __file__=file, __doc__=TEXT, __package__=TEXT)
        if module.folder is not None:
            module.scope.data.update(
                __package__=module.name, __path__=(posixpath.join(self.world.root, module.folder),)
            )
        try:
            if module.path.endswith(".py"):
                _run_top_level(m, module, self.world.form(module.path))
        finally:
            m.heap.commit()
            record.is_done, record.may_raise = True, m.doubts > 0
            m.record, m.trail, m.steps, m.depth, m.doubts, m.running, m.heap.copied = saved


def _run_top_level(m: Machine, module: Module, form: Form) -> None:
    m.record.reads.add(f"data:{module.path}")
    if problem := form.problem:
        span = Span(module.path, problem.line, problem.column, problem.line, problem.column + 1)
        m.note(Unreadable(problem.message, m.moment(span), problem.is_limit))
        module.scope.data[REST] = UNKNOWN
    stops = 0
    for statement in form.body:
        try:
            m.run((statement,), module.scope)
        except Raised:
            raise
        except Exception as error:
            reason = str(error) if isinstance(error, Exhausted) else _unexpected(error)
            m.note(Fact("limit", reason, m.moment(statement.span)))
            m.heap.own(module.scope)[REST] = UNKNOWN
            m.host.lose_track(m)
            m.steps, stops = max(m.steps, MAX_STEPS // 20), stops + 1
            if stops == MAX_STOPS:
                return


def _unexpected(error: Exception) -> str:
    if isinstance(error, (RecursionError, MemoryError)):
        return "it nests too deeply"
    return f"dagcheck met an internal error ({type(error).__name__})"
