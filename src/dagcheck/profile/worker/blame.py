"""Tell a failure that a made-up value may have caused from one that the file would have had anyway.

A value is followed by name alone, through all the modules that the parse read. That errs towards the guard's being the
cause, yet a failing statement that no placeholder can have reached is still a failed import.
"""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from . import sources
from .protocol import Line

_BLOCKS = ("body", "handlers", "cases", "orelse", "finalbody")
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def depends_on(failing: Sequence[Line], running: Collection[str], made_up: set[Line], paths: Collection[str]) -> bool:
    """Whether any line of the failing stack can depend on a made-up one. `running` names that stack's functions."""
    trees = {}
    for path in paths:
        if path.endswith(".py"):
            try:
                trees[path] = ast.parse(Path(sources.absolute(path)).read_bytes())
            except (OSError, SyntaxError, ValueError):
                continue
    if any(path not in trees for path, _ in failing):
        return True
    spread = _Spread(made_up, running)
    size = -1
    while size != len(spread.names):
        size = len(spread.names)
        for path, tree in trees.items():
            spread.through(path, tree.body, controlled=False)
    return not spread.lines.isdisjoint(failing)


class _Spread:
    def __init__(self, made_up: set[Line], running: Collection[str]) -> None:
        self.lines = set(made_up)
        self.names: set[str] = set()
        # A function that is still running has returned nothing yet, made up or not.
        self._never = {"self", "cls", *running}

    def through(self, path: str, block: Sequence[ast.AST], controlled: bool) -> bool:
        """Mark what depends on a made-up value, and say if anything does. All of a `controlled` block does."""
        any_reached = False
        for statement in block:
            own = list(_own_nodes(statement))
            lines = {(path, node.lineno) for node in own if hasattr(node, "lineno")}
            if isinstance(statement, (ast.Import, ast.ImportFrom)):
                self.names.update(a.asname for a in statement.names if a.asname and a.name in self.names)
            reached = controlled or not self.lines.isdisjoint(lines) or not self.names.isdisjoint(_names(own))
            if reached:
                self.lines |= lines
                self.names |= set(_changed_names(statement, own)) - self._never
            inside = False
            for field in _BLOCKS:  # a handler runs because of what happened in the body
                inside |= self.through(path, getattr(statement, field, ()), reached or (inside and field == "handlers"))
            if inside and isinstance(statement, _DEFINITIONS) and statement.name not in self._never:
                self.names.add(statement.name)
            if reached and not isinstance(statement, _DEFINITIONS):
                controlled |= any(isinstance(n, (ast.Return, ast.Continue, ast.Break)) for n in ast.walk(statement))
            any_reached |= reached or inside
        return any_reached


def _own_nodes(statement: ast.AST) -> Iterator[ast.AST]:
    """A simple statement's nodes, or those of a compound one's header."""
    yield statement
    for field, value in ast.iter_fields(statement):
        if field not in _BLOCKS:
            for child in value if isinstance(value, list) else [value]:
                if isinstance(child, ast.AST):
                    yield from ast.walk(child)


def _names(nodes: Sequence[ast.AST]) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, ast.Name):
            yield node.id
        elif isinstance(node, ast.Attribute):
            yield node.attr


def _changed_names(statement: ast.AST, own: Sequence[ast.AST]) -> Iterator[str]:
    targets = [node for node in own if isinstance(getattr(node, "ctx", None), ast.Store)]
    call = statement.value if isinstance(statement, ast.Expr) else None
    if isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute):  # such as `settings.update(value)`
        targets.append(call.func.value)
    for target in targets:
        yield from _names(list(ast.walk(target)))
