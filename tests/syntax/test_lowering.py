"""What the lowered form says about a module, held against Python where Python can tell."""

import marshal
import symtable
import sysconfig
from pathlib import Path

import pytest

from dagcheck.syntax import nodes
from dagcheck.syntax.form import Form
from dagcheck.syntax.parse import parse

LIBRARY = [Path(sysconfig.get_path("stdlib"), name) for name in ("traceback.py", "asyncio/tasks.py", "zipimport.py")]


def lower(source):
    form = parse("m.py", source.encode())
    assert form.problem is None
    return form


def every(kind, form):
    return [node for statement in form.body for node in nodes.walk(statement) if type(node) is kind]


def described(value):
    if isinstance(value, nodes.Node):
        return type(value), value.span, [described(getattr(value, name)) for name in nodes.KINDS[type(value)]]
    if type(value) is dict:
        return {key: described(item) for key, item in value.items()}
    return [described(item) for item in value] if type(value) is tuple else (type(value), value)


@pytest.mark.parametrize("path", LIBRARY, ids=lambda path: path.name)
def test_a_stored_form_is_the_same(path):
    form = lower(path.read_text() + "\nx = 1  # dagcheck: ignore[DAG101]\n")
    stored = Form.from_plain(marshal.loads(marshal.dumps(form.plain())))
    assert described(stored.body) == described(form.body)
    assert (stored.outline, stored.suppressions) == (form.outline, form.suppressions)
    assert stored.plain() == form.plain()


def test_a_stored_body_is_unpacked_when_it_is_needed():
    function = Form.from_plain(lower("def f(): return 1").plain()).body[0].definition
    assert callable(function.suite)
    assert function.body[0].value.value == 1


def test_local_names_are_those_of_python():
    source = """
class _Loader:
    def f(a, /, b, *c, __d, **e):
        global g
        import h.i, j as k
        from l import m as n, __o
        g = p, (q, *r) = [s := t for t in a]
        u: int
        del v
        for w in a: x += 1
        with a as y: pass
        try: pass
        except E as z: pass
        def aa(): bb = 1
        class cc: dd = 1
        match a:
            case [ee, *ff] | {"k": ee, **ff}: pass
            case P(x=gg) as hh: pass
            case ii: pass
"""
    table = symtable.symtable(source, "m.py", "exec").get_children()[0].get_children()[0]
    form = lower(source)
    # Python 3.12 lists the variables of a comprehension among those of its function.
    assert every(nodes.Function, form)[0].local_names == set(table.get_locals()) - {"t"}
    assert form.outline.global_names == {"g"}


def test_a_function_says_what_it_takes():
    (function,) = every(nodes.Function, lower("def f(a: A, /, b=1, *c, d: D, e=2, **g) -> R:\n 'Doc.'\n a.defer(b.x)"))
    assert function.signature == (("a", "b"), ("b", "d", "e"), ("a", "d"), "c", "g")
    assert (list(function.defaults), list(function.annotations), function.returns.name) == (["b", "e"], ["a", "d"], "R")
    assert (function.docstring, function.called_attributes) == ("Doc.", {"defer"})


def test_private_names_are_mangled_but_not_keywords():
    form = lower("class _A:\n def __f(self): self.__x(__k=__y, z=self.__z__)\n__w")
    assert {node.name for node in every(nodes.Attribute, form)} == {"_A__x", "__z__"}
    assert {node.name for node in every(nodes.Name, form)} == {"_A", "_A__f", "self", "_A__y", "__w"}
    assert set(every(nodes.Call, form)[0].spans) == {"__k", "z"}


def test_a_test_is_quoted_on_one_line():
    form = lower("if (not a  # why\n    and b == 'x  #y'): pass\n[1 for _ in c if -d]")
    assert [test.text for test in every(nodes.Test, form)] == ["not a and b == 'x  #y'", "not a", "-d"]


def test_a_span_names_its_scope():
    form = lower("class A:\n def f(self, x=a): b(lambda: c, d)\n e\ng")
    scopes = {node.name: node.span.scope for node in every(nodes.Name, form)}
    assert scopes == {"A": "", "f": "A", "a": "A", "b": "A.f", "c": "A.f.<lambda>", "d": "A.f", "e": "A", "g": ""}


def test_doubled_braces():
    strings = every(nodes.FString, lower("a = f'{{ ds }}'\nb = f'{x}' '{{ ds }}'\nc = 'x' f'{x}}}'"))
    assert [string.has_doubled_braces for string in strings] == [True, False, True]


def test_type_aliases_and_parameters_exist():
    form = lower("type A = int\ndef f[T](x): return T\nT")
    assert [name.name for node in every(nodes.Opaque, form) for name in node.binds] == ["A"]
    assert [node.span.line for node in every(nodes.Name, form) if node.name == "T"] == [3]


@pytest.mark.parametrize(
    "line",
    ["break", "return", "await x", "yield", "def f(a, a): pass", "f(a=1, a=2)", "nonlocal x", "None = 1", "*a = b"],
)
def test_what_python_refuses_to_compile(line):
    problem = parse("m.py", f"x = 1\n{line}\n".encode()).problem
    assert (problem.line, problem.is_limit) == (2, False)
    assert problem.message.startswith("syntax error: ")


@pytest.mark.parametrize(
    "source",
    [
        "try: pass\nexcept* E: pass",
        "try: pass\nexcept A, B: pass",
        "a[*b]",
        "def f(*a: *T): pass",
        "class A[T = int]: pass",
        "f'{a['b']}'",
        "f'{\"\\n\".join(a)}'",
        "f'{a # why\n}'",
        "f'{a:{b:{c}}}'",
        "t'{a}'",
        "async def f(): [[a async for a in b] for b in c]",
    ],
)
def test_newer_syntax_is_no_error(source):
    assert parse("m.py", source.encode()).problem is None
