"""Lower libcst expressions. Children are lowered in source order, which the cursor depends on."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Sequence
from sys import intern
from typing import Any, Literal

import libcst as cst

from dagcheck.records import NamedTuple
from dagcheck.signatures import Signature
from dagcheck.syntax import nodes
from dagcheck.syntax.context import Context, Enclosing
from dagcheck.syntax.nodes import Block, Constant, Expression

_SINGLETONS = {"None": None, "True": True, "False": False}
_PREFIXES = {"Not": "not", "Minus": "-", "Plus": "+", "BitInvert": "~"}
_COMPREHENSIONS: dict[type, Literal["list", "set", "dict", "generator"]] = {
    cst.ListComp: "list",
    cst.SetComp: "set",
    cst.DictComp: "dict",
    cst.GeneratorExp: "generator",
}
NEWEST_PYTHON = 99  # stands for whichever brought a kind of node that is not known here


class Heading(NamedTuple):
    """All of a function that comes before its body."""

    name: str
    start: int
    end: int
    signature: Signature
    defaults: dict[str, Expression]
    annotations: dict[str, Expression]
    returns: Expression | None = None
    docstring: str | None = None
    is_async: bool = False


class ExpressionLowering(Context):
    def expression(self, node: Any) -> Expression:
        lower = _LOWER.get(type(node))
        if lower is None:
            self.needs_python(NEWEST_PYTHON)
            return self.opaque(node)
        if not node.lpar:
            return lower(self, node)
        openings = [self.step() for _ in node.lpar]
        lowered = lower(self, node)
        closings = [self.step() for _ in node.rpar]
        if type(node) is cst.Tuple:
            lowered.start, lowered.end = openings[-1], closings[0] + 1
        return lowered

    def located(self, node: Any) -> tuple[int, Expression]:
        """An expression, after where it starts with its brackets."""
        if node.lpar:
            return self.peek(), self.expression(node)
        lowered = self.expression(node)
        return lowered.start, lowered

    def prefixed(self, word: str, node: cst.BaseExpression) -> tuple[int, Expression]:
        """An expression, after where the operator before it starts."""
        gap_start = self.at
        start, operand = self.located(node)
        return self.prefix(word, gap_start, start), operand

    def optional(self, node: cst.CSTNode | None) -> Expression | None:
        return None if node is None else self.expression(node)

    def test(self, node: cst.BaseExpression) -> nodes.Test:
        return self.as_test(self.expression(node))

    def as_test(self, value: Expression) -> nodes.Test:
        return nodes.Test(self.layout, value.start, value.end, value, self.quote(value.start, value.end))

    def target(self, node: cst.CSTNode) -> nodes.Target:
        return self.as_target(self.expression(node))

    def as_target(self, lowered: Expression) -> nodes.Target:
        if isinstance(lowered, nodes.Attribute):
            self.settable.add(lowered.name)
        if isinstance(lowered, (nodes.Attribute, nodes.Subscript)):
            return lowered
        if isinstance(lowered, nodes.Display):
            star = next((index for index, item in enumerate(lowered.items) if type(item) is nodes.Star), None)
            items = (item.value if type(item) is nodes.Star else item for item in lowered.items)
            return nodes.Unpack(self.layout, lowered.start, lowered.end, tuple(map(self.as_target, items)), star)
        name = lowered.name if type(lowered) is nodes.Name else self.source[lowered.start : lowered.end]
        return self.bind(name, lowered.start, lowered.end)

    def name(self, node: cst.Name) -> Expression:
        name = node.value
        start = self.step(len(name))
        if name in _SINGLETONS:
            return Constant(self.layout, start, self.at, _SINGLETONS[name])
        if name in self.type_parameters:
            return nodes.Opaque(self.layout, start, self.at, ())
        return nodes.Name(self.layout, start, self.at, self.mangled(name))

    def ellipsis(self, node: cst.Ellipsis) -> Expression:
        return Constant(self.layout, self.step_keyword("..."), self.at, ...)

    def number(self, node: cst.Integer | cst.Float | cst.Imaginary) -> Expression:
        text = node.value
        self.step(len(text.removeprefix(".")))  # the gap takes the point of ".5"
        value = int(text) if text.isdigit() and len(text) < 20 else ast.literal_eval(text)
        return Constant(self.layout, self.at - len(text), self.at, value)

    def string(self, node: cst.SimpleString) -> Expression:
        text = node.value
        start = self.step(len(text))
        if text[0] not in "\"'" or "\\" in text:
            return Constant(self.layout, start, self.at, ast.literal_eval(text))
        value = text[3:-3] if text[1] == text[0] and len(text) > 2 else text[1:-1]
        if value.isidentifier():
            self.settable.add(value)
        return Constant(self.layout, start, self.at, value)

    def concatenation(self, node: Any) -> Expression:
        pieces: list[Any] = [self.expression(node.left)]
        while isinstance(node := node.right, cst.ConcatenatedString):
            pieces.append(self.expression(node.left))
        pieces.append(self.expression(node))
        start, kinds = pieces[0].start, set(map(type, pieces))
        if kinds == {Constant}:
            return Constant(self.layout, start, self.at, pieces[0].value[:0].join(piece.value for piece in pieces))
        if nodes.Opaque in kinds:
            return nodes.Opaque(self.layout, start, self.at, ())
        parts: list[nodes.Text | nodes.Field] = []
        for piece in pieces:
            is_plain = type(piece) is Constant
            parts += [nodes.Text(self.layout, piece.start, piece.end, piece.value)] if is_plain else piece.parts
        is_doubled = any(type(piece) is nodes.FString and piece.has_doubled_braces for piece in pieces)
        return nodes.FString(self.layout, start, self.at, tuple(parts), is_doubled)

    def fstring(self, node: cst.FormattedString) -> Expression:
        start = self.step(len(node.start))
        parts = tuple(self._fstring_parts(node.parts, node))
        self.step_past(node.end)
        texts = (part.value for part in node.parts if type(part) is cst.FormattedStringText)
        return nodes.FString(self.layout, start, self.at, parts, any("{{" in text or "}}" in text for text in texts))

    def _fstring_parts(self, parts: Sequence[Any], whole: cst.FormattedString) -> Iterator[nodes.Text | nodes.Field]:
        for part in parts:
            if type(part) is cst.FormattedStringText:
                start = self.step_past(part.value)
                text = part.value.replace("{{", "{").replace("}}", "}")
                if "\\" in text and "r" not in whole.start.lower():
                    text = text.encode("latin-1", "backslashreplace").decode("unicode_escape", "ignore")
                yield nodes.Text(self.layout, start, self.at, text)
                continue
            start = self.step_past("{")
            value = self.expression(part.expression)
            conversion, spec = part.conversion, None
            if part.equal:
                self.step_past("=" + getattr(part.equal.whitespace_after, "value", ""))
                yield nodes.Text(self.layout, start + 1, self.at, self.source[start + 1 : self.at])
                conversion = conversion or (None if part.format_spec else "r")
            if part.format_spec is not None:
                spec_start = self.step_past(":") + 1
                inner = tuple(self._fstring_parts(part.format_spec, whole))
                spec = nodes.FString(self.layout, spec_start, self.at, inner, False)
            self.step_past("}")
            code = self.source[start : self.at]
            if whole.end in code or ("\n" in code and len(whole.end) == 1):
                self.needs_python(12)
            yield nodes.Field(self.layout, start, self.at, value, conversion, spec)

    def attribute(self, node: cst.Attribute) -> Expression:
        start, owner = self.located(node.value)
        name = self.word(node.attr)
        return nodes.Attribute(self.layout, start, self.at, owner, name)

    def call(self, node: cst.Call) -> Expression:
        start, callee = self.located(node.func)
        if type(callee) is nodes.Attribute:
            self.enclosing.called_attributes.add(callee.name)
        self.step()
        arguments, keywords = self.arguments(node.args)
        self.step()
        return nodes.Call(self.layout, start, self.at, callee, arguments, keywords)

    def arguments(self, given: Sequence[cst.Arg]) -> tuple[tuple[Expression, ...], tuple[nodes.Keyword, ...]]:
        arguments: list[Expression] = []
        keywords: list[nodes.Keyword] = []
        for argument in given:
            if argument.keyword:
                name = intern(argument.keyword.value)
                start, value = self.step(len(name)), self.expression(argument.value)
                keywords.append(nodes.Keyword(self.layout, start, self.at, name, value))
            elif argument.star == "**":
                start, value = self.prefixed("**", argument.value)
                keywords.append(nodes.Keyword(self.layout, start, self.at, None, value))
            else:
                arguments.append(self.star(argument) if argument.star else self.expression(argument.value))
        return tuple(arguments), tuple(keywords)

    def subscript(self, node: cst.Subscript) -> Expression:
        start, owner = self.located(node.value)
        opening = self.step()
        items = tuple(self._index(element.slice) for element in node.slice)
        if len(items) == 1 and not isinstance(node.slice[0].comma, cst.Comma) and type(items[0]) is not nodes.Star:
            index = items[0]
        else:
            index = nodes.Display(self.layout, opening + 1, self.at, "tuple", items)
        self.step()
        return nodes.Subscript(self.layout, start, self.at, owner, index)

    def _index(self, node: Any) -> Expression:
        if type(node) is cst.Slice:
            start, lower, upper, step = self.at, *map(self.optional, (node.lower, node.upper, node.step))
            return nodes.Slice(self.layout, lower.start if lower else start, self.at, lower, upper, step)
        if node.star:
            self.needs_python(11)
            return self.star(node)
        return self.expression(node.value)

    def binary(self, node: Any) -> Expression:
        spine = [node]
        while isinstance(node := node.left, cst.BinaryOperation) and not node.lpar:
            spine.append(node)
        start, first = self.located(node)
        rest = tuple(self._operations(start, [(link.operator, link.right) for link in reversed(spine)]))
        return nodes.Binary(self.layout, start, self.at, first, rest)

    def compare(self, node: cst.Comparison) -> Expression:
        start, first = self.located(node.left)
        rest = tuple(self._operations(start, [(link.operator, link.comparator) for link in node.comparisons]))
        return nodes.Compare(self.layout, start, self.at, first, rest)

    def _operations(self, start: int, links: list[tuple[cst.CSTNode, cst.CSTNode]]) -> Iterator[nodes.Operation]:
        for operator, right in links:
            operand_start, operand = self.located(right)
            yield nodes.Operation(self.layout, start, self.at, type(operator).__name__, operand)
            start = operand_start

    def unary(self, node: cst.UnaryOperation) -> Expression:
        operator = type(node.operator).__name__
        start, operand = self.prefixed(_PREFIXES[operator], node.expression)
        return nodes.Unary(self.layout, start, self.at, operator, operand)

    def boolean(self, node: cst.BooleanOperation) -> Expression:
        (start, left), right = self.located(node.left), self.expression(node.right)
        return nodes.Boolean(self.layout, start, self.at, isinstance(node.operator, cst.And), self.as_test(left), right)

    def conditional(self, node: cst.IfExp) -> Expression:
        (start, then), test, otherwise = self.located(node.body), self.test(node.test), self.expression(node.orelse)
        return nodes.Conditional(self.layout, start, self.at, test, then, otherwise)

    def bare_tuple(self, node: cst.Tuple) -> Expression:
        start, items = self.peek(), self._items(node.elements)
        if not node.lpar and isinstance(node.elements[-1].comma, cst.Comma):
            self.step_keyword(",")
        return nodes.Display(self.layout, min(start, items[0].start) if items else start, self.at, "tuple", items)

    def display(self, node: cst.List | cst.Set) -> Expression:
        start, items = self.step(), self._items(node.elements)
        self.step()
        return nodes.Display(self.layout, start, self.at, "list" if type(node) is cst.List else "set", items)

    def _items(self, elements: Sequence[cst.BaseElement]) -> tuple[Expression, ...]:
        return tuple([self.expression(item.value if type(item) is cst.Element else item) for item in elements])

    def star(self, node: cst.StarredElement | cst.Arg | cst.Index) -> Expression:
        start, value = self.prefixed("*", node.value)
        return nodes.Star(self.layout, start, self.at, value)

    def dictionary(self, node: cst.Dict) -> Expression:
        opening, entries = self.step(), []
        for element in node.elements:
            key: Expression | None = None
            if isinstance(element, cst.DictElement):
                (start, key), value = self.located(element.key), self.expression(element.value)
            else:
                start, value = self.prefixed("**", element.value)
            entries.append(nodes.Entry(self.layout, start, self.at, key, value))
        self.step()
        return nodes.Dict(self.layout, opening, self.at, tuple(entries))

    def comprehension(self, node: Any) -> Expression:
        kind = _COMPREHENSIONS[type(node)]
        start = self.peek() if kind == "generator" else self.step()
        if kind == "dict":
            (key_start, key), value = self.located(node.key), self.expression(node.value)
            element: Expression = nodes.Display(self.layout, key_start, self.at, "tuple", (key, value))
        else:
            element = self.expression(node.elt)
        if type(element) is nodes.Star:
            self.needs_python(15)
        clauses, clause = [], node.for_in
        while clause:
            clauses.append(self._clause(clause))
            clause = clause.inner_for_in
        if kind != "generator":
            self.step()
        return nodes.Comprehension(self.layout, min(start, element.start), self.at, kind, element, tuple(clauses))

    def _clause(self, node: cst.CompFor) -> nodes.Clause:
        if node.asynchronous:
            self.needs_python(11)  # if it is inside another comprehension
        outer, self.enclosing = self.enclosing, Enclosing(self.enclosing.private_prefix)  # its names are its own
        target = self.target(node.target)
        self.enclosing = outer
        iterable, tests = self.expression(node.iter), tuple(self.test(each.test) for each in node.ifs)
        return nodes.Clause(self.layout, target.start, self.at, target, iterable, tests, bool(node.asynchronous))

    def walrus(self, node: Any) -> Expression:
        target, value = self.variable(node.target), self.expression(node.value)
        return nodes.Walrus(self.layout, target.start, self.at, target, value)

    def yielded(self, node: cst.Yield) -> Expression:
        self.enclosing.is_generator = True
        start = self.step_keyword("yield")
        value = self.optional(node.value.item if isinstance(node.value, cst.From) else node.value)
        return nodes.Yield(self.layout, start, self.at, value, isinstance(node.value, cst.From))

    def awaited(self, node: cst.Await) -> Expression:
        start, value = self.prefixed("await", node.expression)
        return nodes.Await(self.layout, start, self.at, value)

    def anonymous(self, node: cst.Lambda) -> Expression:
        def body() -> Block:
            self.enclosing.returns_value = True
            value = self.expression(node.body)
            return (nodes.Return(self.layout, value.start, value.end, value),)

        start, parameters = self.step_keyword("lambda"), self.parameters(node.params)
        return self.function(Heading("<lambda>", start, self.at, *parameters), body)

    def parameters(self, node: cst.Parameters) -> tuple[Signature, dict[str, Expression], dict[str, Expression]]:
        """With their defaults and their annotations."""
        star = node.star_arg if isinstance(node.star_arg, cst.Param) else None
        defaults, annotations = {}, {}
        for parameter in (*node.posonly_params, *node.params, star, *node.kwonly_params, node.star_kwarg):
            if parameter:
                name = self.word(parameter.name)
                if parameter.annotation:
                    annotations[name] = self.expression(parameter.annotation.annotation)
                    if type(annotations[name]) is nodes.Star:
                        self.needs_python(11)
                if parameter.default:
                    defaults[name] = self.expression(parameter.default)
        by_position, either, by_name = (
            tuple(self.mangled(parameter.name.value) for parameter in group)
            for group in (node.posonly_params, node.params, node.kwonly_params)
        )
        required = tuple(name for name in (*by_position, *either, *by_name) if name not in defaults)
        rest = (self.mangled(each.name.value) if each else None for each in (star, node.star_kwarg))
        return Signature(by_position + either, either + by_name, required, *rest), defaults, annotations

    def function(self, heading: Heading, lower_body: Callable[[], Block]) -> nodes.Function:
        name, start, end, signature, defaults, annotations, returns, docstring, is_async = heading
        with self.inside(name) as inner:
            body = lower_body()
        parameters = filter(None, (*signature.positional, *signature.keywords, signature.star, signature.double_star))
        return nodes.Function(
            self.layout,
            start,
            end,
            name=name,
            signature=signature,
            defaults=defaults,
            annotations=annotations,
            returns=returns,
            suite=body,
            docstring=docstring,
            local_names=frozenset((*parameters, *inner.local_names)),
            called_attributes=frozenset(inner.called_attributes),
            is_generator=inner.is_generator,
            is_async=is_async,
            returns_value=inner.returns_value,
        )


_LOWER: dict[type, Callable[[ExpressionLowering, Any], Expression]] = {
    cst.Name: ExpressionLowering.name,
    cst.Ellipsis: ExpressionLowering.ellipsis,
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
    cst.Tuple: ExpressionLowering.bare_tuple,
    cst.List: ExpressionLowering.display,
    cst.Set: ExpressionLowering.display,
    cst.Dict: ExpressionLowering.dictionary,
    cst.NamedExpr: ExpressionLowering.walrus,
    cst.Yield: ExpressionLowering.yielded,
    cst.Await: ExpressionLowering.awaited,
    cst.Lambda: ExpressionLowering.anonymous,
    **dict.fromkeys((cst.Integer, cst.Float, cst.Imaginary), ExpressionLowering.number),
    **dict.fromkeys(_COMPREHENSIONS, ExpressionLowering.comprehension),
}
