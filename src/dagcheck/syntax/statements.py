"""Lower libcst statements, leaving out what has no effect and rewriting `match` and `assert` as `if`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import libcst as cst

from dagcheck.syntax import form
from dagcheck.syntax.expressions import ExpressionLowering
from dagcheck.syntax.form import Block, Node

_SUBJECT: Node = (form.NAME, "<subject>")
_TRUE: Node = (form.CONST, True)


class Lowering(ExpressionLowering):
    def block(self, nodes: Sequence[Any]) -> Block:
        lowered: list[Node] = []
        for node in nodes:
            for statement in node.body if type(node) is cst.SimpleStatementLine else (node,):
                lowered += _LOWER.get(type(statement), Lowering.skipped)(self, statement)
        return tuple(lowered)

    def suite(self, node: cst.Else | cst.Finally | None) -> Block:
        return self.block(node.body.body) if node else ()

    def skipped(self, node: Any) -> Block:
        """`type X = ...` and `lazy import`, which run nothing until they are used."""
        self.opaque(node.with_changes(semicolon=cst.MaybeSentinel.DEFAULT))
        return ()

    def statement_expression(self, node: cst.Expr) -> Block:
        value = self.expression(node.value)
        if value[0] == form.CONST:
            return ()
        return ((form.DISCARD, value),)

    def assign(self, node: cst.Assign) -> Block:
        start = self.peek()
        targets = tuple(self.target(target.target) for target in node.targets)
        return ((form.ASSIGN, targets, self.expression(node.value), self.span(start)),)

    def annotated(self, node: cst.AnnAssign) -> Iterable[Node]:
        start = self.peek()
        target = self.target(node.target)
        yield form.ANNOTATE, target[1] if target[0] == form.NAME else None, self.expression(node.annotation.annotation)
        if node.value:
            yield form.ASSIGN, (target,), self.expression(node.value), self.span(start)

    def augment(self, node: cst.AugAssign) -> Block:
        start = self.peek()
        operator = type(node.operator).__name__.removesuffix("Assign")
        return ((form.AUGMENT, self.target(node.target), operator, self.expression(node.value), self.span(start)),)

    def outer(self, node: cst.Global | cst.Nonlocal) -> Block:
        for item in node.names:
            self.enclosing.outer_names[self.word(item.name)] = isinstance(node, cst.Global)
            self.left_out.add(item.name.value)
        return ()

    def returned(self, node: cst.Return) -> Block:
        if not self.scope:  # libcst lets this pass
            raise SyntaxError("'return' outside function")
        self.enclosing.returns_value |= node.value is not None
        return ((form.RETURN, self.optional(node.value)),)

    def raised(self, node: cst.Raise) -> Block:
        if not node.exc:
            return ((form.RAISE, None, self.span(self.at)),)
        start = self.start_of("raise")
        exception = self.expression(node.exc)
        self._unused(node.cause.item if node.cause else None)
        return ((form.RAISE, exception, self.span(start)),)

    def asserted(self, node: cst.Assert) -> Block:
        start = self.start_of("assert")
        test = self.expression(node.test)
        self._unused(node.msg)
        return ((form.IF, test, (), ((form.RAISE, (form.NAME, "AssertionError"), self.span(start)),)),)

    def _unused(self, node: cst.BaseExpression | None) -> None:
        start = self.at
        self.optional(node)
        self.leave_out(start)

    def _dotted(self, node: Any) -> str:
        return self.word(node) if isinstance(node, cst.Name) else f"{self._dotted(node.value)}.{self.word(node.attr)}"

    def _aliases(self, nodes: Sequence[Any]) -> tuple[tuple[str, str | None], ...]:
        return tuple((self._dotted(alias.name), alias.asname and self.word(alias.asname.name)) for alias in nodes)

    def imported(self, node: cst.Import) -> Block:
        start = self.start_of("import")
        aliases = self._aliases(node.names)
        return tuple((form.IMPORT, module, alias, self.span(start)) for module, alias in aliases)

    def imported_from(self, node: cst.ImportFrom) -> Block:
        start = self.start_of("from")
        module = self._dotted(node.module) if node.module else ""
        if isinstance(node.names, cst.ImportStar):
            self.step_past("*")
            return ((form.IMPORT_FROM, module, len(node.relative), (("*", None),), self.span(start)),)
        self._bracket(node.lpar)
        names = self._aliases(node.names)
        self._bracket(node.rpar)
        return ((form.IMPORT_FROM, module, len(node.relative), names, self.span(start)),)

    def _bracket(self, node: object) -> None:
        if isinstance(node, (cst.LeftParen, cst.RightParen)):
            self.step()

    def branch(self, node: cst.If) -> Block:
        test, body = self.expression(node.test), self.block(node.body.body)
        otherwise = self.branch(node.orelse) if isinstance(node.orelse, cst.If) else self.suite(node.orelse)
        return ((form.IF, test, body, otherwise),)

    def loop(self, node: cst.For) -> Block:
        target, start = self.target(node.target), self.peek()
        iterable, span = self.expression(node.iter), self.span(start)
        return ((form.FOR, target, iterable, self.block(node.body.body), self.suite(node.orelse), span),)

    def repeat(self, node: cst.While) -> Block:
        start = self.start_of("while")
        test, span = self.expression(node.test), self.span(start)
        return ((form.WHILE, test, self.block(node.body.body), self.suite(node.orelse), span),)

    def managed(self, node: cst.With) -> Block:
        self._bracket(node.lpar)
        items = []
        for item in node.items:
            start = self.peek()
            manager, span = self.expression(item.item), self.span(start)
            items.append((manager, self.target(item.asname.name) if item.asname else None, span))
        self._bracket(node.rpar)
        body = self.block(node.body.body)
        for manager, target, span in reversed(items):
            body = ((form.WITH, manager, target, body, span),)
        return body

    def attempt(self, node: cst.Try | cst.TryStar) -> Block:
        body = self.block(node.body.body)
        handlers = tuple(
            (
                self.expression(handler.type) if handler.type else (form.NAME, "BaseException"),
                self.target(handler.name.name) if handler.name else None,
                self.block(handler.body.body),
            )
            for handler in node.handlers
        )
        return ((form.TRY, body, handlers, self.suite(node.orelse), self.suite(node.finalbody)),)

    def _heading(self, node: cst.FunctionDef | cst.ClassDef) -> tuple[Any, ...]:
        decorators = []
        for decorator in node.decorators:
            start = self.start_of("@")
            decorators.append((self.expression(decorator.decorator), self.span(start)))
        start = self.peek()
        name, span = self.word(node.name), self.span(start)
        if node.type_parameters:
            self.opaque(node.type_parameters)
        return name, span, tuple(decorators)

    def define_function(self, node: cst.FunctionDef) -> Block:
        name, span, decorators = self._heading(node)
        self.step()
        parameters = self.parameters(node.params)
        self.step()
        if node.returns:
            parameters[-1] += (self.expression(node.returns.annotation),)
        code = self.function(name, parameters, lambda: self.block(node.body.body), bool(node.asynchronous), span)
        return ((form.DEFINE, self.rebound((form.NAME, name)), code, decorators),)

    def define_class(self, node: cst.ClassDef) -> Block:
        name, span, decorators = self._heading(node)
        self._bracket(node.lpar)
        bases, keywords, _ = self.arguments((*node.bases, *node.keywords))
        self._bracket(node.rpar)
        body, _ = self.nested(name, lambda: self.block(node.body.body))
        definition = form.CLASS, name, bases, keywords, body, span
        return ((form.DEFINE, self.rebound((form.NAME, name)), definition, decorators),)

    def match(self, node: cst.Match) -> Block:
        self.step(len("match"))
        start = self.peek()
        subject = form.ASSIGN, (_SUBJECT,), self.expression(node.subject), self.span(start)
        cases = []
        for case in node.cases:
            self.step(len("case"))
            self.peek()
            test = self._pattern_test(case.pattern)
            if case.guard:
                test = form.BOOLEAN, True, test, self.expression(case.guard)
            cases.append((test, self.block(case.body.body)))
        chain: Block = ()
        for test, body in reversed(cases):
            chain = ((form.IF, test, body, chain),)
        return subject, *chain

    def _pattern_test(self, pattern: cst.MatchPattern) -> Node:
        """An expression that is true when the subject matches. Structural patterns are left unknown."""
        if isinstance(pattern, (cst.MatchValue, cst.MatchSingleton)):
            return form.COMPARE, _SUBJECT, (("Equal", self.expression(pattern.value)),)
        if isinstance(pattern, cst.MatchOr) and not pattern.lpar:
            first, *others = (self._pattern_test(option.pattern) for option in pattern.patterns)
            for other in others:
                first = form.BOOLEAN, False, first, other
            return first
        unknown = self.opaque(pattern)
        if not isinstance(pattern, cst.MatchAs) or pattern.pattern:
            return unknown
        if pattern.name:  # a capture always matches, and a one-item tuple is always true
            return form.DISPLAY, "tuple", ((form.WALRUS, (form.NAME, pattern.name.value), _SUBJECT),)
        return _TRUE


_LOWER: dict[type, Callable[[Lowering, Any], Iterable[Node]]] = {
    cst.Expr: Lowering.statement_expression,
    cst.Assign: Lowering.assign,
    cst.AnnAssign: Lowering.annotated,
    cst.AugAssign: Lowering.augment,
    cst.Global: Lowering.outer,
    cst.Nonlocal: Lowering.outer,
    cst.Return: Lowering.returned,
    cst.Raise: Lowering.raised,
    cst.Assert: Lowering.asserted,
    cst.Import: Lowering.imported,
    cst.ImportFrom: Lowering.imported_from,
    cst.If: Lowering.branch,
    cst.For: Lowering.loop,
    cst.While: Lowering.repeat,
    cst.With: Lowering.managed,
    cst.Try: Lowering.attempt,
    cst.TryStar: Lowering.attempt,
    cst.FunctionDef: Lowering.define_function,
    cst.ClassDef: Lowering.define_class,
    cst.Match: Lowering.match,
    cst.Del: lambda lowering, node: ((form.DELETE, lowering.target(node.target)),),
    cst.Pass: lambda lowering, node: (),
    cst.Break: lambda lowering, node: ((form.BREAK,),),
    cst.Continue: lambda lowering, node: ((form.CONTINUE,),),
}
