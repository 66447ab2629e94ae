"""Follow a value forwards through the project's code, to the arguments of tasks.

Each step is one that carries text along unchanged, so a template could travel in its place. At any other, and
wherever the value could be seen by code that is out of sight, the proof fails.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

from dagcheck.findings import Place
from dagcheck.fix.callers import handling, runs_only_when_parsed
from dagcheck.fix.jinja import renders_in_place
from dagcheck.fix.reaching import may_reach
from dagcheck.fix.shapes import EMBEDDED, ITEM, Level, Shape, key_of
from dagcheck.fix.sources import NotProved, Sources
from dagcheck.records import NamedTuple
from dagcheck.snapshot.events import OTHER_HOLE, OWN_HOLE
from dagcheck.syntax import nodes
from dagcheck.syntax.nodes import Node, text_of
from dagcheck.syntax.symbols import Scope, Spot

MAX_STEPS = 5_000
_ONLY_PLAIN_FIELDS = re.compile(r"(?:[^%]|%%|%(?:\(\w+\))?s)*")
_BLIND_METHODS = ("append", "extend", "insert", "update", "clear", "keys")  # they do not look at what is held

Step = tuple[Spot[Node], Shape]  # an expression, and where its value holds the one that is followed
Steps = Iterable[Step]


class End(NamedTuple):
    """An argument of a call that makes a task."""

    call: Spot[nodes.Call]
    keyword: str | None  # None if it is positional
    shape: Shape


class Flow:
    def __init__(self, sources: Sources, task_calls: Collection[Place], formats: Collection[Place | None]) -> None:
        """The evaluation knows which calls make tasks, and which calls of `format` fill a plain field."""
        self.sources = sources
        self.task_calls = task_calls
        self.formats = formats
        self.ends: list[End] = []
        self._changed: set[Step] = set()

    def follow(self, first: Steps) -> list[End]:
        pending, parsed = list(first), set[Spot[Node]]()
        seen = set(pending)
        for spot, shape in pending:
            step = _STEPS.get(type(spot.parent.node))
            is_mention = isinstance(spot.node, (nodes.Constant, nodes.Text))
            if not step or is_mention or spot.is_target or len(seen) > MAX_STEPS:
                raise NotProved
            if not runs_only_when_parsed(self.sources, spot, parsed):
                raise NotProved
            following = set(step(self, spot.parent.node, spot, shape)) - seen
            seen |= following
            pending += following
        return self.ends

    # Names.

    def bind(self, target: Spot[Node], shape: Shape) -> Iterator[Step]:
        node = target.node
        if type(node) is nodes.Name:
            yield from self.reads(target, node.name, target.scope, shape)
        elif type(node) is nodes.Unpack and node.star is None:
            for index, inner in enumerate(target.children if shape.items else ()):
                yield from self.bind(inner, item) if (item := shape.at(index)) else ()
        elif type(node) is nodes.Subscript and type(node.index) is not nodes.Slice:
            key = text_of(node.index)
            yield from self.change(target.children[0], shape.inside(Level("dict" if key else "either", key)))
        else:
            raise NotProved

    def reads(self, binding: Spot[Node], name: str, home: Scope, shape: Shape) -> Iterator[Step]:
        module, bindings = self.sources.module_of(binding), home.bindings[name]
        if (found := module.all_reads(name, home)) is None:
            raise NotProved
        yield from ((read, shape) for read in found if len(bindings) == 1 or may_reach(binding, read, name))
        for other in bindings:
            if type(statement := other.parent.node) is nodes.Augment:
                _require_adding(statement, shape)
        if home.is_module:
            yield from ((read, shape) for read in self.sources.uses_elsewhere(module, name))

    def change(self, holder: Spot[Node], shape: Shape, depth: int = 0) -> Iterator[Step]:
        """The value is put into a container, so each other way to that container sees it too.

        The container is the one that `holder` gives, or lies `depth` levels inside that.
        """
        node = holder.node
        if (holder, shape) in self._changed:
            return
        self._changed.add((holder, shape))
        if type(node) is nodes.Name and holder.scope.home_of(node.name) is holder.scope:
            for binding in holder.scope.bindings[node.name]:
                yield from self.reads(binding, node.name, holder.scope, shape)
                statement = binding.parent.node
                if type(statement) is nodes.Assign and binding.is_target and len(statement.targets) == 1:
                    yield from self.change(binding.parent.children[-1], shape, depth)
                elif type(statement) is not nodes.Augment or depth:
                    raise NotProved
        elif type(node) is nodes.Subscript:
            yield from self.change(holder.children[0], shape.inside(Level("either", text_of(node.index))), depth + 1)
        elif type(node) is nodes.Call and type(node.callee) is nodes.Attribute and node.callee.name == "get":
            yield from self.change(holder.children[0].children[0], shape.inside(Level("dict")), depth + 1)
            for default in holder.children[2:]:
                yield from self.change(default, shape, depth)
        elif isinstance(node, (nodes.Display, nodes.Dict)):  # it is new, but what it holds may not be
            for child in holder.children if depth else ():
                if type(child.node) is not nodes.Entry:
                    yield from self.change(child, shape.inner, depth - 1)
                elif child.node.key is None:
                    raise NotProved
                elif inner := shape.at(key_of(child.node.key)):
                    yield from self.change(child.children[1], inner, depth - 1)
        elif type(node) is not nodes.Constant and (depth or not isinstance(node, (nodes.Binary, nodes.Comprehension))):
            raise NotProved

    # The steps, each by the node around the value.

    def assigned(self, node: nodes.Assign, spot: Spot[Node], shape: Shape) -> Steps:
        return [step for target in spot.parent.children[:-1] for step in self.bind(target, shape)]

    def augmented(self, node: nodes.Augment, spot: Spot[Node], shape: Shape) -> Steps:
        target = spot.parent.children[0]
        _require_adding(node, shape)
        return self.change(target, shape.shifted) if shape.levels else self.bind(target, EMBEDDED)

    def looped(self, node: nodes.For | nodes.Clause, spot: Spot[Node], shape: Shape) -> Steps:
        return self.bind(spot.parent.children[0], item) if (item := shape.items) else ()

    def returned(self, node: nodes.Return, spot: Spot[Node], shape: Shape) -> Iterator[Step]:
        function, module = spot.scope.definition, self.sources.module_of(spot)
        if not function or module.decorators(function) or function.node.is_async or function.node.is_generator:
            raise NotProved
        for use in handling(self.sources.uses(module, function.node.name, function.scope)):
            if use.field != "callee":
                raise NotProved
            if not use.parent.parent.of(nodes.Discard):
                yield use.parent, shape

    def defaulted(self, node: nodes.Function, spot: Spot[Node], shape: Shape) -> Steps:
        name = next((name for name, default in node.defaults.items() if default is spot.node), None)
        return self.parameter(spot.parent, name, shape)

    def displayed(self, node: nodes.Display, spot: Spot[Node], shape: Shape) -> Steps:
        if node.kind == "set":
            raise NotProved
        is_fixed = node.kind == "tuple" and not any(type(item) is nodes.Star for item in node.items)
        return [(spot.parent, shape.inside(Level("sequence", spot.parent.children.index(spot)) if is_fixed else ITEM))]

    def entered(self, node: nodes.Entry, spot: Spot[Node], shape: Shape) -> Steps:
        if spot.field == "key":
            raise NotProved
        return [(spot.parent.parent, shape.inside(Level("dict", key_of(node.key))) if node.key else shape)]

    def starred(self, node: nodes.Star, spot: Spot[Node], shape: Shape) -> Steps:
        if not spot.parent.parent.of(nodes.Display):
            raise NotProved
        return [(spot.parent, item)] if (item := shape.items) else ()

    def collected(self, node: nodes.Comprehension, spot: Spot[Node], shape: Shape) -> Steps:
        if node.kind == "set" or (node.kind == "dict" and shape.outer.key != 1):
            raise NotProved
        return [(spot.parent, shape.inner.inside(Level("dict")) if node.kind == "dict" else shape.inside(ITEM))]

    def indexed(self, node: nodes.Subscript, spot: Spot[Node], shape: Shape) -> Steps:
        if spot.field != "owner":
            raise NotProved
        inner = shape.shifted if type(node.index) is nodes.Slice else shape.at(key_of(node.index))
        if inner and spot.parent.is_target and type(statement := spot.parent.parent.node) is nodes.Augment:
            _require_adding(statement, inner)
        return [(spot.parent, inner)] if inner and not spot.parent.is_target else ()

    def method_called(self, node: nodes.Attribute, spot: Spot[Node], shape: Shape) -> Steps:
        call = spot.parent.parent.of(nodes.Call) if spot.parent.field == "callee" else None
        if not call or not shape.levels:
            raise NotProved
        if node.name in _BLIND_METHODS:
            return ()
        if node.name in ("get", "pop") and call.node.arguments:
            return [(call, inner)] if (inner := shape.at(text_of(call.node.arguments[0]))) else ()
        results = {
            "copy": shape,
            "values": shape.inner.inside(ITEM),
            "items": shape.inner.inside(Level("sequence", 1)).inside(ITEM),
        }
        if node.name not in results:
            raise NotProved
        return [(call, results[node.name])]

    def chosen(self, node: nodes.Conditional | nodes.Boolean, spot: Spot[Node], shape: Shape) -> Steps:
        return [(spot.parent, shape)]

    def tested(self, node: nodes.Test | nodes.Unary, spot: Spot[Node], shape: Shape) -> Steps:
        """Whether a container is empty does not depend on what it holds."""
        if not shape.levels or (type(node) is nodes.Unary and node.operator != "Not"):
            raise NotProved
        return [(spot.parent.parent, shape)] if spot.parent.field == "left" else ()

    def compared(self, node: nodes.Compare, spot: Spot[Node], shape: Shape) -> Steps:
        link, *others = node.rest
        asks_none = link.operator in ("Is", "IsNot") and type(link.operand) is nodes.Constant
        if others or not asks_none or not (shape.levels or shape.is_text):
            raise NotProved
        return ()

    def operated(self, node: nodes.Binary | nodes.Operation, spot: Spot[Node], shape: Shape) -> Steps:
        if type(node) is nodes.Operation and node.operator in ("In", "NotIn") and shape.outer.kind == "dict":
            return ()
        whole = (spot.parent if type(node) is nodes.Binary else spot.parent.parent).of(nodes.Binary)
        if not whole:
            raise NotProved
        first, rest = whole.node.first, whole.node.rest
        operators = {link.operator for link in rest}
        if operators == {"Modulo"} and len(rest) == 1 and spot.field == "operand":
            if len(shape.levels) > 1 or not _ONLY_PLAIN_FIELDS.fullmatch(text_of(first) or "%"):
                raise NotProved
            return [(whole, EMBEDDED)]
        if shape.levels and operators == {"BitOr" if shape.outer.kind == "dict" else "Add"}:
            return [(whole, shape.shifted)]
        if shape.levels or operators != {"Add"}:
            raise NotProved
        text = "".join(_text(part, spot.node) for part in (first, *(link.operand for link in rest)))
        if not renders_in_place(text) or not (shape.is_text or text.strip(OWN_HOLE + OTHER_HOLE)):  # it may be a sum
            raise NotProved
        return [(whole, EMBEDDED)]

    def formatted(self, node: nodes.Field, spot: Spot[Node], shape: Shape) -> Steps:
        string = spot.parent.parent
        if shape.levels or node.conversion or node.spec or "spec" in (spot.field, string.field):
            raise NotProved
        if not renders_in_place(text := _text(string.node, node)):
            raise NotProved
        return [(string, Shape(is_embedded=shape.is_embedded or text != OWN_HOLE))]

    def passed(self, node: nodes.Call | nodes.Keyword, spot: Spot[Node], shape: Shape) -> Steps:
        if not (call := spot.taker):
            raise NotProved
        keyword = spot.keyword
        if type(node) is nodes.Keyword and not keyword:  # `**`
            if type(key := shape.outer.key) is not str:
                raise NotProved
            keyword, shape = key, shape.inner
        if call.node.span in self.task_calls:
            self.ends.append(End(call, keyword, shape))
            return ()
        if definition := self.sources.definition(call.children[0]):
            return self.entering(definition, call, spot, keyword, shape)
        return self.given_to_python(call, keyword, shape)

    def entering(
        self, definition: Spot[nodes.Define], call: Spot[nodes.Call], spot: Spot[Node], name: str | None, shape: Shape
    ) -> Steps:
        """Into one of the project's functions."""
        function = definition.children[1].of(nodes.Function)
        decorators = self.sources.module_of(definition).decorators(definition.children[1])
        if not function or not all(re.fullmatch(r"airflow\..*\.task_group", each) for each in decorators):
            raise NotProved
        signature = function.node.signature
        if name is None:
            index = call.children.index(spot) - 1
            if any(type(argument) is nodes.Star for argument in call.node.arguments[:index]):
                raise NotProved
            if index < len(signature.positional):
                return self.parameter(function, signature.positional[index], shape)
            return self.parameter(function, signature.star, shape.inside(ITEM))
        if name in signature.keywords:
            return self.parameter(function, name, shape)
        return self.parameter(function, signature.double_star, shape.inside(Level("dict", name)))

    def parameter(self, function: Spot[Node], name: str | None, shape: Shape) -> Steps:
        if name is None:
            raise NotProved
        return self.reads(function, name, self.sources.module_of(function).inside[function], shape)

    def given_to_python(self, call: Spot[nodes.Call], keyword: str | None, shape: Shape) -> Steps:
        """To a built-in function, or to a method of text or of a container."""
        callee = call.node.callee
        origin = self.sources.module_of(call).origin(callee, call.scope) if type(callee) is nodes.Name else ""
        method = callee.name if type(callee) is nodes.Attribute else ""
        if origin == "builtins.len" and shape.levels:
            return ()
        if origin == "builtins.str" and not shape.levels:
            return [(call, shape._replace(is_text=True))]
        if origin == "builtins.dict" and (keyword or shape.outer.kind == "dict"):
            return [(call, shape.inside(Level("dict", keyword)) if keyword else shape)]
        if origin in ("builtins.list", "builtins.tuple"):
            return [(call, item.inside(ITEM))] if (item := shape.items) else ()
        if call.node.span in self.formats and not shape.levels:
            return [(call, EMBEDDED)]
        if method == "join" and text_of(call.children[0].children[0].node) is not None:
            if shape.outer.kind == "sequence" and not shape.inner.levels:
                return [(call, EMBEDDED)]
        elif method in ("append", "insert"):
            return self.change(call.children[0].children[0], shape.inside(ITEM))
        elif method == "extend" and shape.outer.kind == "sequence":
            return self.change(call.children[0].children[0], shape.shifted)
        elif method == "update" and (keyword or shape.outer.kind == "dict"):
            return self.change(call.children[0].children[0], shape.inside(Level("dict", keyword)) if keyword else shape)
        raise NotProved


def _require_adding(node: nodes.Augment, shape: Shape) -> None:
    """`+=` and `|=` keep what both sides hold."""
    operator = "BitOr" if shape.levels and shape.outer.kind == "dict" else "Add"
    if node.operator != operator or not (shape.levels or shape.is_text):
        raise NotProved


def _text(part: Node, own: Node) -> str:
    """What is known of a piece of text."""
    if part is own:
        return OWN_HOLE
    if type(part) is nodes.FString:
        return "".join(_text(each, own) for each in part.parts)
    text = part.text if type(part) is nodes.Text else text_of(part)
    return OTHER_HOLE if text is None else text


_STEPS: dict[type[Node], Callable[[Flow, Any, Spot[Node], Shape], Steps]] = {
    nodes.Assign: Flow.assigned,
    nodes.Augment: Flow.augmented,
    nodes.For: Flow.looped,
    nodes.Clause: Flow.looped,
    nodes.Return: Flow.returned,
    nodes.Function: Flow.defaulted,
    nodes.Display: Flow.displayed,
    nodes.Entry: Flow.entered,
    nodes.Star: Flow.starred,
    nodes.Comprehension: Flow.collected,
    nodes.Subscript: Flow.indexed,
    nodes.Attribute: Flow.method_called,
    nodes.Conditional: Flow.chosen,
    nodes.Boolean: Flow.chosen,
    nodes.Test: Flow.tested,
    nodes.Unary: Flow.tested,
    nodes.Compare: Flow.compared,
    nodes.Binary: Flow.operated,
    nodes.Operation: Flow.operated,
    nodes.Field: Flow.formatted,
    nodes.Call: Flow.passed,
    nodes.Keyword: Flow.passed,
}
