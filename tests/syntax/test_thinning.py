"""libcst is given less layout than was written, which must change nothing."""

import ast
import sysconfig
from pathlib import Path

import libcst as cst
import pytest

from dagcheck.syntax import nodes
from dagcheck.syntax.parse import parse
from dagcheck.syntax.thinning import thinned


def test_comments_and_line_breaks_go():
    source = "# it's\n\nif a:  # (\n\n\tf(\n# no\n'#', '''\n\n(''',\n)\n  \nb = 1,\nc\n"
    assert thinned(source) == "if a:  \n        f( '#', '''\n\n(''', )\nb = 1,\nc\n"


@pytest.mark.parametrize(
    "source",
    [
        "",
        "# nothing else",
        "x = 1 + \\\n  2  # \\\ny = [1, \\\n\n 2]",
        "x = 'a\\\n#b', \"\\\"#(\", r'\\'(', '\\\\'  # '\ny = ''\n",
        'x = """a""b\\""" # (\n\n""" ""\n',
        "x = ('a'\n''\n'b')\ny = (not\nx)\n",
        "é = ['é(',\n1]\n\f\nif é:\n\f\n  pass\n",
        "x = f'''{a\n}{'#'}'''\n",
        Path(sysconfig.get_path("stdlib"), "tokenize.py").read_text("utf-8"),
    ],
    ids=lambda source: source[:20],
)
def test_python_reads_the_same_code(source):
    assert ast.dump(ast.parse(thinned(source))) == ast.dump(ast.parse(source))


@pytest.mark.parametrize(
    "source",
    [
        "match x:\n    case [\n        1,  # one\n        y,\n    ]: last()\n",
        "x = [f'{d['#']}',\n 1]\nlast()\n",
        "x = (f'{d['(']}',\n f'{d[')']}')\nlast()\n",
        "x = f'{a  # why\n\n}'\nlast()\n",
        "def f[\n    T,  # any\n](): last()\n",
    ],
)
def test_code_whose_layout_matters_is_read_as_written(source):
    found = [node for statement in parse("a.py", source.encode()).body for node in nodes.walk(statement)]
    (call,) = (node for node in found if type(node) is nodes.Call)
    assert source[call.start : call.end] == "last()"


def test_ordinary_code_is_parsed_once_and_thinned(monkeypatch):
    given, parse_module = [], cst.parse_module
    monkeypatch.setattr(cst, "parse_module", lambda text: given.append(text) or parse_module(text))
    assert not parse("a.py", b"match f(\n):\n\n  case [*_]: pass\n").problem
    assert given == ["match f( ):\n  case [*_]: pass\n"]


def test_tabs_and_spaces_may_mix_as_python_allows():
    source = "with a:\n\tdef one():\n\t\treturn 1\n\tdef two():\n                return '\t'\n\tthree = 3\n"
    assert ast.dump(ast.parse(thinned(source))) == ast.dump(ast.parse(source))
    assert parse("a.py", source.encode()).problem is None
