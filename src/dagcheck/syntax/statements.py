"""Lower libcst statements, leaving out what has no effect and rewriting `match` as `if`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import libcst as cst

from dagcheck.syntax import nodes
from dagcheck.syntax.expressions import NEWEST_PYTHON, ExpressionLowering, Heading
from dagcheck.syntax.nodes import Block, Expression, Statement

_SUBJECT = "<subject>"  # of the `match` at hand


def docstring_of(node: cst.Module | cst.FunctionDef | cst.ClassDef) -> str | None:
    return node.get_docstring(clean=False)


class Lowering(ExpressionLowering):
    def block(self, lines: Sequence[Any]) -> Block:
        lowered: list[Statement] = []
        for line in lines:
            for statement in line.body if type(line) is cst.SimpleStatementLine else (line,):
                lowered += _LOWER.get(type(statement), Lowering.lazy)(self, statement)
        return tuple(lowered)

    def suite(self, node: cst.Else | cst.Finally | None) -> Block:
        return self.block(node.body.body) if node else ()

    def lazy(self, node: Any) -> Block:
        """`type X = ...` and `lazy import`, which run nothing until their names are used."""
        if isinstance(node, cst.TypeAlias):
            self.needs_python(12)
            names = [node.name.value]
        else:
            self.needs_python(NEWEST_PYTHON)
            aliases = node.names if isinstance(getattr(node, "names", None), Sequence) else ()
            names = [alias.evaluated_alias or alias.evaluated_name.partition(".")[0] for alias in aliases]
        value = self.opaque(node.with_changes(semicolon=cst.MaybeSentinel.DEFAULT), *names)
        return (nodes.Discard(self.layout, value.start, value.end, value),)

    def statement_expression(self, node: cst.Expr) -> Block:
        start, value = self.located(node.value)
        return () if type(value) is nodes.Constant else (nodes.Discard(self.layout, start, self.at, value),)

    def assign(self, node: cst.Assign) -> Block:
        start = self.peek()
        targets, value = tuple(self.target(each.target) for each in node.targets), self.expression(node.value)
        return (nodes.Assign(self.layout, min(start, targets[0].start), self.at, targets, value),)

    def annotated(self, node: cst.AnnAssign) -> Iterator[Statement]:
        start = self.peek()
        target, annotation = self.target(node.target), self.expression(node.annotation.annotation)
        yield nodes.Annotate(
            self.layout, start, self.at, target.name if type(target) is nodes.Name else None, annotation
        )
        if node.value:
            value = self.expression(node.value)
            yield nodes.Assign(self.layout, start, self.at, (target,), value)

    def augment(self, node: cst.AugAssign) -> Block:
        start, target, value = self.peek(), self.target(node.target), self.expression(node.value)
        if isinstance(target, nodes.Unpack):
            raise SyntaxError("illegal expression for augmented assignment")
        operator = type(node.operator).__name__.removesuffix("Assign")
        return (nodes.Augment(self.layout, start, self.at, target, operator, value),)

    def outer(self, node: cst.Global | cst.Nonlocal) -> Block:
        names = [self.word(item.name) for item in node.names]
        if self.scope:
            self.enclosing.outer_names.update(dict.fromkeys(names, isinstance(node, cst.Global)))
            self.global_names.update(names if isinstance(node, cst.Global) else ())
        self.left_out.update(names)
        return ()

    def deleted(self, node: cst.Del) -> Block:
        start, target = self.step_keyword("del"), self.target(node.target)
        return (nodes.Delete(self.layout, start, self.at, target),)

    def returned(self, node: cst.Return) -> Block:
        self.enclosing.returns_value |= node.value is not None
        start, value = self.step_keyword("return"), self.optional(node.value)
        return (nodes.Return(self.layout, start, self.at, value),)

    def raised(self, node: cst.Raise) -> Block:
        start, exception, end = self.step_keyword("raise"), self.optional(node.exc), self.at
        return (
            nodes.Raise(self.layout, start, end, exception, self.optional(node.cause.item if node.cause else None)),
        )

    def asserted(self, node: cst.Assert) -> Block:
        start, test, message = self.step_keyword("assert"), self.test(node.test), self.optional(node.msg)
        return (nodes.Assert(self.layout, start, self.at, test, message),)

    def _dotted(self, node: Any) -> str:
        if isinstance(node, cst.Name):
            self.step(len(node.value))
            return node.value
        return f"{self._dotted(node.value)}.{self._dotted(node.attr)}"

    def _alias(self, node: Any) -> nodes.Alias:
        start, name = self.peek(), self._dotted(node.name)
        if node.asname:
            target = self.variable(node.asname.name)
        else:
            target = self.bind(self.mangled(name.partition(".")[0]), start, self.at)
        return nodes.Alias(self.layout, start, self.at, name, bool(node.asname), target)

    def imported(self, node: cst.Import) -> Block:
        start, aliases = self.step_keyword("import"), list(map(self._alias, node.names))
        self.imports += ((alias.name, 0, ()) for alias in aliases)
        return tuple(nodes.Import(self.layout, start, self.at, alias) for alias in aliases)

    def imported_from(self, node: cst.ImportFrom) -> Block:
        start = self.step_keyword("from")
        module = self._dotted(node.module) if node.module else ""
        if isinstance(node.names, cst.ImportStar):
            star = nodes.Name(self.layout, self.step_keyword("*"), self.at, "*")
            aliases: tuple[nodes.Alias, ...] = (nodes.Alias(self.layout, star.start, star.end, "*", False, star),)
        else:
            self._bracket(node.lpar)
            aliases = tuple(map(self._alias, node.names))
            self._bracket(node.rpar)
        self.imports.append((module, len(node.relative), tuple([alias.name for alias in aliases])))
        return (nodes.ImportFrom(self.layout, start, self.at, module, len(node.relative), aliases),)

    def _bracket(self, node: object) -> None:
        if isinstance(node, (cst.LeftParen, cst.RightParen)):
            self.step()

    def branch(self, node: cst.If) -> Block:
        test, body = self.test(node.test), self.block(node.body.body)
        otherwise = self.branch(node.orelse) if isinstance(node.orelse, cst.If) else self.suite(node.orelse)
        return (nodes.If(self.layout, test.start, test.end, test, body, otherwise),)

    def loop(self, node: cst.For) -> Block:
        target, (start, iterable), end = self.target(node.target), self.located(node.iter), self.at
        body, otherwise = self.block(node.body.body), self.suite(node.orelse)
        return (nodes.For(self.layout, start, end, target, iterable, body, otherwise, bool(node.asynchronous)),)

    def repeat(self, node: cst.While) -> Block:
        start, test, end = self.step_keyword("while"), self.test(node.test), self.at
        return (nodes.While(self.layout, start, end, test, self.block(node.body.body), self.suite(node.orelse)),)

    def managed(self, node: cst.With) -> Block:
        self._bracket(node.lpar)
        items = []
        for item in node.items:
            (start, manager), end = self.located(item.item), self.at
            items.append((start, end, manager, self.target(item.asname.name) if item.asname else None))
        self._bracket(node.rpar)
        body = self.block(node.body.body)
        for start, end, manager, target in reversed(items):
            body = (nodes.With(self.layout, start, end, manager, target, body, bool(node.asynchronous)),)
        return body

    def attempt(self, node: cst.Try | cst.TryStar) -> Block:
        if is_star := isinstance(node, cst.TryStar):
            self.needs_python(11)
        start, end = self.step_keyword("try"), self.at
        body, handlers = self.block(node.body.body), tuple(map(self._handler, node.handlers))
        otherwise, final = self.suite(node.orelse), self.suite(node.finalbody)
        return (nodes.Try(self.layout, start, end, body, handlers, otherwise, final, is_star),)

    def _handler(self, node: Any) -> nodes.Handler:
        if isinstance(node.type, cst.Tuple) and not node.type.lpar:
            self.needs_python(14)
        start, kind = self.step_keyword("except"), self.optional(node.type)
        target = self.variable(node.name.name) if node.name else None
        return nodes.Handler(self.layout, start, self.at, kind, target, self.block(node.body.body))

    def _decorator(self, node: cst.Decorator) -> nodes.Decorator:
        start, value = self.step_keyword("@"), self.expression(node.decorator)
        return nodes.Decorator(self.layout, start, self.at, value)

    @contextmanager
    def _generic(self, node: cst.TypeParameters | None) -> Iterator[None]:
        """For the rest of `def f[T]` or `class C[T]`, in which T is known to exist and no more."""
        outer = self.type_parameters
        if node:
            self.needs_python(13 if any(each.default for each in node.params) else 12)
            self.opaque(node)
            self.type_parameters |= {each.param.name.value for each in node.params}
        yield
        self.type_parameters = outer

    def define_function(self, node: cst.FunctionDef) -> Block:
        decorators, target = tuple(map(self._decorator, node.decorators)), self.variable(node.name)
        with self._generic(node.type_parameters):
            self.step()
            parameters = self.parameters(node.params)
            self.step()
            returns = self.optional(node.returns.annotation if node.returns else None)
            heading = Heading(
                node.name.value,
                target.start,
                target.end,
                *parameters,
                returns,
                docstring_of(node),
                bool(node.asynchronous),
            )
            function = self.function(heading, lambda: self.block(node.body.body))
        return (nodes.Define(self.layout, target.start, target.end, target, function, decorators),)

    def define_class(self, node: cst.ClassDef) -> Block:
        decorators, target = tuple(map(self._decorator, node.decorators)), self.variable(node.name)
        name, start, end = node.name.value, target.start, target.end
        with self._generic(node.type_parameters):
            self._bracket(node.lpar)
            bases, keywords = self.arguments((*node.bases, *node.keywords))
            self._bracket(node.rpar)
            with self.inside(name, is_class=True):
                body = self.block(node.body.body)
        definition = nodes.Class(self.layout, start, end, name, bases, keywords, body, docstring_of(node))
        return (nodes.Define(self.layout, start, end, target, definition, decorators),)

    def match(self, node: cst.Match) -> Block:
        self.step(len("match"))
        start, value = self.located(node.subject)
        subject = nodes.Name(self.layout, start, self.at, _SUBJECT)
        assignment = nodes.Assign(self.layout, start, self.at, (subject,), value)
        cases = []
        for case in node.cases:
            start = self.step(len("case"))
            value = self._pattern_test(case.pattern, subject)
            if case.guard:
                left, guard = self._case(subject, start, value), self.expression(case.guard)
                value = nodes.Boolean(self.layout, start, self.at, True, left, guard)
            cases.append((self._case(subject, start, value), self.block(case.body.body)))
        chain: Block = ()
        for test, body in reversed(cases):
            chain = (nodes.If(self.layout, test.start, test.end, test, body, chain),)
        return assignment, *chain

    def _case(self, subject: nodes.Name, start: int, value: Expression) -> nodes.Test:
        text = f"match {self.quote(subject.start, subject.end)}: {self.quote(start, self.at)}"
        return nodes.Test(self.layout, start, self.at, value, text)

    def _pattern_test(self, pattern: cst.MatchPattern, subject: nodes.Name) -> Expression:
        """An expression that is true when the subject matches. Structural patterns are left unknown."""
        if isinstance(pattern, (cst.MatchValue, cst.MatchSingleton)):
            start, value = self.located(pattern.value)
            equals = nodes.Operation(self.layout, start, self.at, "Equal", value)
            return nodes.Compare(self.layout, start, self.at, subject, (equals,))
        if isinstance(pattern, cst.MatchOr):
            for opening in pattern.lpar:
                self._bracket(opening)
            test = self._pattern_test(pattern.patterns[0].pattern, subject)
            for option in pattern.patterns[1:]:
                left, right = self._case(subject, test.start, test), self._pattern_test(option.pattern, subject)
                test = nodes.Boolean(self.layout, test.start, self.at, False, left, right)
            for closing in pattern.rpar:
                self._bracket(closing)
            return test
        unknown = self.opaque(pattern, *_captures(pattern))
        if not isinstance(pattern, cst.MatchAs) or pattern.pattern:
            return unknown
        if not unknown.binds:
            return nodes.Constant(self.layout, unknown.start, self.at, True)
        capture = nodes.Walrus(self.layout, unknown.start, self.at, unknown.binds[0], subject)
        return nodes.Display(self.layout, unknown.start, self.at, "tuple", (capture,))  # which is always true


def _captures(node: cst.CSTNode) -> Iterator[str]:
    """The names that a pattern binds."""
    if isinstance(node, (cst.MatchAs, cst.MatchStar)) and node.name:
        yield node.name.value
    if isinstance(node, cst.MatchMapping) and node.rest:
        yield node.rest.value
    for child in node.children:
        yield from _captures(child)


_LOWER: dict[type, Callable[[Lowering, Any], Iterable[Statement]]] = {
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
    cst.Del: Lowering.deleted,
    cst.Pass: lambda lowering, node: (),
    cst.Break: lambda lowering, node: (nodes.Break(lowering.layout, lowering.step_keyword("break"), lowering.at),),
    cst.Continue: lambda lowering, node: (
        nodes.Continue(lowering.layout, lowering.step_keyword("continue"), lowering.at),
    ),
}
