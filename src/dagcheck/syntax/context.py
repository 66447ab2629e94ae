"""What the lowering keeps track of as it goes: the names of each scope, and what it meets in the module."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from sys import intern

import libcst as cst

from dagcheck.syntax import nodes
from dagcheck.syntax.cursor import Cursor
from dagcheck.syntax.form import Imported


class NeedsLayout(Exception):
    """The code cannot be lowered from the tree of its thinned text."""


class Enclosing:
    """What the lowering learns about the function, class or module that it is inside."""

    def __init__(self, private_prefix: str = "") -> None:
        self.private_prefix = private_prefix  # `_Loader`, anywhere inside the class Loader
        self.is_generator = False
        self.returns_value = False
        self.outer_names: dict[str, bool] = {}  # name to is_global
        self.local_names: set[str] = set()
        self.called_attributes: set[str] = set()


class Context(Cursor):
    def __init__(self, path: str, source: str, is_thinned: bool = False) -> None:
        super().__init__(path, source)
        self.is_thinned = is_thinned  # the tree lacks some of the source's layout
        self.enclosing = Enclosing()
        self.type_parameters: frozenset[str] = frozenset()
        self.global_names: set[str] = set()
        self.settable: set[str] = set()
        self.imports: list[Imported] = []
        self.left_out: set[str] = set()
        self.oldest_python = (3, 10)  # that knows all the syntax met so far

    def needs_python(self, minor: int) -> None:
        self.oldest_python = max(self.oldest_python, (3, minor))
        if self.is_thinned and minor >= 12:  # thinning knows only the strings that came before
            raise NeedsLayout

    def mangled(self, name: str) -> str:
        if self.enclosing.private_prefix and name[:2] == "__" and name[-2:] != "__":
            name = self.enclosing.private_prefix + name
        return intern(name)

    def word(self, node: cst.Name) -> str:
        """Pass a name, and say how Python spells it."""
        self.step(len(node.value))
        return self.mangled(node.value)

    def bind(self, name: str, start: int, end: int) -> nodes.Variable:
        if name in self.enclosing.outer_names:
            return nodes.Outer(self.layout, start, end, name, self.enclosing.outer_names[name])
        self.enclosing.local_names.add(name)
        return nodes.Name(self.layout, start, end, name)

    def variable(self, node: cst.Name) -> nodes.Variable:
        return self.bind(self.word(node), self.at - len(node.value), self.at)

    def opaque(self, node: cst.CSTNode, *binds: str) -> nodes.Opaque:
        """Pass code that has no place in the form."""
        code = cst.Module(()).code_for_node(node).strip()
        if self.is_thinned and self.source.find(code, self.at, self.peek() + len(code)) < 0:
            raise NeedsLayout
        start, *_ = [self.step_past(line.strip()) for line in code.split("\n")]  # the code has lost its indentation
        self.left_out.update(re.findall(r"\w+", self.source[start : self.at]))
        targets = tuple(self.bind(self.mangled(name), start, self.at) for name in binds)
        return nodes.Opaque(self.layout, start, self.at, targets)

    @contextmanager
    def inside(self, name: str, is_class: bool = False) -> Iterator[Enclosing]:
        """For the body of a function or class."""
        outer, scope = self.enclosing, self.scope
        own_prefix = f"_{name.lstrip('_')}" if name.strip("_") else ""
        inner = self.enclosing = Enclosing(own_prefix if is_class else outer.private_prefix)
        self.set_scope(f"{scope}.{name}" if scope else name)
        yield inner
        self.set_scope(scope)
        outer.called_attributes |= inner.called_attributes
        self.enclosing = outer
