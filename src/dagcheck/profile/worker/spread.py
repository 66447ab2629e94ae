"""Follow made-up values through the project's source, by name alone."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterator, Mapping, Sequence

from .protocol import Line

_BLOCKS = ("body", "handlers", "cases", "orelse", "finalbody")
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_DEFINITIONS = (*_FUNCTIONS, ast.ClassDef)
_BIND_ANY_NAME = frozenset({"globals", "locals", "exec"})
ANY_NAME = "*"


class Spread:
    """`made_up` are the lines that got such a value. The `running` functions have returned nothing yet."""

    def __init__(self, trees: Mapping[str, ast.Module], made_up: Collection[Line], running: Collection[str]) -> None:
        self.names: set[str] = set()  # may hold a made-up value, or one that was worked out from it
        self.conditional_names: set[str] = set()  # are bound or not, as a made-up value decides
        self.conditional_lines: set[Line] = set()  # run or not, as a made-up value decides
        self._made_up = made_up
        self._never = {"self", "cls", *running}
        self._parameters = [entry for tree in trees.values() for entry in _parameters(tree)]
        size = -1
        while size != len(self.names):
            size = len(self.names)
            for path, tree in trees.items():
                self._through(path, tree.body, in_branch=False, in_loop=False)

    def is_source(self, path: str, node: ast.AST) -> bool:
        return isinstance(node, ast.Call) and any(
            (path, line) in self._made_up for line in range(node.lineno, (node.func.end_lineno or 0) + 1)
        )

    def _reaches(self, path: str, nodes: Sequence[ast.AST]) -> bool:
        return not self.names.isdisjoint(_names(nodes)) or any(self.is_source(path, node) for node in nodes)

    def _through(self, path: str, block: Sequence[ast.AST], in_branch: bool, in_loop: bool) -> list[ast.AST]:
        """Mark what depends on a made-up value, and return the statements that do."""
        reached = []
        for statement in block:
            own = list(own_nodes(statement))
            lines = {(path, node.lineno) for node in own if hasattr(node, "lineno")}
            uses = self._reaches(path, own) or not lines.isdisjoint(self._made_up)
            if isinstance(statement, (ast.Import, ast.ImportFrom)):
                self.names.update(a.asname for a in statement.names if a.asname and a.name in self.names)
            if uses or in_branch or in_loop:
                reached.append(statement)
                self.names |= set(_changed_names(statement, own)) - self._never
            if in_branch:
                self.conditional_lines |= lines
            if in_branch or in_loop:
                self.conditional_names.update(_changed_names(statement, own), _declared_names(statement))
            if uses:
                self._pass_arguments(path, own)
                self.conditional_names.update([ANY_NAME] if _BIND_ANY_NAME.intersection(_names(own)) else [])

            loops = uses and isinstance(statement, (ast.For, ast.AsyncFor))
            branches = uses and type(statement).__name__ in ("If", "While", "Match")
            inside: list[ast.AST] = []
            for field in _BLOCKS:  # a handler runs because of what happened in the body
                is_branch = in_branch or branches or (field == "handlers" and bool(inside))
                inside += self._through(path, getattr(statement, field, ()), is_branch, in_loop or loops)
            if isinstance(statement, ast.Try):
                self.conditional_names.update(n for s in inside for n in _changed_names(s, list(own_nodes(s))))
            if not isinstance(statement, _DEFINITIONS):
                reached += inside
                in_branch |= branches and any(isinstance(s, (ast.Return, ast.Continue, ast.Break)) for s in inside)
            elif statement.name not in self._never and any(_gives(statement, inner) for inner in inside):
                self.names.add(statement.name)
        return reached

    def _pass_arguments(self, path: str, own: Sequence[ast.AST]) -> None:
        for call in (node for node in own if isinstance(node, ast.Call)):
            callee = next(_names([call.func]), None)
            for parameters in (parameters for name, parameters in self._parameters if name == callee):
                for parameter, value in (*zip(parameters, call.args), *((k.arg, k.value) for k in call.keywords)):  # noqa: B905
                    if parameter and self._reaches(path, list(ast.walk(value))):
                        self.names.add(parameter)


def own_nodes(statement: ast.AST) -> Iterator[ast.AST]:
    """A simple statement's nodes, or those of a compound one's header."""
    yield statement
    for part in header(statement):
        yield from ast.walk(part)


def header(statement: ast.AST) -> Iterator[ast.AST]:
    for field, value in ast.iter_fields(statement):
        if field not in _BLOCKS:
            yield from (part for part in (value if isinstance(value, list) else [value]) if isinstance(part, ast.AST))


def _parameters(tree: ast.Module) -> Iterator[tuple[str, list[str]]]:
    """Each function's, under the name by which it is called."""
    for owner in ast.walk(tree):
        for function in (node for node in ast.iter_child_nodes(owner) if isinstance(node, _FUNCTIONS)):
            names = [a.arg for a in (*function.args.posonlyargs, *function.args.args) if a.arg not in ("self", "cls")]
            is_constructor = isinstance(owner, ast.ClassDef) and function.name == "__init__"
            yield getattr(owner, "name", "") if is_constructor else function.name, names


def _gives(definition: ast.AST, statement: ast.AST) -> bool:
    """Whether the statement shapes what a use of the function or class gives."""
    results = (ast.Return, ast.Yield, ast.YieldFrom)
    return isinstance(definition, ast.ClassDef) or any(isinstance(node, results) for node in own_nodes(statement))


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


def _declared_names(statement: ast.AST) -> list[str]:
    if isinstance(statement, (ast.Import, ast.ImportFrom)):
        return [alias.asname or alias.name.partition(".")[0] for alias in statement.names]
    return [statement.name] if isinstance(statement, _DEFINITIONS) else []
