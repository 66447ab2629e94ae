"""The file that fixes are planned for, and the proofs that several of them share."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from functools import cached_property
from importlib.util import decode_source

from dagcheck.findings import Finding, Place
from dagcheck.fix.references import ANY_MODULE, loads_modules, references
from dagcheck.syntax import nodes
from dagcheck.syntax.form import Form
from dagcheck.syntax.nodes import Node
from dagcheck.syntax.positions import Position
from dagcheck.syntax.symbols import Scope, Spot, Symbols, imported


class Module(Symbols):
    def __init__(self, path: str, lowered: Form, content: bytes) -> None:
        super().__init__(lowered)
        self.path = path
        self.name = self.name_of(path)
        self.is_read = lowered.problem is None
        self.text = decode_source(content) if self.is_read else ""
        self.lines = self.text.split("\n")
        self.reported: Collection[Place] = ()  # where the findings are that may be fixed

    @staticmethod
    def name_of(path: str) -> str:
        """The last part of a module's name."""
        return path.removesuffix(".py").removesuffix("/__init__").rpartition("/")[2]

    def code(self, node: Node) -> str:
        return self.text[node.start : node.end]

    def has_any(self, patterns: Iterable[str]) -> bool:
        """Each should start with a literal, which is found many times more quickly than a choice or a boundary."""
        return any(re.search(pattern, self.text) for pattern in patterns)

    def may_hide_use(self, module: Module, name: str) -> bool:
        """Whether it may reach a name of another module in a way that does not spell the name as code."""
        if not self.is_read or name in self.outline.left_out or ANY_MODULE + f".{name}".encode() in self._references:
            return True
        if not self._taken_whole.isdisjoint((module.name, *module.path.split("/")[:-1])):
            return True
        return any(name in text and re.search(rf"(^|[.:]){name}(\.\w|$)", text) for text, _ in self.texts)

    @cached_property
    def _taken_whole(self) -> set[str]:
        """The last part of each imported name that is handed on as a value, and so of each module that is."""
        bound = [pair for statement in self.imports for pair in imported(statement.node)]
        chains = (read.with_attributes() for name in dict(bound) for read in self.reads.get(name, ()))
        origins = [self.origin(chain.node, chain.scope) for chain in chains if chain.field != "callee"]
        origins += (dotted.removesuffix(".*") for name, dotted in bound if name == "*")
        origins += (text for text, _ in self.texts) if loads_modules(self.text.encode()) else ()
        return {origin.rpartition(".")[2] for origin in origins}

    @cached_property
    def _references(self) -> set[bytes]:
        return references(self.text.encode())

    def call_with_keyword_at(self, place: Place) -> Spot[nodes.Call] | None:
        return next((call for call in self.calls.values() if place in call.node.spans.values()), None)

    def assigned_name(self, value: Spot[Node]) -> str | None:
        """The name in `name = value`."""
        statement = value.parent.node
        if type(statement) is not nodes.Assign or value.field != "value" or len(targets := statement.targets) != 1:
            return None
        return targets[0].name if type(targets[0]) is nodes.Name else None

    def decorators(self, function: Spot[Node]) -> list[str]:
        statement = function.parent.node
        decorators = statement.decorators if type(statement) is nodes.Define else ()
        return [self.origin(decorator.value, function.scope) for decorator in decorators]

    def calls_airflow(self, call: Spot[Node]) -> bool:
        """Whether no code of the project stands between the arguments and Airflow."""
        return self.origin(call.node, call.scope).startswith("airflow.")

    def can_leave(self, statement: Spot[Node]) -> bool:
        """Whether a statement always runs, has its lines to itself, and leaves a block that is not empty."""
        block = statement.parent
        leavers = nodes.Assign, nodes.Annotate, nodes.Import, nodes.ImportFrom
        if type(block.node) is nodes.With and all(isinstance(node, leavers) for node in block.node.body):
            return False
        while type(block.node) is nodes.With:
            if not self._only_groups_tasks(block.node.manager, block.scope):
                return False
            block = block.parent
        _, line, column, end_line, end_column, _ = statement.node.span
        before, after = self.lines[line - 1][: column - 1], self.lines[end_line - 1][end_column - 1 :]
        return block is statement.scope.owner and not before.strip() and after.strip()[:1] in ("", "#")

    def _only_groups_tasks(self, manager: Node, scope: Scope) -> bool:
        """Whether a context manager is a DAG or a task group. Any other may change what the code inside it does."""
        if type(manager) is nodes.Name and (home := scope.home_of(manager.name)):
            statements = [spot.parent.node for spot in home.bindings[manager.name]]
            return all(type(each) is nodes.Assign and self._builds_group(each.value, home) for each in statements)
        return self._builds_group(manager, scope)

    def _builds_group(self, call: Node, scope: Scope) -> bool:
        origin = self.origin(call, scope)
        return origin.startswith("airflow.") and origin.endswith((".DAG", ".TaskGroup"))

    def is_guarded(self, spot: Spot[Node]) -> bool:
        """Whether the code around it catches what it raises."""
        return any(
            outer.of(nodes.Try)
            or (type(outer.node) is nodes.With and "suppress" in self.origin(outer.node.manager, outer.scope))
            for outer in spot.outwards()
        )


def task_time_function(use: Spot[Node], home: Scope, entered: Collection[Position]) -> Scope | None:
    """The function around a use of a name, if it lies inside the name's scope and parsing never runs it."""
    function = next((scope for scope in use.scope.outwards() if scope.definition), None)
    if function is None or function is home or function.owner.start in entered:
        return None
    return function


def outermost(functions: Iterable[Spot[nodes.Function] | None]) -> list[Spot[nodes.Function]]:
    """A nested function sees the names of the one around it."""
    distinct = dict.fromkeys(filter(None, functions))
    return [each for each in distinct if distinct.keys().isdisjoint(each.parent.outwards())]


def entered_functions(finding: Finding) -> set[Position]:
    """Those of the finding's file that run while any DAG file is parsed."""
    return {position for evidence in finding.evidence for position in evidence[0]}
