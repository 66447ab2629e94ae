"""The file that fixes are planned for, and the proofs that several of them share."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from importlib.util import decode_source

from dagcheck.findings import Finding, Place
from dagcheck.fix.scopes import Names, Position, Scope, Spot
from dagcheck.syntax import form
from dagcheck.syntax.form import Form


class Module(Names):
    def __init__(self, lowered: Form, content: bytes, findings: Iterable[Finding]) -> None:
        super().__init__(lowered)
        self.lines = decode_source(content).split("\n")
        self.reported = {finding.place for finding in findings}

    def call_with_keyword_at(self, place: Place) -> Spot | None:
        return next((call for call in self.calls.values() if place in call.node[5].values()), None)

    def assigned_name(self, value: Spot) -> str | None:
        """The name in `name = value`."""
        statement = value.parent
        if statement.tag != form.ASSIGN or value.field != 2 or len(targets := statement.node[1]) != 1:
            return None
        return targets[0][1] if targets[0][0] == form.NAME else None

    def decorators(self, function: Spot) -> list[str]:
        return [self.origin(node, function.scope) for node, _ in function.parent.node[3]]

    def can_leave(self, statement: Spot) -> bool:
        """Whether a statement always runs, has its lines to itself, and leaves a block that is not empty."""
        block = statement.parent
        if block.tag == form.WITH:
            if all(node[0] in (form.ASSIGN, form.ANNOTATE, form.IMPORT, form.IMPORT_FROM) for node in block.node[3]):
                return False
            if self.is_guarded(statement):
                return False
        while block.tag == form.WITH:
            block = block.parent
        _, line, column, end_line, end_column, _ = statement.span
        before, after = self.lines[line - 1][: column - 1], self.lines[end_line - 1][end_column - 1 :]
        return block is statement.scope.owner and not before.strip() and after.strip()[:1] in ("", "#")

    def is_guarded(self, spot: Spot) -> bool:
        """Whether the code around it catches what it raises."""
        return any(
            outer.tag == form.TRY or (outer.tag == form.WITH and "suppress" in self.origin(outer.node[1], outer.scope))
            for outer in spot.outwards()
        )


def task_time_function(use: Spot, home: Scope, entered: Collection[Position]) -> Scope | None:
    """The function around a use of a name, if it lies inside the name's scope and parsing never runs it."""
    function = use.function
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
