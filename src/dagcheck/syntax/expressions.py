"""Lower libcst expressions. Children are lowered in source order, which the cursor depends on."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Sequence
from typing import Any

import libcst as cst

from dagcheck.model import Span
from dagcheck.syntax import form
from dagcheck.syntax.cursor import Cursor
from dagcheck.syntax.form import CONST, NONE, Block, Node

_SINGLETONS = {"None": NONE, "True": (CONST, True), "False": (CONST, False)}
_DISPLAYS: dict[type, str] = {cst.Tuple: "tuple", cst.List: "list", cst.Set: "set"}
_COMPREHENSIONS: dict[type, str] = {
    cst.ListComp: "list",
    cst.SetComp: "set",
    cst.DictComp: "dict",
    cst.GeneratorExp: "generator",
}


class Enclosing:
    """What the lowering learns about the function that it is inside."""

    def __init__(self) -> None:
        self.is_generator = False
        self.returns_value = False
        self.outer_names: dict[str, bool] = {}  # name to is_global


class ExpressionLowering(Cursor):
    def __init__(self, path: str, source: str) -> None:
        super().__init__(path, source)
        self.enclosing = Enclosing()
        self.left_out: set[str] = set()

    def leave_out(self, start: int) -> None:
        """The code from `start` to the cursor has no place in the form."""
        self.left_out.update(re.findall(r"\w+", self.source[start : self.at]))

    def expression(self, node: Any) -> Node:
        lower = _LOWER.get(type(node))
        if lower is None:
            return self.opaque(node)
        if not node.lpar:
            return lower(self, node)
        for _ in node.lpar:
            self.step()
        lowered = lower(self, node)
        for _ in node.rpar:
            self.step()
        return lowered

    def optional(self, node: cst.CSTNode | None) -> Node:
        return NONE if node is None else self.expression(node)

    def target(self, node: cst.CSTNode) -> Node:
        return self.rebound(self.expression(node))

    def rebound(self, target: Node) -> Node:
        """The target with `global` and `nonlocal` applied."""
        if target[0] == form.NAME and target[1] in self.enclosing.outer_names:
            return form.OUTER, target[1], self.enclosing.outer_names[target[1]]
        if target[0] == form.DISPLAY:
            return form.DISPLAY, target[1], tuple(map(self.rebound, target[2]))
        return target

    def opaque(self, node: cst.CSTNode) -> Node:
        start = self.peek()
        self.step_past(cst.Module(()).code_for_node(node).strip())
        self.leave_out(start)
        return (form.OPAQUE,)

    def word(self, node: cst.Name) -> str:
        self.step(len(node.value))
        return node.value

    def name(self, node: cst.Name) -> Node:
        name = node.value
        self.step(len(name))
        return _SINGLETONS.get(name) or (form.NAME, name)

    def number(self, node: cst.Integer | cst.Float | cst.Imaginary) -> Node:
        self.step(len(node.value.removeprefix(".")))  # the gap takes the point of ".5"
        return CONST, int(node.value) if node.value.isdigit() and len(node.value) < 20 else ast.literal_eval(node.value)

    def string(self, node: cst.SimpleString) -> Node:
        text = node.value
        self.step(len(text))
        if text[0] not in "\"'" or "\\" in text:
            return CONST, ast.literal_eval(text)
        return CONST, text[3:-3] if text[1] == text[0] and len(text) > 2 else text[1:-1]

    def concatenation(self, node: Any) -> Node:
        pieces = [self.expression(node.left)]
        while isinstance(node := node.right, cst.ConcatenatedString):
            pieces.append(self.expression(node.left))
        pieces.append(self.expression(node))
        if all(piece[0] == CONST for piece in pieces):
            return CONST, pieces[0][1][:0].join(piece[1] for piece in pieces)
        if any(piece[0] == form.OPAQUE for piece in pieces):
            return (form.OPAQUE,)
        return form.FSTRING, tuple(part for piece in pieces for part in (piece[1:] if piece[0] == CONST else piece[1]))

    def fstring(self, node: cst.FormattedString) -> Node:
        self.step(len(node.start))
        lowered = self._fstring_parts(node.parts, is_raw="r" in node.start.lower())
        self.step_past(node.end)
        return lowered

    def _fstring_parts(self, parts: Sequence[Any], is_raw: bool) -> Node:
        lowered: list[Any] = []
        for part in parts:
            if isinstance(part, cst.FormattedStringText):
                self.step_past(part.value)
                text = part.value.replace("{{", "{").replace("}}", "}")
                if "\\" in text and not is_raw:
                    text = text.encode("latin-1", "backslashreplace").decode("unicode_escape", "ignore")
                lowered.append(text)
                continue
            self.step_past("{")
            start = self.at
            value = self.expression(part.expression)
            conversion, spec = part.conversion, None
            if part.equal:
                self.step_past("=" + getattr(part.equal.whitespace_after, "value", ""))
                lowered.append(self.source[start : self.at])
                conversion = conversion or (None if part.format_spec else "r")
            if part.format_spec is not None:
                self.step_past(":")
                spec = self._fstring_parts(part.format_spec, is_raw)
            self.step_past("}")
            lowered.append((value, conversion, spec))
        return form.FSTRING, tuple(lowered)

    def attribute(self, node: cst.Attribute) -> Node:
        start = self.peek()
        return form.ATTRIBUTE, self.expression(node.value), self.word(node.attr), self.span(start)

    def call(self, node: cst.Call) -> Node:
        start = self.peek()
        callee = self.expression(node.func)
        self.step()
        arguments, keywords, spans = self.arguments(node.args)
        self.step()
        return form.CALL, callee, arguments, keywords, self.span(start), spans

    def arguments(self, nodes: Sequence[cst.Arg]) -> tuple[Block, tuple[Node, ...], dict[str, Span]]:
        arguments: list[Node] = []
        keywords: list[Node] = []
        spans: dict[str, Span] = {}
        for argument in nodes:
            if argument.keyword:
                name, start = argument.keyword.value, self.peek()
                self.at += len(name)
                if name in spans:
                    raise SyntaxError(f"keyword argument repeated: {name}", (self.path, *self.span(start)[1:3], ""))
                keywords.append((name, self.expression(argument.value)))
                spans[name] = self.span(start)
            elif argument.star == "**":
                keywords.append((None, self.expression(argument.value)))
            else:
                value = self.expression(argument.value)
                arguments.append((form.STAR, value) if argument.star else value)
        return tuple(arguments), tuple(keywords), spans

    def subscript(self, node: cst.Subscript) -> Node:
        start = self.peek()
        owner = self.expression(node.value)
        self.step()
        indexes = tuple(self._index(element.slice) for element in node.slice)
        self.step()
        is_single = len(indexes) == 1 and not isinstance(node.slice[0].comma, cst.Comma)
        return form.SUBSCRIPT, owner, indexes[0] if is_single else (form.DISPLAY, "tuple", indexes), self.span(start)

    def _index(self, node: Any) -> Node:
        if isinstance(node, cst.Index):
            return self.expression(node.value)
        return form.SLICE, self.optional(node.lower), self.optional(node.upper), self.optional(node.step)

    def binary(self, node: Any) -> Node:
        # `a >> b >> c` can run to thousands of terms, so it is kept flat.
        start, spine = self.peek(), [node]
        while isinstance(node := node.left, cst.BinaryOperation) and not node.lpar:
            spine.append(node)
        first, rest = self.expression(node), []
        for link in reversed(spine):
            operand_start = self.peek()
            rest.append((type(link.operator).__name__, self.expression(link.right), self.span(start)))
            start = operand_start
        return form.BINARY, first, tuple(rest)

    def unary(self, node: cst.UnaryOperation) -> Node:
        return form.UNARY, type(node.operator).__name__, self.expression(node.expression)

    def boolean(self, node: cst.BooleanOperation) -> Node:
        return form.BOOLEAN, isinstance(node.operator, cst.And), self.expression(node.left), self.expression(node.right)

    def compare(self, node: cst.Comparison) -> Node:
        first = self.expression(node.left)
        rest = tuple((type(link.operator).__name__, self.expression(link.comparator)) for link in node.comparisons)
        return form.COMPARE, first, rest

    def conditional(self, node: cst.IfExp) -> Node:
        then = self.expression(node.body)
        return form.CONDITIONAL, self.expression(node.test), then, self.expression(node.orelse)

    def display(self, node: cst.Tuple | cst.List | cst.Set) -> Node:
        kind = _DISPLAYS[type(node)]
        if kind != "tuple":
            self.step()
        items = tuple(self.expression(item.value if type(item) is cst.Element else item) for item in node.elements)
        if kind != "tuple":
            self.step()
        return form.DISPLAY, kind, items

    def star(self, node: cst.StarredElement) -> Node:
        return form.STAR, self.expression(node.value)

    def dictionary(self, node: cst.Dict) -> Node:
        self.step()
        entries: list[Node] = []
        spans = {}
        for element in node.elements:
            start = self.peek()
            key = self.expression(element.key) if isinstance(element, cst.DictElement) else None
            entries.append((key, self.expression(element.value)))
            if key and key[0] == CONST:
                spans[key[1]] = self.span(start)
        self.step()
        return form.DICT, tuple(entries), spans

    def comprehension(self, node: Any) -> Node:
        start, kind = self.peek(), _COMPREHENSIONS[type(node)]
        if kind != "generator":
            self.step()
        if kind == "dict":
            element: Node = form.DISPLAY, "tuple", (self.expression(node.key), self.expression(node.value))
        else:
            element = self.expression(node.elt)
        clauses, clause = [], node.for_in
        while clause:
            target, iterable = self.expression(clause.target), self.expression(clause.iter)
            clauses.append((target, iterable, tuple(self.expression(test.test) for test in clause.ifs)))
            clause = clause.inner_for_in
        if kind != "generator":
            self.step()
        return form.COMPREHENSION, kind, element, tuple(clauses), self.span(start)

    def walrus(self, node: cst.NamedExpr) -> Node:
        return form.WALRUS, self.target(node.target), self.expression(node.value)

    def yielded(self, node: cst.Yield) -> Node:
        self.enclosing.is_generator = True
        if isinstance(node.value, cst.From):
            return form.YIELD, self.expression(node.value.item), True
        return form.YIELD, self.optional(node.value), False

    def awaited(self, node: cst.Await) -> Node:
        start = self.peek()
        return form.AWAIT, self.expression(node.expression), self.span(start)

    def anonymous(self, node: cst.Lambda) -> Node:
        def body() -> Block:
            self.enclosing.returns_value = True
            return ((form.RETURN, self.expression(node.body)),)

        start = self.start_of("lambda")
        return self.function("<lambda>", self.parameters(node.params), body, False, self.span(start))

    def parameters(self, node: cst.Parameters) -> list[Any]:
        """The fields of Code from `positional` to `annotations`."""
        star = node.star_arg if isinstance(node.star_arg, cst.Param) else None
        defaults, annotations = [], []
        for parameter in (*node.posonly_params, *node.params, star, *node.kwonly_params, node.star_kwarg):
            if parameter:
                name = self.word(parameter.name)
                if parameter.annotation:
                    annotations.append(self.expression(parameter.annotation.annotation))
                if parameter.default:
                    defaults.append((name, self.expression(parameter.default)))
        return [
            tuple(parameter.name.value for parameter in (*node.posonly_params, *node.params)),
            {parameter.name.value: None for parameter in (*node.params, *node.kwonly_params)},
            star and star.name.value,
            node.star_kwarg and node.star_kwarg.name.value,
            tuple(defaults),
            tuple(annotations),
        ]

    def function(self, name: str, parameters: list[Any], body: Callable[[], Block], is_async: bool, span: Span) -> Node:
        block, inner = self.nested(name, body)
        return form.FUNCTION, name, *parameters, block, inner.is_generator, is_async, inner.returns_value, span

    def nested(self, name: str, body: Callable[[], Block]) -> tuple[Block, Enclosing]:
        """Lower the body of a function or class."""
        outer = self.enclosing, self.scope
        inner = self.enclosing = Enclosing()
        self.scope = f"{self.scope}.{name}" if self.scope else name
        block = body()
        self.enclosing, self.scope = outer
        return block, inner


_LOWER: dict[type, Callable[[ExpressionLowering, Any], Node]] = {
    cst.Name: ExpressionLowering.name,
    cst.Ellipsis: lambda lowering, node: (CONST, ...),
    cst.SimpleString: ExpressionLowering.string,
    cst.ConcatenatedString: ExpressionLowering.concatenation,
    cst.FormattedString: ExpressionLowering.fstring,
    cst.Attribute: ExpressionLowering.attribute,
    cst.Call: ExpressionLowering.call,
    cst.Subscript: ExpressionLowering.subscript,
    cst.BinaryOperation: ExpressionLowering.binary,
    cst.UnaryOperation: ExpressionLowering.unary,
    cst.BooleanOperation: ExpressionLowering.boolean,
    cst.Comparison: ExpressionLowering.compare,
    cst.IfExp: ExpressionLowering.conditional,
    cst.StarredElement: ExpressionLowering.star,
    cst.Dict: ExpressionLowering.dictionary,
    cst.NamedExpr: ExpressionLowering.walrus,
    cst.Yield: ExpressionLowering.yielded,
    cst.Await: ExpressionLowering.awaited,
    cst.Lambda: ExpressionLowering.anonymous,
    **dict.fromkeys((cst.Integer, cst.Float, cst.Imaginary), ExpressionLowering.number),
    **dict.fromkeys(_DISPLAYS, ExpressionLowering.display),
    **dict.fromkeys(_COMPREHENSIONS, ExpressionLowering.comprehension),
}
