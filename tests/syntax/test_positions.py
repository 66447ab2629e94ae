"""The cursor's positions, held against Python's own parser."""

import ast
import sysconfig
from importlib.util import decode_source
from pathlib import Path

import pytest

from dagcheck.syntax import nodes
from dagcheck.syntax.parse import parse

AWKWARD = """\
import a.b as c, d; from . import (x, # from ( here
    y as z)
@deco(1)  # f(
@ other
async def f(a, /, b=g(.5), *c: h(), d=lambda i=j(): k(), **e) -> l(): return await m(i for i in n())
class A(B(), metaclass=C()): pass
with (p() as q, r()): s = f"#{t('(')!r:>{u()}} {{ {v=} " "w" rf'\\d{x()}'; y()
é = "😀é"; [é()].pop((z())), {(1): a(), **b()}.get(*c(), k=d())[e():, ...]
match m():
    case [1, *rest] | {"k": Point(x=0), **rest} if a(): b()
    case "(" | None: c()
    case ((1 | (2 | 3))): e()
    case _: d()
for i, (j, *k) in n(): del o()[0]
else: assert p(), q()
try: raise E() from F()
except (G, H) as e: print(1 if"a"else 2, not-x())
def g():
    if not not (a): return
    elif - -b + 1 < ~c and (d or e): return  # return
    x = yield ..., [*(a), -1], (), (yield from y)
"""


KINDS = {
    **{getattr(ast, name): getattr(nodes, name) for name in ("Call", "Name", "Attribute", "Subscript", "Compare")},
    **{getattr(ast, name): getattr(nodes, name) for name in ("Dict", "Return", "Delete", "Assert", "Await", "Yield")},
    ast.Constant: nodes.Constant,
    ast.UnaryOp: nodes.Unary,
    ast.BoolOp: nodes.Boolean,
    ast.IfExp: nodes.Conditional,
    ast.List: nodes.Display,
    ast.Tuple: nodes.Display,
    ast.keyword: nodes.Keyword,
    ast.alias: nodes.Alias,
}


def spans_in_form(form):
    assert form.problem is None
    return {(type(node), *node.span[1:5]) for statement in form.body for node in nodes.walk(statement)}


def spans_in_ast(source):
    lines = [line.encode() for line in source.split("\n")]

    def column(line, offset):
        return len(lines[line - 1][:offset].decode()) + 1

    tree = ast.parse(source)
    # Before Python 3.12 positions inside f-strings are unreliable, and the lowering drops what cannot have an effect.
    left_out = [node for node in ast.walk(tree) if isinstance(node, (ast.JoinedStr, ast.pattern))]
    left_out += [node for node in ast.walk(tree) if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)]
    skipped = {id(inner) for node in left_out for inner in ast.walk(node)}
    for node in ast.walk(tree):
        if type(node) in KINDS and id(node) not in skipped and isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
            start, end = column(node.lineno, node.col_offset), column(node.end_lineno, node.end_col_offset)
            yield KINDS[type(node)], node.lineno, start, node.end_lineno, end


def misplaced(content):
    return set(spans_in_ast(decode_source(content))) - spans_in_form(parse("module.py", content))


def test_awkward_syntax():
    assert misplaced(AWKWARD.encode()) == set()


@pytest.mark.parametrize("name", ["dataclasses.py", "traceback.py", "asyncio/base_events.py", "zipimport.py"])
def test_standard_library(name):
    assert misplaced(Path(sysconfig.get_path("stdlib"), name).read_bytes()) == set()


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbfs = '\xc3\xa9'; f()\n",
        b"s = '\xc3\xa9'; f()\r\n",
        b"s = '\xc3\xa9'; f()\r",
        b"s = '\xc3\xa9'; f()",
    ],
)
def test_the_way_a_file_is_saved_changes_nothing(saved):
    assert spans_in_form(parse("m.py", saved)) == spans_in_form(parse("m.py", "s = 'é'; f()\n".encode()))


def test_syntax_newer_than_this_python():
    source = b"type A[T] = list[T]\ndef f[T](x: T): g(f'{d['k']}')\nh(t'{x}(')\nlast()\n"
    assert (nodes.Call, 4, 1, 4, 7) in spans_in_form(parse("m.py", source))
