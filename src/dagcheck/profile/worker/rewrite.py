"""Compile a module of the project with a probe at each of its sites. The rest of it compiles as written."""

from __future__ import annotations

import ast
import importlib.util
from collections.abc import Sequence
from types import CodeType

from .protocol import Site

CALL_PROBE = "__dagcheck_call__"  # f(x) becomes CALL_PROBE(id, f)(x), which leaves the arguments' time out
BLOCK_PROBE = "__dagcheck_block__"  # any other site runs under `with BLOCK_PROBE(id):`

_Position = tuple[int, int]  # a line, and an offset in UTF-8 bytes as `ast` counts them


def compile_with_probes(source: bytes, filename: str, sites: Sequence[Site]) -> CodeType:
    if not sites:
        return compile(source, filename, "exec", dont_inherit=True)
    tree = ast.parse(source, filename)
    lines = importlib.util.decode_source(source).split("\n")

    def position(line: int, column: int) -> _Position:
        return line, len("".join(lines[line - 1 : line])[: column - 1].encode())

    calls = {_span(node): node for node in ast.walk(tree) if isinstance(node, ast.Call)}
    for site in sites:
        start = position(site["line"], site["column"])
        call = calls.get((start, position(site["end_line"], site["end_column"])))
        if call is None:
            _probe_statement(tree, start, site)
        else:
            call.func = _probe(CALL_PROBE, site, call, call.func)
    return compile(tree, filename, "exec", dont_inherit=True)


def _span(node: ast.expr | ast.stmt) -> tuple[_Position, _Position]:
    return (node.lineno, node.col_offset), (node.end_lineno or 0, node.end_col_offset or 0)


def _probe(name: str, site: Site, at: ast.AST, *arguments: ast.expr) -> ast.Call:
    function = ast.copy_location(ast.Name(name, ast.Load()), at)
    site_id = ast.copy_location(ast.Constant(site["id"]), at)
    return ast.copy_location(ast.Call(function, [site_id, *arguments], []), at)


def _probe_statement(tree: ast.Module, start: _Position, site: Site) -> None:
    """Wrap the innermost statement that holds `start`."""
    holders = [
        (block, statement)
        for node in ast.walk(tree)  # outermost first
        for _, block in ast.iter_fields(node)
        if isinstance(block, list)
        for statement in block
        if isinstance(statement, ast.stmt) and _span(statement)[0] <= start < _span(statement)[1]
    ]
    if not holders:
        return
    # `import numpy, pandas` is two sites, so it is split and each one times its own library.
    imports = [holder for holder in holders if _alias_of(site, holder[1])]
    block, statement = (imports or holders)[-1]
    index = block.index(statement)
    alias = _alias_of(site, statement)
    if isinstance(statement, ast.Import) and alias:
        block[index : index + 1] = [ast.copy_location(ast.Import([name]), statement) for name in statement.names]
        index += statement.names.index(alias)
    probe = ast.withitem(_probe(BLOCK_PROBE, site, statement))
    block[index] = ast.copy_location(ast.With([probe], [block[index]]), statement)


def _alias_of(site: Site, statement: ast.stmt) -> ast.alias | None:
    names = statement.names if isinstance(statement, ast.Import) else []
    return next((alias for alias in names if f"{alias.name}.".startswith(f"{site['subject']}.")), None)
