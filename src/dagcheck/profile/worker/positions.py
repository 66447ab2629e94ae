"""Find the piece of the project's source that a frame was running."""

from __future__ import annotations

import ast
import functools
import itertools
from pathlib import Path
from types import CodeType

from . import sources


@functools.cache
def tree_of(path: str) -> ast.Module:
    try:
        return ast.parse(Path(sources.absolute(path)).read_bytes())
    except (OSError, SyntaxError, ValueError):  # such as a member of a zip
        return ast.Module([], [])


def statement_at(path: str, line: int) -> ast.stmt | None:
    """The innermost one."""
    statements = [node for node in ast.walk(tree_of(path)) if isinstance(node, ast.stmt)]
    return next((node for node in statements[::-1] if node.lineno <= line <= (node.end_lineno or 0)), None)


def expression_at(path: str, code: CodeType, offset: int) -> ast.expr | None:
    """The expression of the instruction at this offset. Python keeps their places from 3.11."""
    if not hasattr(code, "co_positions"):
        return None
    line, end_line, column, end_column = next(itertools.islice(code.co_positions(), max(offset, 0) // 2, None))
    # A method call on a later line than its object is placed at the method's name, so only its end is exact.
    holders = [
        node
        for node in ast.walk(tree_of(path))
        if isinstance(node, ast.expr) and (node.end_lineno, node.end_col_offset) == (end_line, end_column)
        if (node.lineno, node.col_offset) <= (line, column)
    ]
    return holders[-1] if holders else None
