"""The two things read from tokens and not from the tree: suppression comments, and how deep a file nests."""

from __future__ import annotations

import io
import re
import sys
import tokenize
from collections.abc import Iterator
from contextlib import suppress

from dagcheck.findings import Place
from dagcheck.syntax.form import Suppression

_COMMENT = re.compile(r"#\s*dagcheck:\s*ignore(-file)?(?![\w-])\s*(?:\[([^\]]*)\])?")
_LAYOUT = (tokenize.NL, tokenize.INDENT, tokenize.DEDENT, tokenize.ENDMARKER)


def _tokens(source: str) -> Iterator[tokenize.TokenInfo]:
    return tokenize.generate_tokens(io.StringIO(source).readline)


def find_suppressions(path: str, source: str) -> Iterator[Suppression]:
    """A comment covers the statement or header that it is in; alone on a line, it covers the next one."""
    if "dagcheck:" not in source:
        return
    waiting: list[Suppression] = []
    first_line = 0
    tokens: list[tokenize.TokenInfo] = []
    with suppress(tokenize.TokenError, SyntaxError):  # at syntax newer than this Python
        tokens.extend(_tokens(source))
    for token in tokens:
        line, column = token.start
        if token.type == tokenize.COMMENT:
            for comment in _COMMENT.finditer(token.string):
                rules = tuple((comment[2] or "").replace(",", " ").split())
                span = Place(path, line, column + comment.start() + 1, line, column + comment.end() + 1)
                if comment[1]:
                    yield Suppression(rules, 1, sys.maxsize, span)
                else:
                    waiting.append(Suppression(rules, line, line, span))
        elif token.type == tokenize.NEWLINE and first_line:
            yield from (comment._replace(first_line=first_line, last_line=line) for comment in waiting)
            waiting, first_line = [], 0
        elif token.type not in _LAYOUT and not first_line:
            first_line = line
    yield from waiting


def line_nested_past(limit: int, source: str) -> int | None:
    """The first line at which the syntax tree may be more than `limit` levels deep."""
    levels = [0]  # for each open bracket, the operators since its last comma
    depth = unended = 0
    for token in _tokens(source):
        text = token.string
        if token.type == tokenize.NEWLINE:
            levels, depth = [0], 0
        elif text in ("(", "[", "{"):
            levels[-1] += 1
            levels.append(10)  # a bracket takes far more of the parser's stack than an operator
            depth += 11
        elif text in (")", "]", "}") and len(levels) > 1:
            depth -= levels.pop()
        elif text == ",":
            depth -= max(levels[-1] - 10, 0)
            levels[-1] = min(levels[-1], 10)
        elif text in ("elif", "lambda"):  # neither ends at a comma or a line's end
            unended += 1
        elif token.type == tokenize.OP or text in ("not", "and", "or", "if", "await"):
            levels[-1] += 1
            depth += 1
        if depth + unended > limit:
            return token.start[0]
    return None
