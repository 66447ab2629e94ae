"""The project's modules, for proofs that cross from one to another. It notes what each proof has relied on."""

from __future__ import annotations

import posixpath
from collections.abc import Collection, Iterator
from functools import cached_property

from dagcheck.analysis import Analyser
from dagcheck.fix.borrowing import Borrowers, Question
from dagcheck.fix.module import Module
from dagcheck.syntax import nodes
from dagcheck.syntax.form import Form
from dagcheck.syntax.nodes import Node
from dagcheck.syntax.symbols import Scope, Spot


class NotProved(Exception):
    """The code does something that a proof does not cover."""


class Sources:
    def __init__(self, analyser: Analyser, read_files: Collection[str], borrowers: Borrowers) -> None:
        self._analyser = analyser
        self._read_files = read_files
        self._borrowers = borrowers
        self._modules: dict[str, Module] = {}
        self.digests: dict[str, bytes | str] = {}
        self.answers: dict[Question, frozenset[str]] = {}

    def module(self, path: str) -> Module:
        files = self._analyser.files
        if path not in self._modules:
            form = self._analyser.forms.get(files, path) if path.endswith(".py") else Form()  # a template has no code
            self._modules[path] = Module(path, form, files.source(path))
        self.digests[path] = files.digest(path)
        return self._modules[path]

    def module_of(self, spot: Spot[Node]) -> Module:
        return self.module(spot.node.layout.path)

    def borrowers(self, path: str, name: str) -> frozenset[str]:
        """The files that may use a global name of a module."""
        answer = self.answers[path, name] = self._borrowers.of((path, name))
        return answer

    def is_leant_on(self, library: str) -> bool:
        """Whether some file uses this submodule of a library without importing it."""
        return bool(self.borrowers("", library))

    def is_private(self, module: Module, name: str, home: Scope) -> bool:
        """Whether no other file uses a name."""
        if not home.is_module:
            return True
        try:
            if next(self.uses_elsewhere(module, name), None):
                return False
        except NotProved:
            return False
        others = map(self.module, self.borrowers(module.path, name))
        return not any(next(self.imports_of(other, module, name), None) for other in others)

    def uses(self, module: Module, name: str, home: Scope, only_in_dags: bool = False) -> list[Spot[Node]]:
        """Every read of a name that is bound once, in any file; or in those that DAG files import."""
        if (found := module.uses(name, home)) is None:
            raise NotProved
        return [*found, *self.uses_elsewhere(module, name, only_in_dags)] if home.is_module else found

    def uses_elsewhere(
        self, module: Module, name: str, only_in_dags: bool = False, through: tuple[Module, ...] = ()
    ) -> Iterator[Spot[Node]]:
        for path in sorted(self.borrowers(module.path, name)):
            if path not in self._read_files:
                if only_in_dags:
                    continue
                raise NotProved
            other = self.module(path)
            if other in through or other.may_hide_use(module, name):
                raise NotProved
            for statement, alias in self.imports_of(other, module, name):
                if type(alias.target) is not nodes.Name:
                    raise NotProved
                if (found := other.uses(alias.target.name, statement.scope)) is None:
                    raise NotProved
                yield from found
                if statement.scope.is_module:
                    yield from self.uses_elsewhere(other, alias.target.name, only_in_dags, (*through, module))
            for spot in other.attributes.get(name, ()):
                if self._may_be(other, other.origin(spot.node.owner, spot.scope), module):
                    yield spot

    def imports_of(
        self, importer: Module, module: Module, name: str
    ) -> Iterator[tuple[Spot[nodes.ImportFrom], nodes.Alias]]:
        """Each `from module import name`."""
        for spot in filter(None, (each.of(nodes.ImportFrom) for each in importer.imports)):
            if self._may_be(importer, "." * spot.node.level + spot.node.module, module):
                yield from ((spot, alias) for alias in spot.node.aliases if alias.name == name)

    def definition(self, read: Spot[Node]) -> Spot[nodes.Define] | None:
        """The one `def` or `class` statement of the project that an expression stands for."""
        module, node = self.module_of(read), read.node
        home = read.scope.home_of(node.name) if type(node) is nodes.Name else None
        if type(node) is nodes.Name and home and (own := _defined(home, node.name)):
            return own
        origin = module.origin(node, read.scope) if isinstance(node, (nodes.Name, nodes.Attribute)) else ""
        for _ in range(5):  # packages hand names on
            owner, name = _split(origin)
            if not (path := self._locate(module, owner)):
                break
            module = self.module(path)
            if name not in module.top.bindings or _defined(module.top, name):
                return _defined(module.top, name)
            origin = module.origin(nodes.Name(node.layout, 0, 0, name), module.top)
        return None

    def _may_be(self, importer: Module, dotted: str, module: Module) -> bool:
        path = self._locate(importer, dotted)
        return path == module.path if path else dotted.rpartition(".")[2] == module.name

    def _locate(self, importer: Module, dotted: str) -> str | None:
        """The one file that DAG files import and that a module's name fits."""
        name = dotted.lstrip(".")
        if level := len(dotted) - len(name):
            stem = posixpath.join(*importer.path.split("/")[:-level], *name.split(".")).rstrip("/")
            found = [path for path in (f"{stem}.py", f"{stem}/__init__.py") if path in self._read_files]
        else:
            ending = "/" + name.replace(".", "/")
            namesakes = self._by_name.get(name.rpartition(".")[2], ())
            found = [
                path
                for path in namesakes
                if f"/{path}".removesuffix("/__init__.py").removesuffix(".py").endswith(ending)
            ]
        return found[0] if len(found) == 1 else None

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        by_name: dict[str, list[str]] = {}
        for path in self._read_files:
            by_name.setdefault(Module.name_of(path), []).append(path)
        return by_name


def _split(dotted: str) -> tuple[str, str]:
    """`.a.b` is `b` of the module `.a`, and `.b` is `b` of the package `.`."""
    dots = dotted[: len(dotted) - len(dotted.lstrip("."))]
    owner, _, name = dotted.lstrip(".").rpartition(".")
    return dots + owner, name


def _defined(home: Scope, name: str) -> Spot[nodes.Define] | None:
    bindings = home.bindings.get(name, ())
    return bindings[0].parent.of(nodes.Define) if len(bindings) == 1 and bindings[0].is_target else None
