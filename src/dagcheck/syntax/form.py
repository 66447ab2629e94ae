"""The lowered form of a module: nested tuples that start with one of the tags below.

Tuples, because the cache stores them with `marshal` and the evaluator dispatches on `node[0]`.
"""

from __future__ import annotations

from typing import Any, NamedTuple

Node = tuple[Any, ...]
Block = tuple[Node, ...]

# Expressions. A span has the fields of `findings.Place`; `spans` maps a keyword or literal key to its span.
CONST = 0  # value
NAME = 1  # name
ATTRIBUTE = 2  # owner, name, span
CALL = 3  # callee, arguments, ((keyword or None for **, value), ...), span, spans
SUBSCRIPT = 4  # owner, index, span
SLICE = 5  # lower, upper, step
BINARY = 6  # first, ((operator, operand, span), ...), left to right
UNARY = 7  # operator, operand
BOOLEAN = 8  # is_and, left, right
COMPARE = 9  # first, ((operator, operand), ...)
CONDITIONAL = 10  # test, then, otherwise
FSTRING = 11  # (text or (value, conversion, format spec), ...)
DISPLAY = 12  # "tuple" | "list" | "set", items
DICT = 13  # ((key or None for **, value), ...), spans
COMPREHENSION = 14  # "list" | "set" | "dict" | "generator", element, ((target, iterable, tests), ...), span
FUNCTION = 15  # the fields of Code
WALRUS = 16  # target, value
YIELD = 17  # value, is_from
AWAIT = 18  # value, span
STAR = 19  # value
OPAQUE = 20  # something that is not modelled, such as a template string

# Assignment targets are NAME, ATTRIBUTE, SUBSCRIPT, DISPLAY, STAR and:
OUTER = 21  # name, is_global

# Statements.
ASSIGN = 22  # targets, value, span
AUGMENT = 23  # target, operator, value, span
ANNOTATE = 24  # name or None, annotation
DELETE = 25  # target
IMPORT = 26  # module, alias, span
IMPORT_FROM = 27  # module, level, ((name, alias), ...), span
IF = 28  # test, body, otherwise
FOR = 29  # target, iterable, body, otherwise, span
WHILE = 30  # test, body, otherwise, span
WITH = 31  # manager, target, body, span
TRY = 32  # body, ((type, name, body), ...), otherwise, finally
RAISE = 33  # exception, span
RETURN = 34  # value
BREAK = 35
CONTINUE = 36
DEFINE = 37  # target, FUNCTION or CLASS, ((decorator, span), ...)
CLASS = 38  # name, bases, keywords, body, span
DISCARD = 39  # an expression whose value is not used

NONE: Node = (CONST, None)


class Code(NamedTuple):
    """A FUNCTION node, by name."""

    tag: int
    name: str
    positional: tuple[str, ...]
    keywords: dict[str, None]  # the parameters that can be passed by name, as an ordered set
    star: str | None
    double_star: str | None
    defaults: tuple[tuple[str, Node], ...]
    annotations: tuple[Node, ...]
    body: Block
    is_generator: bool
    is_async: bool
    returns_value: bool
    span: tuple[str, int, int, int, int, str]


class Suppression(NamedTuple):
    """One `# dagcheck: ignore[...]` comment."""

    rules: tuple[str, ...]  # as written
    first_line: int  # of the statement that it covers
    last_line: int
    span: tuple[str, int, int, int, int, str]


class Problem(NamedTuple):
    """Why a file has no form."""

    message: str
    line: int = 1
    column: int = 1
    is_limit: bool = False  # the file is valid Python, and the fault is ours


class Form(NamedTuple):
    body: Block = ()
    suppressions: tuple[Suppression, ...] = ()
    problem: Problem | None = None
    left_out: tuple[str, ...] = ()  # the words of the code that the form drops, which a fix must still respect

    def plain(self) -> tuple[Any, ...]:
        return self.body, tuple(map(tuple, self.suppressions)), self.problem and tuple(self.problem), self.left_out

    @staticmethod
    def from_plain(plain: tuple[Any, ...]) -> Form:
        body, suppressions, problem, left_out = plain
        return Form(body, tuple(map(Suppression._make, suppressions)), problem and Problem._make(problem), left_out)
