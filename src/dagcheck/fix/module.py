"""The file that fixes are planned for, and the proofs that several of them share."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from importlib.util import decode_source

from dagcheck.findings import Finding, Place
from dagcheck.syntax import nodes
from dagcheck.syntax.form import Form
from dagcheck.syntax.nodes import Node
from dagcheck.syntax.positions import Position
from dagcheck.syntax.symbols import Importing, Scope, Spot, Symbols


class Module(Symbols):
    def __init__(self, lowered: Form, content: bytes, findings: Iterable[Finding]) -> None:
        super().__init__(lowered)
        self.lines = decode_source(content).split("\n")
        self.reported = {finding.place for finding in findings}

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
        if type(block.node) is nodes.With:
            if all(isinstance(node, (nodes.Assign, nodes.Annotate, Importing)) for node in block.node.body):
                return False
            if self.is_guarded(statement):
                return False
        while block.of(nodes.With):
            block = block.parent
        _, line, column, end_line, end_column, _ = statement.node.span
        before, after = self.lines[line - 1][: column - 1], self.lines[end_line - 1][end_column - 1 :]
        return block is statement.scope.owner and not before.strip() and after.strip()[:1] in ("", "#")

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


def outermost(functions: Iterable[Scope]) -> list[Scope]:
    """A nested function sees the names of the one around it."""
    distinct = set(functions)
    kept = (function for function in distinct if distinct.isdisjoint(function.owner.scope.outwards()))
    return sorted(kept, key=lambda function: function.owner.start)


def entered_functions(finding: Finding) -> set[Position]:
    """Those of the finding's file that run while any DAG file is parsed."""
    return {position for entered, *_ in finding.evidence for position in entered}
