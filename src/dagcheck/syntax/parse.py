"""Turn the bytes of a module into its form, or into the reason why there is none."""

from __future__ import annotations

import sys
import warnings
from contextlib import suppress
from importlib.util import decode_source
from tokenize import TokenError

import libcst as cst

from dagcheck.syntax.context import NeedsLayout
from dagcheck.syntax.form import Form, Outline, Problem
from dagcheck.syntax.statements import Lowering, docstring_of
from dagcheck.syntax.thinning import thinned
from dagcheck.syntax.tokens import find_suppressions, line_nested_past

# libcst's parser recurses natively, so too deep a tree is a segmentation fault. With the stack that `analysis`
# gives it, a file with fewer than SHALLOW operators and brackets cannot get that deep. Any other is measured first.
SHALLOW = 30_000
_NESTERS = (*"([{+-*/%&|^~<>@.:", "not", "and", "or", "if", "await", "yield")
MAX_NESTING = 20_000
TOO_DEEP = "it nests too deeply"
BEYOND_LIBCST = "it is valid Python, but libcst cannot parse it"
_REFUSALS = cst.ParserSyntaxError, cst.CSTValidationError, cst.CSTLogicError, TokenError, SyntaxError, ValueError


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
            may_be_deep = len(source) > SHALLOW and sum(map(source.count, _NESTERS)) > SHALLOW
            if may_be_deep and (line := line_nested_past(MAX_NESTING, source)):
                return Form(problem=Problem(TOO_DEEP, line))
            return _lower(path, source)
        except _REFUSALS:
            # Python places and words an error better, and knows the valid code that libcst rejects.
            return Form(problem=_ask_python(source) or Problem(BEYOND_LIBCST, is_limit=True))
        except RecursionError:
            return Form(problem=Problem(TOO_DEEP))


def compiles(content: bytes) -> bool:
    """Whether the running Python takes it, which is far quicker to tell than to parse it."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return _ask_python(decode_source(content)) is None


def _lower(path: str, source: str) -> Form:
    problem = _ask_python(source)
    if not problem:
        with suppress(*_REFUSALS, NeedsLayout):
            return _form(Lowering(path, source, is_thinned=True), cst.parse_module(thinned(source)))
    lowering = Lowering(path, source)
    form = _form(lowering, cst.parse_module(source))
    # libcst lets much pass that Python refuses. But this Python cannot judge syntax that came after it.
    if not problem or problem.message == TOO_DEEP or lowering.oldest_python > sys.version_info:
        return form
    return form if sys.version_info < (3, 12) and "f-string" in problem.message else Form(problem=problem)


def _form(lowering: Lowering, tree: cst.Module) -> Form:
    body = lowering.block(tree.body)
    imports = tuple(lowering.imports)
    outline = Outline(
        docstring=docstring_of(tree),
        imports=imports,
        global_names=frozenset(lowering.global_names),
        settable=frozenset(lowering.settable),
        has_future_annotations=any(module == "__future__" and "annotations" in names for module, _, names in imports),
        left_out=frozenset(lowering.left_out),
    )
    return Form(body, outline, tuple(find_suppressions(lowering.layout.path, lowering.source)))


def _ask_python(source: str) -> Problem | None:
    try:
        compile(source, "", "exec", dont_inherit=True, optimize=0)  # compiled for its checks, and never run
    except SyntaxError as error:
        return Problem(f"syntax error: {error.msg}", error.lineno or 1, error.offset or 1)
    except (RecursionError, MemoryError):
        return Problem(TOO_DEEP)
    return None
