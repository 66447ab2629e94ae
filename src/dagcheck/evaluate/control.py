"""Statements that choose what runs next, and the comprehensions that share their loops."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from dagcheck.evaluate.assignments import assign
from dagcheck.evaluate.attributes import find_attribute
from dagcheck.evaluate.calls import apply, lazy_items, special
from dagcheck.evaluate.comparison import compare, truth
from dagcheck.evaluate.containers import iterate, new_set, update
from dagcheck.evaluate.exceptions import Raised, ancestry, caught_names, raised_names
from dagcheck.evaluate.expressions import somewhere
from dagcheck.evaluate.foreign import Foreign
from dagcheck.evaluate.machine import BREAKS, CONTINUES, GOES_ON, MAX_ITEMS, RETURNS, Exhausted, Machine, handles
from dagcheck.evaluate.uncertainty import join, present
from dagcheck.evaluate.values import UNKNOWN, Comprehension, Either, Instance, Items, Scope, Value, enclosing
from dagcheck.model import Span
from dagcheck.syntax import nodes
from dagcheck.syntax.nodes import Block, Expression

Body = Callable[[Value], int]
Catch = tuple[frozenset[str], Callable[[], int]]


class Manager(Foreign):
    """A context manager that decides how the body of its `with` runs."""

    def __init__(self, run: Callable[[Machine, Scope, Body], int]) -> None:
        self.run = run


def _skip() -> int:
    return 0


@handles(nodes.If)
def choice(m: Machine, node: nodes.If, scope: Scope) -> int:
    answer = truth(m, m.eval(node.test.value, scope))
    if answer is None:
        return _fork(m, node.test, scope, partial(m.run, node.body, scope), partial(m.run, node.otherwise, scope))
    return m.run(node.body if answer else node.otherwise, scope)


@handles(nodes.Assert)
def asserted(m: Machine, node: nodes.Assert, scope: Scope) -> int:
    def fail() -> int:
        raise Raised(ancestry("AssertionError"), m.site(node.span))

    answer = truth(m, m.eval(node.test.value, scope))
    if answer is None:
        return _fork(m, node.test, scope, _skip, fail)
    return 0 if answer else fail()


def _fork(m: Machine, test: nodes.Test, scope: Scope, then: Callable[[], int], otherwise: Callable[[], int]) -> int:
    def run_arm(answer: bool) -> int:
        _narrow(m, test.value, scope, answer)
        return then() if answer else otherwise()

    return m.branch(scope, partial(run_arm, True), partial(run_arm, False))


def _narrow(m: Machine, test: Expression, scope: Scope, answer: bool) -> None:
    """Within the arm of `if x` or `if self.x is None`, keep only the options that lead into it."""
    if type(test) is nodes.Unary and test.operator == "Not":
        return _narrow(m, test.operand, scope, not answer)
    subject, ask = test, partial(truth, m)
    if type(test) is nodes.Compare and len(test.rest) == 1 and (link := test.rest[0]).operator in ("Is", "IsNot"):
        if type(link.operand) is not nodes.Constant or link.operand.value is not None:
            return None
        subject, ask = test.first, partial(compare, m, link.operator, right=None, span=somewhere(m))
    holder: Value = scope
    if type(subject) is nodes.Attribute and type(subject.owner) is nodes.Name:
        holder = scope.data.get(subject.owner.name)
    elif type(subject) is not nodes.Name:
        return None
    if isinstance(holder, (Scope, Instance)) and type(value := holder.data.get(name := subject.name)) is Either:
        m.heap.own(holder)[name] = join(*(option for option in value.options if ask(option) is not (not answer)))
    return None


@handles(nodes.Return)
def returned(m: Machine, node: nodes.Return, scope: Scope) -> int:
    value = node.value and m.eval(node.value, scope)
    scope.returns += (value,)
    return RETURNS


handles(nodes.Break)(lambda m, node, scope: BREAKS)
handles(nodes.Continue)(lambda m, node, scope: CONTINUES)


def for_each(m: Machine, scope: Scope, items: Items, body: Body) -> int:
    """Run a loop's rounds, and say how it may end. GOES_ON or 0 means by running out of items."""
    left, shuffles = 0, m.shuffles
    try:
        for index, item in enumerate(items):
            m.spend()
            if items.shuffle:
                m.shuffles = (*shuffles, (items.shuffle, index))
            if items.is_loose:
                ending = m.branch(scope, partial(body, item), _skip, widen=True)
            elif left:  # an earlier round may have left the loop
                ending = m.branch(scope, partial(body, item), partial(int, left))
            else:
                ending = body(item)
            left |= ending & (BREAKS | RETURNS)
            if ending and not ending & (GOES_ON | CONTINUES):
                return left
    finally:
        m.shuffles = shuffles
    return left and left | GOES_ON


def _after_loop(m: Machine, scope: Scope, ending: int, otherwise: Block) -> int:
    """Run the `else` of a loop that may have run out, and say how the whole statement may end."""
    if not ending:
        return m.run(otherwise, scope)
    if not otherwise or not ending & GOES_ON:
        return ending if not ending & BREAKS else RETURNS | GOES_ON if ending & RETURNS else 0
    early = _after_loop(m, scope, ending & ~GOES_ON, ())
    return m.branch(scope, partial(m.run, otherwise, scope), lambda: early)


@handles(nodes.For)
def loop(m: Machine, node: nodes.For, scope: Scope) -> int:
    target, iterable, body, otherwise, span = node.target, node.iterable, node.body, node.otherwise, node.span

    def run_round(item: Value) -> int:
        assign(m, target, item, scope, span)
        return m.run(body, scope)

    return _after_loop(m, scope, for_each(m, scope, iterate(m, m.eval(iterable, scope), span), run_round), otherwise)


@handles(nodes.While)
def repeat(m: Machine, node: nodes.While, scope: Scope) -> int:
    test, body, otherwise = node.test.value, node.body, node.otherwise
    left = 0
    for _ in range(MAX_ITEMS):
        m.spend()
        answer = truth(m, m.eval(test, scope))
        if answer is False:
            return _after_loop(m, scope, left and left | GOES_ON, otherwise)
        if answer is None or left:  # one round stands for all the rest
            left |= m.branch(scope, lambda: m.run(body, scope), _skip, widen=True) & (BREAKS | RETURNS)
            is_endless = answer and type(test) is nodes.Constant
            return _after_loop(m, scope, left if is_endless else left and left | GOES_ON, otherwise)
        ending = m.run(body, scope)
        left = ending & (BREAKS | RETURNS)
        if ending and not ending & (GOES_ON | CONTINUES):
            return _after_loop(m, scope, left, otherwise)
    raise Exhausted(f"a loop runs more than {MAX_ITEMS:,} times")


@handles(nodes.Comprehension)
def comprehension(m: Machine, node: nodes.Comprehension, outer: Scope) -> Value:
    kind, element, clauses, span = node.kind, node.element, node.clauses, node.span
    source = m.eval(clauses[0].iterable, outer)

    def collect() -> Items:
        scope, results, guard = Comprehension(m.heap.now, {}, enclosing(outer), outer.module), Items(), m.guard

        def run_clause(depth: int) -> int:
            if depth == len(clauses):
                if len(results) >= MAX_ITEMS:
                    raise Exhausted(f"a comprehension makes more than {MAX_ITEMS:,} items")
                results.append(m.eval(element, scope))
                if m.guard is not guard:
                    results.is_loose = True
                return 0
            items = iterate(m, m.eval(clauses[depth].iterable, scope) if depth else source, span)
            results.shuffle = results.shuffle or items.shuffle
            return for_each(m, scope, items, partial(run_round, depth))

        def run_round(depth: int, item: Value) -> int:
            assign(m, clauses[depth].target, item, scope, span)
            is_sure = True
            for test in clauses[depth].tests:
                answer = truth(m, m.eval(test.value, scope))
                if answer is False:
                    return 0
                is_sure = is_sure and bool(answer)
            return run_clause(depth + 1) if is_sure else m.branch(scope, partial(run_clause, depth + 1), _skip)

        run_clause(0)
        return results

    if kind == "generator":
        return lazy_items(m, collect)
    if kind == "dict":
        result = m.new_dict({})
        update(m, result, m.new_list(collect()), span)
        return result
    return m.new_list(collect()) if kind == "list" else new_set(m, collect())


@handles(nodes.With)
def managed(m: Machine, node: nodes.With, scope: Scope) -> int:
    manager, target, block, span = node.manager, node.target, node.body, node.span

    def body(value: Value) -> int:
        if target:
            assign(m, target, value, scope, span)
        return m.run(block, scope)

    return _manage(m, scope, m.eval(manager, scope), body, span)


def _manage(m: Machine, scope: Scope, manager: Value, body: Body, span: Span) -> int:
    if type(manager) is Manager:
        return manager.run(m, scope, body)
    if type(manager) is Either:
        usable = [option for option in manager.options if option is not None]
        return m.branch(scope, *(partial(_manage, m, scope, option, body, span) for option in usable))
    if type(manager) is Instance and manager.core is None and not special(manager, "__enter__"):
        return body(manager)
    if not isinstance(manager, (Instance, Foreign)):
        m.doubts += 1
        return body(manager)
    entered = apply(m, present(find_attribute(m, manager, "__enter__", span), UNKNOWN), span)
    try:
        return body(manager if type(manager) is Instance and entered is manager.core else entered)
    finally:
        apply(m, present(find_attribute(m, manager, "__exit__", span), UNKNOWN), span, None, None, None)


@handles(nodes.Raise)
def raised(m: Machine, node: nodes.Raise, scope: Scope) -> int:
    if node.exception is None and m.handling:
        raise m.handling
    raise Raised(raised_names(m.eval(node.exception, scope) if node.exception else UNKNOWN), m.site(node.span))


@handles(nodes.Try)
def attempted(m: Machine, node: nodes.Try, scope: Scope) -> int:
    body, otherwise, final = node.body, node.otherwise, node.final

    def catch(handler: nodes.Handler) -> Catch:
        def handle() -> int:
            if handler.target:
                m.heap.own(scope)[handler.target.name] = UNKNOWN
            return m.run(handler.body, scope)

        return caught_names(m.eval(handler.kind, scope)) if handler.kind else frozenset({"BaseException"}), handle

    catches = list(map(catch, node.handlers))
    try:
        ending = protect(m, scope, lambda: m.run(body, scope), catches, otherwise) if catches else m.run(body, scope)
    except Raised:
        if (ending := m.run(final, scope)) and not ending & GOES_ON:
            return ending
        raise
    last = m.run(final, scope)
    return ending if not last else last | ending if last & GOES_ON else last


def protect(m: Machine, scope: Scope, body: Callable[[], int], catches: Sequence[Catch], otherwise: Block = ()) -> int:
    """Run the body of a `try`. Each handler is one more arm, unless the body is known to succeed."""
    doubts, handlers, guard = m.doubts, m.handlers, m.guard
    m.handlers, m.guard = (*handlers, *(names for names, _ in catches)), m.fresh_guard(-1)
    m.heap.begin()
    error, is_in_body, is_doubtful = None, True, False
    try:
        ending = body()
        is_in_body, is_doubtful, m.handlers = False, m.doubts != doubts, handlers
        if otherwise and ending & GOES_ON:
            ending = m.branch(scope, partial(m.run, otherwise, scope), partial(int, ending & ~GOES_ON))
        elif not ending:
            ending = m.run(otherwise, scope)
    except Raised as raised_error:
        error, is_doubtful = raised_error, m.doubts != doubts if is_in_body else is_doubtful
    except BaseException:
        m.heap.commit()
        raise
    finally:
        m.handlers, m.guard = handlers, guard
    matching = [run for names, run in catches if error and is_in_body and not names.isdisjoint(error.names)]
    if matching or not is_doubtful:
        m.heap.commit()
        if error and not matching:
            raise error
        return _handle(m, matching[0], error) if matching else ending
    changes = m.heap.undo()
    outcomes = [] if error else [(ending, changes)]

    def interrupted(handler: Callable[[], int]) -> int:
        m.heap.merge([{}, changes], widen=True)  # the body may have got anywhere
        return _handle(m, handler, None)

    try:
        outcomes += m.attempt(partial(interrupted, run) for _, run in catches)
    except Raised:
        if error:
            raise error from None
    return m.settle(scope, outcomes)


def _handle(m: Machine, handler: Callable[[], int], error: Raised | None) -> int:
    outer, m.handling = m.handling, error
    try:
        return handler()
    finally:
        m.handling = outer
