"""Move imports and assignments into functions."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import libcst as cst

from dagcheck.fix.edits import CopyAssignment, DropAssignment, Move, MoveImport, Prepend
from dagcheck.fix.source import Source
from dagcheck.syntax.positions import Position

_IMPORTS = (cst.Import, cst.ImportFrom)


def move_statements(source: Source, moves: Sequence[Move]) -> None:
    statements: dict[Position, Any] = {source.position(line): line for line in source.all(cst.SimpleStatementLine)}
    arrivals: dict[Position, list[str]] = {}  # by function
    for_types: list[str] = []
    guard_after = None
    by_statement: dict[Position, list[Move]] = {}
    for move in moves:
        if isinstance(move, Prepend):
            arrivals.setdefault(move.function, []).append(move.code)
        else:
            by_statement.setdefault(move.statement, []).append(move)
    for position, own in sorted(by_statement.items()):
        line = statements[position]
        if not isinstance(own[0], MoveImport):
            functions = [move.function for move in own if isinstance(move, CopyAssignment)]
            comments, lines = _own_comments(source, line), source.lines_of(line)
            if any(isinstance(move, DropAssignment) for move in own):
                source.drop_lines(range(lines.start - len(comments) * bool(functions), lines.stop))
            else:
                comments = []
            for function in functions:
                arrivals.setdefault(function, []).append("".join(comments) + _outdented(source, line))
            continue
        imports = [move for move in own if isinstance(move, MoveImport)]
        comment = _take_names(source, line, imports)
        for function in {function for move in imports for function in move.functions}:
            names = [move.name for move in imports if function in move.functions]
            arrivals.setdefault(function, []).append(_import_of(source, line, names) + comment)
        if names := [move.name for move in imports if move.is_for_types]:
            for_types.append(_import_of(source, line, names) + comment)
            guard_after = line
    for definition in source.all(cst.FunctionDef):
        if texts := arrivals.get(source.position(definition.name)):
            _put_first(source, definition, texts)
    if guard_after:
        _guard(source, guard_after, for_types)


def _bound(alias: cst.ImportAlias) -> str:
    return alias.evaluated_alias or alias.evaluated_name.partition(".")[0]


def _take_names(source: Source, line: Any, moves: Sequence[MoveImport]) -> str:
    """Take the names out of an import statement, and return the comment that goes with them."""
    statement = line.body[0]
    names = {move.name for move in moves}
    aliases = [alias for alias in statement.names if _bound(alias) in names]
    if len(aliases) < len(statement.names):
        source.drop_items(statement.names, aliases, is_bracketed=bool(getattr(statement, "lpar", None)))
        return ""
    source.drop_lines(lines := source.lines_of(line))
    # An import holds no string, so each `#` in it starts a comment.
    comments = re.findall(r"#.*", source.code(line) + source.after(line))
    travels = len(comments) == len(lines) == 1 and any(move.functions or move.is_for_types for move in moves)
    if comments and not travels:
        source.insert_lines(lines[0], "".join(f"{source.before(line)}{comment}\n" for comment in comments))
    return source.after(line).rstrip() if travels else ""


def _import_of(source: Source, line: Any, names: list[str]) -> str:
    statement = line.body[0]
    aliases = ", ".join(
        alias.evaluated_name + (f" as {alias.evaluated_alias}" if alias.asname else "")
        for alias in statement.names
        if _bound(alias) in names
    )
    if isinstance(statement, cst.Import):
        return f"import {aliases}"
    return f"from {source.code(statement.module)} import {aliases}"


def _own_comments(source: Source, line: cst.SimpleStatementLine) -> list[str]:
    """The comments right above a statement, unless they may head the statements that follow it too."""
    if not re.match(r"\s*(#|$)", source.line(source.lines_of(line).stop)):
        return []
    above = takewhile(lambda each: each.comment, reversed(line.leading_lines))
    return [f"{each.comment.value}\n" for each in above if each.comment][::-1]


def _outdented(source: Source, line: cst.SimpleStatementLine) -> str:
    """A statement with its comment. A line break that may be inside a string is marked, so that none is indented."""
    code = source.code(line) + source.after(line).rstrip()
    if re.search(r"'''|\"\"\"|\\\n", code):
        return code.replace("\n", "\0")
    return code.replace(f"\n{source.before(line)}", "\n")


def _put_first(source: Source, function: cst.FunctionDef, texts: list[str]) -> None:
    """Start a function's body with these statements, after its docstring."""
    body: Any = function.body
    is_inline = isinstance(body, cst.SimpleStatementSuite)
    first = body.body[0]
    outer = re.match(r"\s*", source.before(function))[0]  # type: ignore[index]
    indent = outer + ((not is_inline and body.indent) or source.tree.default_indent)
    texts = sorted(texts, key=lambda text: not _is_import(text))
    if 0 < (imports := sum(map(_is_import, texts))) < len(texts):
        texts.insert(imports, "")
    code = re.sub(r"(?m)^(?=.)", indent, "\n".join(texts)).replace("\0", "\n") + "\n"
    has_docstring = function.get_docstring() is not None
    if is_inline:
        start = source.start(first)
        source.replace(start - len(body.leading_whitespace.value), start, f"\n{'' if has_docstring else code}{indent}")
    if has_docstring and len(line := body.body if is_inline else first.body) > 1:  # a semicolon follows it
        source.replace(source.end(line[0]), source.start(line[1]), f"\n{code}{indent}")
        return
    if is_inline:
        return
    first = body.body[has_docstring]
    lines = list(first.leading_lines)
    while lines and not lines[0].comment:
        del lines[0]
    number = source.lines_of(first.decorators[0] if getattr(first, "decorators", ()) else first)[0] - len(lines)
    joins_imports = imports == len(texts) and _is_import_line(first)
    source.insert_lines(number, code if joins_imports else f"{code}\n")


def _is_import(code: str) -> bool:
    return code.startswith(("import ", "from "))


def _is_import_line(statement: cst.CSTNode) -> bool:
    return isinstance(statement, cst.SimpleStatementLine) and isinstance(statement.body[0], _IMPORTS)


def _guard(source: Source, last_moved: cst.SimpleStatementLine, imports: list[str]) -> None:
    """Keep imports for type checkers, below the module's other imports."""
    body: Any = source.tree.body
    for statement in body:
        if isinstance(statement, cst.If) and source.code(statement.test) == "TYPE_CHECKING":
            first: Any = statement.body.body[0]
            if _is_import_line(first):
                text = "".join(f"{source.before(first)}{code}\n" for code in imports)
                source.insert_lines(source.lines_of(first)[0] - len(first.leading_lines), text)
                return
    index = body.index(last_moved)
    while index + 1 < len(body) and _is_import_line(body[index + 1]):
        index += 1
    lines = [line for line in body[: index + 1] if _is_import_line(line)]
    flag = ""
    named = [line.body[0].names for line in lines if not isinstance(line.body[0].names, cst.ImportStar)]
    if not any(_bound(alias) == "TYPE_CHECKING" for aliases in named for alias in aliases):
        typing = next((line.body[0] for line in lines if source.code(line).startswith("from typing import ")), None)
        if typing and not isinstance(typing.names, cst.ImportStar):
            source.insert(source.start(typing.names[0]), "TYPE_CHECKING" + source.separator(typing.names[0]))
        else:
            flag = "from typing import TYPE_CHECKING\n"
    source.insert_lines(source.lines_of(last_moved)[0], flag)
    guarded = "".join(f"{source.tree.default_indent}{code}\n" for code in imports)
    source.insert_lines(source.lines_of(body[index])[-1] + 1, f"\nif TYPE_CHECKING:\n{guarded}")
