"""Statements that choose what runs next: `if`, `return`, `raise`, `try` and `with`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from dagcheck.evaluate.assignments import assign
from dagcheck.evaluate.attributes import find_attribute
from dagcheck.evaluate.calls import apply, special
from dagcheck.evaluate.comparison import compare, truth
from dagcheck.evaluate.contents import leaves
from dagcheck.evaluate.describing import advice, describe, tolerance
from dagcheck.evaluate.doubt import OPTION, UNWRITTEN_TEST, Choice
from dagcheck.evaluate.exceptions import Raised, caught_names, raised_names
from dagcheck.evaluate.foreign import Foreign
from dagcheck.evaluate.loops import Body
from dagcheck.evaluate.machine import GOES_ON, HANDLERS, RETURNS, Machine, Sequel, handles, skip
from dagcheck.evaluate.names import bind_name
from dagcheck.evaluate.uncertainty import join, present
from dagcheck.evaluate.values import (
    CONSTANT_TYPES,
    UNKNOWN,
    Bound,
    Dict,
    Either,
    Function,
    Instance,
    Outside,
    Scope,
    Value,
)
from dagcheck.snapshot.events import Failure
from dagcheck.snapshot.sites import Span
from dagcheck.syntax import nodes

Catch = tuple[frozenset[str], Callable[[], int]]
_EVERYTHING = frozenset(["BaseException"])


class Manager(Foreign):
    """A context manager that decides how the body of its `with` runs."""

    def __init__(self, run: Callable[[Machine, Scope, Body], int]) -> None:
        self.run = run


@handles(nodes.If)
def choice(m: Machine, node: nodes.If, scope: Scope) -> int | Sequel:
    test = node.test.value
    if (answer := truth(m, HANDLERS[type(test)](m, test, scope))) is not None:
        return m.run(block, scope) if (block := node.body if answer else node.otherwise) else 0
    return partial(_fork, m, node, scope) if _leaves(node.body) else _fork(m, node, scope, ())


def _leaves(block: nodes.Block) -> bool:
    """Whether it ends by jumping, so that what follows its `if` is as good as an `else`."""
    last = block[-1] if block else None
    return _leaves(last.body) if type(last) is nodes.With else type(last) in (nodes.Return, nodes.Continue, nodes.Break)


def _fork(m: Machine, node: nodes.If, scope: Scope, rest: nodes.Block) -> int:
    def run_arm(answer: bool) -> int:
        _narrow(m, node.test.value, scope, answer)
        ending = m.run(node.body if answer else node.otherwise, scope)
        return m.go_on(ending, rest, scope) if ending else m.run(rest, scope)

    return m.branch(scope, Choice("test", node.test, scope), partial(run_arm, True), partial(run_arm, False))


def _narrow(m: Machine, test: nodes.Expression, scope: Scope, answer: bool) -> None:
    """Within the arm of `if x` or `if self.x is None`, keep only the options that lead into it."""
    if type(test) is nodes.Unary and test.operator == "Not":
        return _narrow(m, test.operand, scope, not answer)
    if type(test) is nodes.Boolean and test.is_and is answer:
        _narrow(m, test.left.value, scope, answer)
        return _narrow(m, test.right, scope, answer)
    ask: Callable[[Value], bool | None] = partial(truth, m)
    if type(test) is nodes.Compare and len(test.rest) == 1 and type(other := test.rest[0].operand) is nodes.Constant:
        if test.rest[0].operator not in ("Is", "IsNot", "Equal", "NotEqual"):
            return None
        ask, test = partial(compare, m, test.rest[0].operator, right=other.value, span=test.span), test.first
    holder: Value = scope
    if type(test) is nodes.Attribute and type(test.owner) is nodes.Name:
        holder = scope.data.get(test.owner.name)
    elif type(test) is not nodes.Name:
        return None
    if isinstance(holder, (Scope, Instance)) and type(value := holder.data.get(test.name)) is Either:
        m.heap.own(holder)[test.name] = join(*(option for option in value.options if ask(option) is not (not answer)))
    return None


@handles(nodes.Return)
def returned(m: Machine, node: nodes.Return, scope: Scope) -> int:
    value = node.value and HANDLERS[type(node.value)](m, node.value, scope)
    scope.returns += (value,)
    if m.choices:
        scope.exits += ((m.doubt, m.choices),)
    if m.on_return:
        m.on_return(m, scope, value, node.span)
    return RETURNS


@handles(nodes.Raise)
def raised(m: Machine, node: nodes.Raise, scope: Scope) -> int:
    if node.exception is None and m.handling:
        raise m.handling
    exception = m.eval(node.exception, scope) if node.exception else UNKNOWN
    if m.handling and m.handling.is_slip and exception is UNKNOWN:  # `raise error`
        raise m.handling
    given = getattr(exception, "given", None)
    raise deliberately(m, raised_names(exception), node.span, given.args[0] if given and given.args else None)


@handles(nodes.Assert)
def asserted(m: Machine, node: nodes.Assert, scope: Scope) -> int:
    answer = truth(m, m.eval(node.test.value, scope))
    if answer is False:
        raise deliberately(m, ("AssertionError", "Exception", "BaseException"), node.span)
    if answer is None:
        m.risks += 1
        _narrow(m, node.test.value, scope, True)
    return 0


def deliberately(m: Machine, names: tuple[str, ...], span: Span, text: Value = None) -> Raised:
    """An exception that the code means to raise. It is a finding only if nothing can avoid it."""
    message = f"it says “{text[:120]}”" if type(text) is str and text.strip() else "the code raises it on purpose"
    help = "the import always gets here, and Airflow loads no DAG from a file that raises; fix the cause"
    return Raised(names, Failure("crash", names[0], message, help, m.site(span)))


@handles(nodes.With)
def managed(m: Machine, node: nodes.With, scope: Scope) -> int:
    def body(value: Value) -> int:
        if node.target:
            assign(m, node.target, value, scope, node)
        return m.run(node.body, scope)

    manager = m.eval(node.manager, scope)
    return (
        body(UNKNOWN if type(manager) is Instance else manager)
        if node.is_async
        else _manage(m, scope, manager, body, node.span)
    )


def _manage(m: Machine, scope: Scope, manager: Value, body: Body, span: Span) -> int:
    if isinstance(manager, Manager):
        return manager.run(m, scope, body)
    if type(manager) is Either:
        usable = [option for option in manager.options if option is not None]
        return m.branch(scope, OPTION, *(partial(_manage, m, scope, option, body, span) for option in usable))
    if type(manager) is Instance and manager.core is None and not special(manager, "__enter__"):
        return body(manager)
    if type(manager) in (Function, Bound, Dict, str, type(None)):
        message = f"{describe(manager)} cannot be used in `with`"
        manager = m.fail("TypeError", span, message, advice(manager), despite=tolerance(manager))
    if not isinstance(manager, (Instance, Foreign)):
        m.risks += 1
        m.host.entering(m, manager, span)
        if caught := _named_exceptions(manager):
            return protect(m, scope, partial(body, manager), [(caught, skip)])
        return body(UNKNOWN if type(manager) in CONSTANT_TYPES else manager)
    entered = apply(m, present(find_attribute(m, manager, "__enter__", span), UNKNOWN), span)
    run = partial(body, manager if type(manager) is Instance and entered is manager.core else entered)
    leave = present(find_attribute(m, manager, "__exit__", span), UNKNOWN)
    if type(leave) is Bound and type(leave.function) is Function and leave.function.code.returns_value:
        return _run_swallowing(m, scope, run, leave, span)
    try:
        return run()
    finally:
        apply(m, leave, span, None, None, None)


def _named_exceptions(manager: Value) -> frozenset[str]:
    """A library's manager that is given exceptions, as in `with ignoring(KeyError)`, is there to catch them."""
    given = manager.given.args if type(manager) is Outside and manager.given else ()
    kinds = (each for each in leaves(given) if type(each) is Outside and each.name.endswith(("Error", "Exception")))
    return caught_names(tuple(kinds))


def _run_swallowing(m: Machine, scope: Scope, run: Callable[[], int], leave: Bound, span: Span) -> int:
    """An `__exit__` that returns something may swallow the body's exception."""
    handlers = m.handlers
    results = (node.value for node in nodes.walk(leave.function.code) if type(node) is nodes.Return)
    if any(result and (type(result) is not nodes.Constant or result.value) for result in results):
        m.handlers = (*handlers, _EVERYTHING)
    try:
        try:
            ending = run()
        finally:
            m.handlers = handlers
    except Raised:
        if truth(m, apply(m, leave, span, UNKNOWN, UNKNOWN, UNKNOWN)) is False:
            raise
        return 0
    apply(m, leave, span, None, None, None)
    return ending


@handles(nodes.Try)
def attempted(m: Machine, node: nodes.Try, scope: Scope) -> int:
    def handle(handler: nodes.Handler) -> int:
        if handler.target:
            bind_name(m, handler.target, UNKNOWN, scope)
        return m.run(handler.body, scope)

    catches = [(_caught_by(m, handler, scope), partial(handle, handler)) for handler in node.handlers]
    if m.is_in_task:  # a handler that only logs and raises again does not make a slip in a task intended
        kept = [not (handler.body and type(handler.body[-1]) is nodes.Raise) for handler in node.handlers]
        catches = [
            (names if is_kept else frozenset(), run) for (names, run), is_kept in zip(catches, kept, strict=True)
        ]
    body = partial(m.run, node.body, scope)
    try:
        ending = protect(m, scope, body, catches, node.otherwise) if catches else body()
    except Raised:
        if (ending := m.run(node.final, scope)) and not ending & GOES_ON:
            return ending
        raise
    last = m.run(node.final, scope)
    return ending if not last else last | ending if last & GOES_ON else last


def _caught_by(m: Machine, handler: nodes.Handler, scope: Scope) -> frozenset[str]:
    """Python looks at what an `except` names only once something is raised."""
    if handler.kind is None:
        return _EVERYTHING
    with m.silenced():
        return caught_names(m.eval(handler.kind, scope))


def protect(
    m: Machine, scope: Scope, body: Callable[[], int], catches: Sequence[Catch], otherwise: nodes.Block = ()
) -> int:
    """Run the body of a `try`. Each handler is one more arm, unless the body is known to succeed."""
    risks, handlers, guard = m.risks, m.handlers, m.guard
    m.handlers, m.guard = (*handlers, *(names for names, _ in catches)), m.under("try")
    m.heap.begin()
    error, is_in_body, is_doubtful = None, True, False
    try:
        ending = body()
        is_in_body, is_doubtful, m.handlers = False, m.risks != risks, handlers
        if otherwise and ending & GOES_ON:
            arms = partial(m.run, otherwise, scope), partial(int, ending & ~GOES_ON)
            ending = m.branch(scope, UNWRITTEN_TEST, *arms)
        elif not ending:
            ending = m.run(otherwise, scope)
    except Raised as raised_error:
        error, is_doubtful = raised_error.with_traceback(None), m.risks != risks if is_in_body else is_doubtful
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
        outcomes += m.attempt(Choice("except"), (partial(interrupted, run) for _, run in catches))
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
