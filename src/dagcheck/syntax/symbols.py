"""Where each name of a module is bound and read, and what surrounds each node."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any, Generic, TypeVar

from dagcheck.findings import Place
from dagcheck.syntax import nodes
from dagcheck.syntax.form import Form
from dagcheck.syntax.nodes import Node
from dagcheck.syntax.positions import Layout, Position, start_of

N = TypeVar("N", bound=Node, covariant=True)
K = TypeVar("K", bound=Node)
Importing = nodes.Import | nodes.ImportFrom
_REFLECTIVE = ("eval", "exec", "globals", "locals", "vars")
_INTO_FRAMES = ("f_globals", "f_locals", "__globals__", "getclosurevars")
_SCOPED = nodes.Function, nodes.Class, nodes.Comprehension
_ROOT = Node(Layout("", [0], [0], [""]), 0, 0)


class Spot(Generic[N]):
    """A node in its surroundings. `field` is the name under which the parent's node holds it."""

    __slots__ = ("children", "field", "node", "parent", "scope")

    def __init__(self, node: N, parent: Spot[Node] | None, field: str, scope: Scope) -> None:
        self.node, self.field, self.scope = node, field, scope
        self.parent: Spot[Node] = parent or self  # the module's root is its own parent
        self.children: list[Spot[Node]] = []

    @property
    def start(self) -> Position:
        return start_of(self.node.span)

    def of(self, kind: type[K]) -> Spot[K] | None:
        """Itself, if its node is of this kind."""
        return self if type(self.node) is kind else None  # type: ignore[return-value]

    def outwards(self) -> Iterator[Spot[Node]]:
        """Itself, then each node around it."""
        spot: Spot[Node] = self
        while spot.parent is not spot:
            yield spot
            spot = spot.parent

    def inwards(self, kind: type[K]) -> list[Spot[K]]:
        """The nodes of one kind within it, itself included."""
        spots: list[Spot[Node]] = [self]
        for spot in spots:
            spots += spot.children
        return [found for spot in spots if (found := spot.of(kind))]

    def with_attributes(self) -> Spot[Node]:
        """The whole of `a.b.c`, from `a`."""
        return self.parent.with_attributes() if self.parent.of(nodes.Attribute) else self

    @property
    def is_target(self) -> bool:
        """Whether it is assigned to or deleted, alone or among others."""
        return self.field in ("target", "targets", "binds")

    @property
    def keyword(self) -> str | None:
        """The keyword under which a call is given this node."""
        return self.parent.node.name if type(self.parent.node) is nodes.Keyword else None

    @property
    def taker(self) -> Spot[nodes.Call] | None:
        """The call that it is an argument of."""
        argument = self.parent if self.parent.of(nodes.Keyword) else self
        return argument.parent.of(nodes.Call) if argument.field != "callee" else None

    @property
    def function(self) -> Spot[nodes.Function] | None:
        """The innermost `def` whose body holds it."""
        return next(filter(None, (scope.definition for scope in self.scope.outwards())), None)


class Scope:
    """The names of a module, a function, a class or a comprehension."""

    def __init__(self, owner: Spot[Node] | None) -> None:
        self.owner: Spot[Node] = owner or Spot(_ROOT, None, "", self)
        self.is_module = owner is None
        self.is_class = type(self.owner.node) is nodes.Class
        self.definition = self.owner.of(nodes.Function) if self.owner.field == "definition" else None  # its `def`
        self.bindings: dict[str, list[Spot[Node]]] = {}  # by a target, an import, or the function of a parameter

    def outwards(self) -> Iterator[Scope]:
        scope = self
        while not scope.is_module:
            yield scope
            scope = scope.owner.scope
        yield scope

    def bind(self, name: str, spot: Spot[Node]) -> None:
        self.bindings.setdefault(name, []).append(spot)

    def home_of(self, name: str) -> Scope | None:
        """The scope whose name this one reads. A class is passed over, as its body may read either."""
        return next((scope for scope in self.outwards() if name in scope.bindings and not scope.is_class), None)


class Symbols:
    def __init__(self, module: Form) -> None:
        self.outline = module.outline
        self.top = Scope(None)
        self.inside: dict[Spot[Node], Scope] = {}  # each function, class and comprehension
        self.reads: dict[str, list[Spot[nodes.Name]]] = {}
        self.attributes: dict[str, list[Spot[nodes.Attribute]]] = {}
        self._calls: list[Spot[nodes.Call]] = []
        self.dicts: list[Spot[nodes.Dict]] = []
        self.imports: list[Spot[Importing]] = []
        self.texts: list[tuple[str, Spot[Node]]] = []
        self._doubtful = set(module.outline.left_out)  # names that are used in ways that the form does not show
        self._walk(module.body)

    @cached_property
    def calls(self) -> dict[Place, Spot[nodes.Call]]:
        return {call.node.span: call for call in self._calls}

    def uses(self, name: str, home: Scope) -> list[Spot[Node]] | None:
        """Every read of a name that is bound once, or None if that cannot be known."""
        bindings = home.bindings.get(name, ())
        if len(bindings) != 1 or any(star.start > bindings[0].start for star in home.bindings.get("*", ())):
            return None
        return self.all_reads(name, home)

    def all_reads(self, name: str, home: Scope) -> list[Spot[Node]] | None:
        """Every read of a name, with the strings that mention it, or None if that cannot be known."""
        if home.is_class or name in self._doubtful or "__" in name or self._is_reflective:
            return None
        if home.is_module and self._is_listed(name):
            return None
        found = [*self.reads.get(name, ()), *(spot for text, spot in self.texts if self._mentions(text, spot, name))]
        return [spot for spot in found if spot.scope.home_of(name) is home]

    def origin(self, node: Node, scope: Scope) -> str:
        """The dotted name that an expression starts with, if it is imported or built in; else nothing."""
        if type(node) is nodes.Attribute:
            owner = self.origin(node.owner, scope)
            return owner and f"{owner}.{node.name}"
        if type(node) is nodes.Call:
            return self.origin(node.callee, scope)
        if type(node) is not nodes.Name:
            return ""
        if not (home := scope.home_of(node.name)):
            return "" if "*" in self.top.bindings else f"builtins.{node.name}"
        origins = [
            node.name
            if type(spot.node) is nodes.Import and not spot.node.alias.is_renamed
            else dict(imported(spot.node)).get(node.name, "")
            for spot in home.bindings[node.name]
        ]
        # Several are as good as one when they are of one package, as with imports that differ by release.
        return origins[0] if len({origin.partition(".")[0] for origin in origins}) == 1 else ""

    @cached_property
    def _is_reflective(self) -> bool:
        """Whether code may look names up by their spelling. `globals()[name] = dag` only adds one."""
        if not self.attributes.keys().isdisjoint(_INTO_FRAMES):
            return True
        if any(self.origin(spot.node, spot.scope) == "sys.modules" for spot in self.attributes.get("modules", ())):
            return True
        spots = (spot for name in _REFLECTIVE for spot in self.reads.get(name, ()))
        return any(not (spot.parent.parent.is_target or spot.scope.home_of(spot.node.name)) for spot in spots)

    def _is_listed(self, name: str) -> bool:
        return "__all__" in self.top.bindings and any(text == name for text, _ in self.texts)

    def _mentions(self, text: str, spot: Spot[Node], name: str) -> bool:
        """Whether a string uses the name: as a type, or in a formula or query that is evaluated in its frame."""
        if name not in text or not re.search(rf"(?<![\w./]){name}\b", text):
            return False
        if annotation_of(spot) or re.search(rf"(?<!\w)@{name}\b|\b{name}\.[\w.]+\(", text):
            return True
        owners = (
            self.origin(outer.node.owner if isinstance(outer.node, nodes.Subscript) else outer.node, outer.scope)
            for outer in spot.outwards()
            if isinstance(outer.node, (nodes.Subscript, nodes.Call))
        )
        return any(re.match(r"typing|collections\.abc|builtins\.(list|dict|tuple|set)$", owner) for owner in owners)

    def _walk(self, body: nodes.Block) -> None:
        pending: list[Spot[Any]] = [Spot(node, self.top.owner, "body", self.top) for node in body]
        for spot in pending:
            spot.parent.children.append(spot)
            node, kind = spot.node, type(spot.node)
            if kind is nodes.Name:
                self._note_name(spot)
            elif kind is nodes.Constant:
                if type(node.value) is str:
                    self.texts.append((node.value, spot))
            elif kind is nodes.Text:
                self.texts.append((node.text, spot))
            else:
                pending += self._parts(spot)

    def _parts(self, spot: Spot[Any]) -> list[Spot[Node]]:
        """Record one node, and return those right inside it."""
        node, kind, scope = spot.node, type(spot.node), spot.scope
        if kind is nodes.Call:
            self._calls.append(spot)
        elif kind is nodes.Attribute:
            self.attributes.setdefault(node.name, []).append(spot)
        elif kind is nodes.Dict:
            self.dicts.append(spot)
        elif kind is nodes.Import or kind is nodes.ImportFrom:
            self.imports.append(spot)
            for name, _ in imported(node):
                scope.bind(name, spot)
            return []
        elif kind is nodes.Annotate and node.name and not scope.is_module:
            scope.bindings.setdefault(node.name, [])
        elif kind is nodes.Clause and spot.parent.children[1] is spot:
            # The first iterable of a comprehension is read outside it.
            return [
                Spot(part, spot, field, spot.parent.scope if field == "iterable" else scope)
                for field, part in nodes.children(node)
            ]
        elif kind in _SCOPED:
            inner = self.inside[spot] = Scope(spot)
            for name in _parameters(node) if kind is nodes.Function else ():
                inner.bind(name, spot)
            return [
                Spot(part, spot, field, inner if field in ("body", "element", "clauses") else scope)
                for field, part in nodes.children(node)
            ]
        return [Spot(part, spot, field, scope) for field, part in nodes.children(node)]

    def _note_name(self, spot: Spot[nodes.Name]) -> None:
        name = spot.node.name
        if not spot.is_target:
            self.reads.setdefault(name, []).append(spot)
            return
        spot.scope.bind(name, spot)
        if type(spot.parent.node) is nodes.Walrus and type(spot.scope.owner.node) is nodes.Comprehension:
            self._doubtful.add(name)  # it is bound outside the comprehension


def _parameters(function: nodes.Function) -> set[str]:
    positional, keywords, _, star, double_star = function.signature
    return set(filter(None, (*positional, *keywords, star, double_star)))


def imported(node: Node) -> list[tuple[str, str]]:
    """The names that a statement binds by importing, each with the dotted name that it loads."""
    if type(node) is nodes.Import:
        return [(node.alias.target.name, node.alias.name)]
    if type(node) is nodes.ImportFrom:
        start = "." * node.level + (node.module and f"{node.module}.")
        return [(alias.target.name, start + alias.name) for alias in node.aliases]
    return []


def annotation_of(spot: Spot[Node]) -> Spot[Node] | None:
    """The whole annotation that a node is part of."""
    return next((outer for outer in spot.outwards() if outer.field in ("annotation", "annotations", "returns")), None)
