"""Loops, and the comprehensions that share their rounds."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from dagcheck.evaluate.assignments import assign
from dagcheck.evaluate.comparison import truth
from dagcheck.evaluate.containers import new_set, update
from dagcheck.evaluate.doubt import OPTION, UNWRITTEN_TEST, Choice
from dagcheck.evaluate.iterating import EXACT, LOOSE, as_iterator, iterate, lazily, stream
from dagcheck.evaluate.machine import BREAKS, CONTINUES, GOES_ON, MAX_ITEMS, RETURNS, Exhausted, Machine, handles, skip
from dagcheck.evaluate.values import (
    UNKNOWN,
    Comprehension,
    Items,
    Iterator,
    Mark,
    Scope,
    Take,
    Unknown,
    Value,
    enclosing,
)
from dagcheck.snapshot.sites import Span
from dagcheck.syntax import nodes

Body = Callable[[Value], int]
_ROUND = Choice("round")
TASK_ROUNDS = 12  # of a loop in task code, after which one round stands for the rest

handles(nodes.Break)(lambda m, node, scope: BREAKS)
handles(nodes.Continue)(lambda m, node, scope: CONTINUES)


def for_each(m: Machine, scope: Scope, source: Value, body: Body, span: Span) -> int:
    """Run a loop's rounds, and say how it may end. GOES_ON or 0 means by running out of items."""
    left, count, is_over, shuffles = 0, 0, False, m.shuffles

    def take(item: Value, flags: Items) -> bool:
        nonlocal left, count, is_over
        if (m.is_in_task and count > TASK_ROUNDS) or (count and flags.is_loose and m.gives_up(span)):
            return True
        m.spend()
        is_loose = flags.is_loose
        if flags.shuffle:
            m.shuffles = (*shuffles, (flags.shuffle, count))
        count += 1
        if m.is_in_task and count > TASK_ROUNDS:
            item, flags = UNKNOWN, LOOSE
        if flags.is_loose:
            # An item that is known may be one that an unknown filter keeps out.
            ending = m.branch(
                scope, _ROUND if isinstance(item, Unknown) else OPTION, partial(body, item), skip, widen=True
            )
        elif left:  # an earlier round may have left the loop
            ending = m.branch(scope, UNWRITTEN_TEST, partial(body, item), partial(int, left))
        else:
            ending = body(item)
        left |= ending & (BREAKS | RETURNS)
        is_over = bool(ending) and not ending & (GOES_ON | CONTINUES)
        return not is_over and (is_loose or flags is not LOOSE)

    m.loops += 1
    try:
        stream(m, source, span, take)
    finally:
        m.shuffles = shuffles
        m.loops -= 1
    if left and not is_over and type(source) is Iterator:
        m.heap.own(source)["taken"] = UNKNOWN
    return left if is_over else left and left | GOES_ON


def _after_loop(m: Machine, scope: Scope, ending: int, otherwise: nodes.Block) -> int:
    """Run the `else` of a loop that may have run out, and say how the whole statement may end."""
    if not ending:
        return m.run(otherwise, scope)
    if not otherwise or not ending & GOES_ON:
        return ending if not ending & BREAKS else RETURNS | GOES_ON if ending & RETURNS else 0
    early = _after_loop(m, scope, ending & ~GOES_ON, ())
    return m.branch(scope, UNWRITTEN_TEST, partial(m.run, otherwise, scope), lambda: early)


@handles(nodes.For)
def loop(m: Machine, node: nodes.For, scope: Scope) -> int:
    def run_round(item: Value) -> int:
        assign(m, node.target, item, scope, node)
        return m.run(node.body, scope)

    ending = for_each(m, scope, m.eval(node.iterable, scope), run_round, node.span)
    return _after_loop(m, scope, ending, node.otherwise)


@handles(nodes.While)
def repeat(m: Machine, node: nodes.While, scope: Scope) -> int:
    m.loops += 1
    try:
        ending = _repeat(m, node, scope)
    finally:
        m.loops -= 1
    return _after_loop(m, scope, ending, node.otherwise)


def _repeat(m: Machine, node: nodes.While, scope: Scope) -> int:
    left = 0
    for count in range(MAX_ITEMS):
        m.spend()
        answer = truth(m, m.eval(node.test.value, scope))
        if answer is False:
            return left and left | GOES_ON
        if answer is None or left or (m.is_in_task and count > TASK_ROUNDS):  # one round stands for all the rest
            left |= m.branch(scope, _ROUND, lambda: m.run(node.body, scope), skip, widen=True) & (BREAKS | RETURNS)
            is_endless = answer and type(node.test.value) is nodes.Constant
            return left if is_endless else left and left | GOES_ON
        ending = m.run(node.body, scope)
        left = ending & (BREAKS | RETURNS)
        if ending and not ending & (GOES_ON | CONTINUES):
            return left
    raise Exhausted(f"a loop runs more than {MAX_ITEMS:,} times")


@handles(nodes.Comprehension)
def comprehension(m: Machine, node: nodes.Comprehension, outer: Scope) -> Value:
    source = m.eval(node.clauses[0].iterable, outer)
    if node.kind == "generator":
        source = as_iterator(m, source, node.span)
        made = lazily(m, partial(_comprehend, m, node, outer, source), can_resume=len(node.clauses) == 1)
        # In task code, what takes the items is often not followed, yet their slips still count.
        return Iterator(m.heap.now, iterate(m, made, node.span)) if m.is_in_task else made
    results, guard = Items(), m.guard

    def take(item: Value, flags: Items) -> bool:
        if len(results) >= MAX_ITEMS:
            raise Exhausted(f"a comprehension makes more than {MAX_ITEMS:,} items")
        results.append(item)
        if m.guard is not guard or flags.shuffle:
            results.is_loose, results.shuffle = (
                results.is_loose or m.guard is not guard,
                results.shuffle or flags.shuffle,
            )
        return True

    _comprehend(m, node, outer, source, take)
    if node.kind == "dict":
        result = m.new_dict({})
        update(m, result, m.new_list(results), node.span)
        return result
    return m.new_list(results) if node.kind == "list" else new_set(m, results)


def _comprehend(m: Machine, node: nodes.Comprehension, outer: Scope, source: Value, take: Take) -> None:
    scope, shuffles = Comprehension(m.heap.now, {}, enclosing(outer), outer.module), len(m.shuffles)

    def run_clause(depth: int) -> int:
        if depth == len(node.clauses):
            take(m.eval(node.element, scope), _shuffled(m.shuffles[shuffles][0]) if m.shuffles[shuffles:] else EXACT)
            return 0
        clause = node.clauses[depth]
        items = m.eval(clause.iterable, scope) if depth else source
        return for_each(m, scope, items, partial(run_round, clause, depth), node.span)

    def run_round(clause: nodes.Clause, depth: int, item: Value) -> int:
        assign(m, clause.target, item, scope, node)
        return run_tests(clause.tests, depth)

    def run_tests(tests: tuple[nodes.Test, ...], depth: int) -> int:
        if not tests:
            return run_clause(depth + 1)
        answer, rest = truth(m, m.eval(tests[0].value, scope)), partial(run_tests, tests[1:], depth)
        return (
            m.branch(scope, Choice("test", tests[0], scope), rest, skip) if answer is None else rest() if answer else 0
        )

    run_clause(0)


def _shuffled(mark: Mark) -> Items:
    flags = Items()
    flags.shuffle = mark
    return flags
