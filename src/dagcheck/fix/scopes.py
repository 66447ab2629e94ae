"""Where each name of a module is bound and read, from its lowered form."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from dagcheck.syntax import form
from dagcheck.syntax.form import Form, Node

Position = tuple[int, int]  # line and column, from 1

# The fields of each kind of node that hold nodes, at any depth of plain tuples.
_PARTS = {
    **dict.fromkeys((form.ATTRIBUTE, form.FSTRING, form.DICT, form.YIELD, form.AWAIT, form.STAR), (1,)),
    **dict.fromkeys((form.DELETE, form.RAISE, form.RETURN, form.DISCARD), (1,)),
    **dict.fromkeys((form.SUBSCRIPT, form.BINARY, form.COMPARE, form.WALRUS, form.ASSIGN), (1, 2)),
    **dict.fromkeys((form.CALL, form.SLICE, form.CONDITIONAL, form.IF, form.WHILE, form.WITH, form.DEFINE), (1, 2, 3)),
    **dict.fromkeys((form.UNARY, form.DISPLAY, form.ANNOTATE), (2,)),
    **dict.fromkeys((form.BOOLEAN, form.COMPREHENSION), (2, 3)),
    **dict.fromkeys((form.FOR, form.TRY), (1, 2, 3, 4)),
    form.AUGMENT: (1, 3),
    form.FUNCTION: (6, 7, 8),
    form.CLASS: (2, 3, 4),
}
_ANNOTATIONS = 7  # of a FUNCTION
_TARGETS = {form.ASSIGN: 1, form.AUGMENT: 1, form.DELETE: 1, form.FOR: 1, form.WALRUS: 1, form.DEFINE: 1, form.WITH: 2}
_SPANS = {form.CALL: 4, form.SUBSCRIPT: 3, form.ASSIGN: 3, form.IMPORT: 3, form.IMPORT_FROM: 4, form.FUNCTION: 12}
_REFLECTIVE = ("eval", "exec", "globals", "locals", "vars")


class Spot:
    """A node in its surroundings. `field` is the index in the parent's node under which it lies."""

    __slots__ = ("children", "field", "node", "parent", "scope", "tag")

    def __init__(self, node: Node, parent: Spot | None, field: int, scope: Scope) -> None:
        self.node, self.tag, self.field, self.scope = node, node[0], field, scope
        self.parent: Spot = parent or self  # the module's root is its own parent
        self.children: list[Spot] = []

    @property
    def span(self) -> Any:
        return self.node[_SPANS[self.tag]]

    @property
    def start(self) -> Position:
        return self.span[1], self.span[2]

    def outwards(self) -> Iterator[Spot]:
        """Itself, then each node around it."""
        spot = self
        while spot.parent is not spot:
            yield spot
            spot = spot.parent

    def inwards(self, tag: int) -> list[Spot]:
        """The nodes of one kind within it, itself included."""
        spots = [self]
        for spot in spots:
            spots += spot.children
        return [spot for spot in spots if spot.tag == tag]

    def with_attributes(self) -> Spot:
        """The whole of `a.b.c`, from `a`."""
        return self.parent.with_attributes() if self.parent.tag == form.ATTRIBUTE else self

    @property
    def is_target(self) -> bool:
        """Whether it is assigned to or deleted, alone or among others."""
        spot = self
        while spot.parent.tag in (form.DISPLAY, form.STAR):
            spot = spot.parent
        parent = spot.parent
        if parent.tag == form.COMPREHENSION:
            return any(spot.node is clause[0] for clause in parent.node[3])
        if parent.tag == form.TRY:
            return any(spot.node is handler[1] for handler in parent.node[2])
        return _TARGETS.get(parent.tag) == spot.field

    @property
    def keyword(self) -> str | None:
        """The keyword under which a call is given this node."""
        if self.parent.tag == form.CALL and self.field == 3:
            return next(name for name, value in self.parent.node[3] if value is self.node)  # type: ignore[no-any-return]
        return None

    @property
    def function(self) -> Scope | None:
        """The innermost `def` whose body holds it."""
        return next((scope for scope in self.scope.outwards() if scope.is_def), None)


class Scope:
    def __init__(self, owner: Spot | None) -> None:
        self.owner: Spot = owner or Spot((None,), None, 0, self)
        self.is_module = owner is None
        self.is_def = self.owner.tag == form.FUNCTION and self.owner.node[1] != "<lambda>"
        self.bindings: dict[str, list[Spot]] = {}

    def outwards(self) -> Iterator[Scope]:
        scope = self
        while not scope.is_module:
            yield scope
            scope = scope.owner.scope
        yield scope

    def bind(self, name: str, spot: Spot) -> None:
        self.bindings.setdefault(name, []).append(spot)

    def home_of(self, name: str) -> Scope | None:
        """The scope whose name this one reads. A class is passed over, as its body may read either."""
        return next((s for s in self.outwards() if name in s.bindings and s.owner.tag != form.CLASS), None)


class Names:
    def __init__(self, module: Form) -> None:
        self.top = Scope(None)
        self.reads: dict[str, list[Spot]] = {}
        self.calls: dict[Any, Spot] = {}  # by span
        self.dicts: list[Spot] = []
        self.imports: list[Spot] = []
        self.texts: list[Spot] = []
        self._doubtful = set(module.left_out)  # names that are used in ways that the form does not show
        self._walk(module.body)

    def uses(self, name: str, home: Scope) -> list[Spot] | None:
        """Every read of a name that is bound once, or None if that cannot be known."""
        if len(home.bindings.get(name, ())) != 1 or home.owner.tag == form.CLASS or name in self._doubtful:
            return None
        if name.startswith("__") or self._is_reflective() or (home.is_module and self._is_listed(name)):
            return None
        found = [*self.reads.get(name, ()), *(text for text in self.texts if self._mentions(text, name))]
        return [spot for spot in found if spot.scope.home_of(name) is home]

    def origin(self, node: Node, scope: Scope) -> str:
        """The dotted name that an expression starts with, if it is imported or built in; else nothing."""
        if node[0] == form.ATTRIBUTE:
            owner = self.origin(node[1], scope)
            return owner and f"{owner}.{node[2]}"
        if node[0] == form.CALL:
            return self.origin(node[1], scope)
        if node[0] != form.NAME:
            return ""
        if not (home := scope.home_of(node[1])):
            return "" if "*" in self.top.bindings else f"builtins.{node[1]}"
        origins = [
            node[1] if spot.tag == form.IMPORT and not spot.node[2] else dict(imported(spot.node)).get(node[1], "")
            for spot in home.bindings[node[1]]
        ]
        # Several are as good as one when they are of one package, as with imports that differ by release.
        return origins[0] if len({origin.partition(".")[0] for origin in origins}) == 1 else ""

    def calls_airflow(self, call: Spot) -> bool:
        """Whether no code of the project stands between the arguments and Airflow."""
        return self.origin(call.node, call.scope).startswith("airflow.")

    def _is_reflective(self) -> bool:
        """Whether code may look names up by their spelling. `globals()[name] = dag` only adds one."""
        spots = (spot for name in _REFLECTIVE for spot in self.reads.get(name, ()))
        return any(not (spot.parent.parent.is_target or spot.scope.home_of(spot.node[1])) for spot in spots)

    def _is_listed(self, name: str) -> bool:
        return "__all__" in self.top.bindings and any(text.node[1] == name for text in self.texts)

    def _mentions(self, text: Spot, name: str) -> bool:
        """Whether a string uses the name: as a type, or in a formula or query that is evaluated in its frame."""
        if name not in text.node[1] or not re.search(rf"(?<![\w./]){name}\b", text.node[1]):
            return False
        if annotation_of(text) or re.search(rf"(?<!\w)@{name}\b|\b{name}\.[\w.]+\(", text.node[1]):
            return True
        owners = (self.origin(s.node[1], s.scope) for s in text.outwards() if s.tag in (form.SUBSCRIPT, form.CALL))
        return any(re.match(r"typing|collections\.abc|builtins\.(list|dict|tuple|set)$", owner) for owner in owners)

    def _walk(self, body: Any) -> None:
        pending = [(body, self.top.owner, 0, self.top)]
        while pending:
            node, parent, field, scope = pending.pop()
            if type(tag := node[0] if node else None) is not int:
                pending += [(part, parent, field, scope) for part in node if type(part) is tuple]
                continue
            spot = Spot(node, parent, field, scope)
            parent.children.append(spot)
            inner = self._note(spot)
            for index in _PARTS.get(tag, ()):
                if part := node[index]:
                    is_inside = inner and (tag == form.COMPREHENSION or index == _PARTS[tag][-1])
                    pending.append((part, spot, index, inner if inner and is_inside else scope))

    def _note(self, spot: Spot) -> Scope | None:
        """Record one node, and return the scope that it opens."""
        node, tag = spot.node, spot.tag
        if tag == form.NAME:
            self._note_name(spot)
        elif tag == form.CONST and type(node[1]) is str:
            self.texts.append(spot)
        elif tag == form.CALL:
            self.calls[spot.span] = spot
        elif tag == form.DICT:
            self.dicts.append(spot)
        elif tag in (form.IMPORT, form.IMPORT_FROM):
            self.imports.append(spot)
            for name, _ in imported(node):
                spot.scope.bind(name, spot)
        elif tag == form.ANNOTATE and node[1] and not spot.scope.is_module:
            spot.scope.bindings.setdefault(node[1], [])
        elif tag in (form.FUNCTION, form.CLASS, form.COMPREHENSION):
            inner = Scope(spot)
            for name in filter(None, {*node[2], *node[3], node[4], node[5]} if tag == form.FUNCTION else ()):
                inner.bind(name, spot)
            return inner
        return None

    def _note_name(self, spot: Spot) -> None:
        name = spot.node[1]
        if not spot.is_target:
            self.reads.setdefault(name, []).append(spot)
            return
        spot.scope.bind(name, spot)
        if spot.scope.owner.tag == form.COMPREHENSION:
            # `:=` binds outside the comprehension, and its first iterable is read there.
            iterable = spot.scope.owner.node[3][0][1]
            if spot.parent.tag == form.WALRUS or repr((form.NAME, name)) in repr(iterable):
                self._doubtful.add(name)


def imported(node: Node) -> list[tuple[str, str]]:
    """The names that a statement binds by importing, each with the dotted name that it loads."""
    if node[0] == form.IMPORT:
        return [(node[2] or node[1].partition(".")[0], node[1])]
    if node[0] == form.IMPORT_FROM:
        return [(alias or name, f"{'.' * node[2]}{node[1]}.{name}") for name, alias in node[3]]
    return []


def annotation_of(spot: Spot) -> Spot | None:
    """The whole annotation that a node is part of."""
    places = (form.FUNCTION, _ANNOTATIONS), (form.ANNOTATE, 2)
    return next((outer for outer in spot.outwards() if (outer.parent.tag, outer.field) in places), None)
