"""Find the piece of the project's source that a frame was running."""

from __future__ import annotations

import ast
import functools
import itertools
from collections import defaultdict
from pathlib import Path
from types import CodeType

from . import sources


@functools.cache
def tree_of(path: str) -> ast.Module:
    try:
        return ast.parse(Path(sources.absolute(path)).read_bytes())
    except (OSError, SyntaxError, ValueError):  # such as a member of a zip
        return ast.Module([], [])


@functools.cache
def nodes_of(path: str) -> list[ast.AST]:
    """Outermost first."""
    return list(ast.walk(tree_of(path)))


def statement_at(path: str, line: int) -> ast.stmt | None:
    """The innermost one."""
    statements = (node for node in reversed(nodes_of(path)) if isinstance(node, ast.stmt))
    return next((node for node in statements if node.lineno <= line <= (node.end_lineno or 0)), None)


def expression_at(path: str, code: CodeType, offset: int) -> ast.expr | None:
    """The expression of the instruction at this offset. Python keeps their places from 3.11."""
    if not hasattr(code, "co_positions"):
        return None
    line, end_line, column, end_column = next(itertools.islice(code.co_positions(), max(offset, 0) // 2, None))
    # A method call on a later line than its object is placed at the method's name, so only its end is exact.
    candidates = reversed(_by_last_line(path).get(end_line or 0, []))
    return next(
        (n for n in candidates if n.end_col_offset == end_column and (n.lineno, n.col_offset) <= (line, column)), None
    )


def call_at(path: str, line: int, code: CodeType, offset: int) -> ast.Call | None:
    """Before Python 3.11, it is known only if no other call starts on its line."""
    if hasattr(code, "co_positions"):
        expression = expression_at(path, code, offset)
        return expression if isinstance(expression, ast.Call) else None
    calls = [node for node in nodes_of(path) if isinstance(node, ast.Call) and node.lineno == line]
    return calls[0] if len(calls) == 1 else None


@functools.cache
def _by_last_line(path: str) -> dict[int, list[ast.expr]]:
    expressions = defaultdict(list)
    for node in nodes_of(path):
        if isinstance(node, ast.expr):
            expressions[node.end_lineno or 0].append(node)
    return expressions
