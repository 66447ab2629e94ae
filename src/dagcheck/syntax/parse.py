"""Turn the bytes of a module into its form, or into the reason why there is none."""

from __future__ import annotations

import ast
import warnings
from importlib.util import decode_source
from tokenize import TokenError

import libcst as cst

from dagcheck.syntax.form import Form, Problem
from dagcheck.syntax.statements import Lowering
from dagcheck.syntax.tokens import find_suppressions, line_nested_past

# libcst's parser recurses natively, so too deep a tree is a segmentation fault. With the stack that `analysis`
# gives it, a file with fewer than SHALLOW operators and brackets cannot get that deep. Any other is measured first.
SHALLOW = 30_000
_NESTERS = (*"([{+-*/%&|^~<>@.:", "not", "and", "or", "if", "await", "yield")
MAX_NESTING = 20_000
TOO_DEEP = "it nests too deeply"


def parse(path: str, content: bytes) -> Form:
    try:
        source = decode_source(content)
    except (SyntaxError, UnicodeError, LookupError) as error:
        return Form(problem=Problem(f"it cannot be decoded: {error}"))
    if "\0" in source:
        return Form(problem=Problem("it holds a null byte", source.count("\n", 0, source.index("\0")) + 1))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about the user's escape sequences
        try:
            if sum(map(source.count, _NESTERS)) > SHALLOW and (line := line_nested_past(MAX_NESTING, source)):
                return Form(problem=Problem(TOO_DEEP, line))
            lowering = Lowering(path, source)
            body = lowering.block(cst.parse_module(source).body)
            return Form(body, tuple(find_suppressions(path, source)), None, tuple(sorted(lowering.left_out)))
        except (cst.ParserSyntaxError, cst.CSTValidationError, cst.CSTLogicError, TokenError, SyntaxError, ValueError):
            return Form(problem=_ask_python(source))
        except RecursionError:
            return Form(problem=Problem(TOO_DEEP))


def _ask_python(source: str) -> Problem:
    """Python's own parser places and words an error better, and knows the valid code that libcst rejects."""
    try:
        compile(ast.parse(source), "", "exec", dont_inherit=True)  # compiled for its checks, and never run
    except SyntaxError as error:
        return Problem(f"syntax error: {error.msg}", error.lineno or 1, error.offset or 1)
    except (RecursionError, MemoryError):
        return Problem(TOO_DEEP)
    return Problem("it is valid Python, but libcst cannot parse it", is_limit=True)
