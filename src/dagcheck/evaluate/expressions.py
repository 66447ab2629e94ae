"""The value of each kind of expression."""

from __future__ import annotations

from collections.abc import Mapping

from dagcheck.evaluate.arguments import Call, Produced
from dagcheck.evaluate.attributes import get_attribute
from dagcheck.evaluate.calls import awaited, call_value
from dagcheck.evaluate.comparison import compare, known, truth
from dagcheck.evaluate.containers import get_item, new_set, update
from dagcheck.evaluate.contents import marks_of
from dagcheck.evaluate.describing import advice, describe, is_placeholder, tolerance
from dagcheck.evaluate.doubt import Choice
from dagcheck.evaluate.formatting import concatenate, format_value, note_eaten_braces
from dagcheck.evaluate.iterating import EXACT, iterate, stream
from dagcheck.evaluate.machine import HANDLERS, Machine, handles
from dagcheck.evaluate.mappings import is_exact, put
from dagcheck.evaluate.names import bind_name, outside_comprehensions, read_name
from dagcheck.evaluate.operators import binary, sequence
from dagcheck.evaluate.uncertainty import join, may_be_missing, options, present
from dagcheck.evaluate.values import (
    CONSTANT_TYPES,
    MISSING,
    NO_SPANS,
    UNKNOWN,
    Dict,
    Either,
    Entries,
    Function,
    Instance,
    Items,
    List,
    Module,
    Outside,
    Scope,
    Unknown,
    Value,
)
from dagcheck.snapshot.sites import Span
from dagcheck.syntax import nodes

_UNSURE = frozenset((Either, Unknown))


@handles(nodes.Constant)
def constant(m: Machine, node: nodes.Constant, scope: Scope) -> Value:
    return node.value


@handles(nodes.Opaque)
def opaque(m: Machine, node: nodes.Opaque, scope: Scope) -> Value:
    for target in node.binds:
        bind_name(m, target, UNKNOWN, scope)
    return UNKNOWN


handles(nodes.Star)(lambda m, node, scope: UNKNOWN)


@handles(nodes.Attribute)
def attribute(m: Machine, node: nodes.Attribute, scope: Scope) -> Value:
    owner = HANDLERS[type(node.owner)](m, node.owner, scope)
    if type(owner) is Instance and type(value := owner.data.get(node.name, MISSING)) not in _UNSURE:
        return value  # by far the most common case
    return get_attribute(m, owner, node.name, node.span)


@handles(nodes.Call)
def call(m: Machine, node: nodes.Call, scope: Scope) -> Value:
    callee, arguments = prepare_call(m, node, scope)
    result = call_value(m, callee, arguments)
    m.last_callee = callee
    return result


def prepare_call(m: Machine, node: nodes.Call, scope: Scope) -> tuple[Value, Call]:
    callee = HANDLERS[type(node.callee)](m, node.callee, scope)
    args: list[Value] = []
    kwargs: dict[str, Value] = {}
    result = Call(node.span, args, kwargs, node.spans if node.keywords else NO_SPANS, False, True)
    for argument in node.arguments:
        if type(argument) is nodes.Star:
            args = _spread_items(m, result, m.eval(argument.value, scope))
        else:
            args.append(HANDLERS[type(argument)](m, argument, scope))
    for keyword in node.keywords:
        name, value = keyword.name, keyword.value
        if name is None:
            _spread(m, result, m.eval(value, scope), node)
        elif type(value) is nodes.Constant:
            kwargs[name] = value.value
        elif name in m.host.watched_keywords:
            kwargs[name], result.spans = _watched(m, name, value, scope, result.spans)
        else:
            kwargs[name] = HANDLERS[type(value)](m, value, scope)
    m.caller, m.at = scope, result.span
    return callee, result


def _spread_items(m: Machine, call: Call, value: Value) -> Items:
    """Add what follows `*`, and return the list that takes the next argument."""
    more, call.is_spread = iterate(m, value, call.span), True
    if more.is_loose and not call.spilled:  # from here on, no argument's position is known
        call.is_open, call.spilled = True, Items()
    if (items := call.spilled) is None:
        items = call.args = call.args if type(call.args) is Items else Items(call.args)
    items.add(more)
    return items


def _as_mapping(m: Machine, value: Value, span: Span) -> Value:
    """What follows `**`."""
    if type(value) in (*CONSTANT_TYPES, tuple, List, Function) or is_placeholder(value):
        message = f"`**` takes a dict, and not {describe(value)}"
        return m.fail("TypeError", span, message, advice(value), despite=tolerance(value))
    return value


def _spread(m: Machine, call: Call, mapping: Value, node: nodes.Call) -> None:
    if type(mapping) is not Dict:
        mapping, source = m.new_dict({}), _as_mapping(m, mapping, call.span)
        update(m, mapping, source, call.span)
    for key, value in mapping.data.items():
        if type(key) is not str:
            call.is_open = True
            continue
        if key in node.spans and not may_be_missing(value):
            message = f"`{key}` is passed both by name and through `**`"
            m.fail("TypeError", call.span, message, "pass it once", subject=key)
        call.kwargs[key] = present(value, call.kwargs[key]) if key in call.kwargs else value
    call.spans, call.is_spread = {**mapping.data.spans, **call.spans}, True
    if mapping.data.is_exposed:
        call.has_hidden_keywords = True


def _watched(
    m: Machine, key: str, node: nodes.Expression, scope: Scope, spans: Mapping[str, Span]
) -> tuple[Value, Mapping[str, Span]]:
    value = m.eval(node, scope)
    last = node.items[-1] if type(node) is nodes.Display and node.items else node
    if type(last) is not nodes.Call:
        return value, spans
    span = Produced(*spans[key])
    span.callee = m.last_callee
    return value, {**spans, key: span}


def evaluate_items(m: Machine, expressions: tuple[nodes.Expression, ...], scope: Scope) -> Items:
    items = Items()
    for node in expressions:
        if type(node) is nodes.Star:
            items.add(iterate(m, m.eval(node.value, scope), node.span))
        else:
            items.append(HANDLERS[type(node)](m, node, scope))
    return items


@handles(nodes.Display)
def display(m: Machine, node: nodes.Display, scope: Scope) -> Value:
    items = evaluate_items(m, node.items, scope)
    return new_set(m, items) if node.kind == "set" else sequence(m, items, node.kind == "tuple", m.at)


@handles(nodes.Dict)
def dictionary(m: Machine, node: nodes.Dict, scope: Scope) -> Value:
    result = Dict(m.heap.now, Entries())
    data = result.data
    spans: Mapping[str, Span] = node.spans
    for entry in node.entries:
        key, value = entry.key, entry.value
        if key is None:
            update(m, result, _as_mapping(m, m.eval(value, scope), entry.span), entry.span)
        elif type(key) is not nodes.Constant:
            put(m, result, m.eval(key, scope), m.eval(value, scope))
        elif type(key.value) is str and key.value in m.host.watched_keywords:
            data[key.value], spans = _watched(m, key.value, value, scope, spans)
        else:
            data[key.value] = HANDLERS[type(value)](m, value, scope)
    data.spans = {**data.spans, **spans} if data.spans else spans
    return result


@handles(nodes.Subscript)
def subscript(m: Machine, node: nodes.Subscript, scope: Scope) -> Value:
    owner = HANDLERS[type(node.owner)](m, node.owner, scope)
    return get_item(m, owner, HANDLERS[type(node.index)](m, node.index, scope), node.span)


@handles(nodes.Slice)
def sliced(m: Machine, node: nodes.Slice, scope: Scope) -> Value:
    return slice(*(bound and m.eval(bound, scope) for bound in (node.lower, node.upper, node.step)))


@handles(nodes.Binary)
def arithmetic(m: Machine, node: nodes.Binary, scope: Scope) -> Value:
    value = m.eval(node.first, scope)
    for link in node.rest:
        operand = m.eval(link.operand, scope)
        m.at = link.span
        value = binary(m, link.operator, value, operand, m.at)
    return value


@handles(nodes.Unary)
def unary(m: Machine, node: nodes.Unary, scope: Scope) -> Value:
    value = m.eval(node.operand, scope)
    if node.operator == "Not":
        answer = truth(m, value)
        return known(None if answer is None else not answer)
    if node.operator == "Minus" and is_exact(value) and hasattr(value, "__neg__"):
        return -value
    return Unknown(marks_of(value))


@handles(nodes.Boolean)
def boolean(m: Machine, node: nodes.Boolean, scope: Scope) -> Value:
    is_and, left = node.is_and, m.eval(node.left.value, scope)
    answer = truth(m, left)
    if answer is not None:
        return m.eval(node.right, scope) if answer is is_and else left
    deciding = [option for option in options(left) if truth(m, option) is not is_and]
    if is_and:  # whatever it was, it was false
        deciding = [MISSING if isinstance(option, Unknown) else option for option in deciding]
    arms = (lambda: join(*deciding), lambda: m.eval(node.right, scope))
    value = m.either(Choice("test", node.left, scope, first_holds=not is_and), *arms)
    rest = [option for option in options(value) if option is not MISSING]
    if len(rest) == len(options(value)):
        return value
    return False if all(truth(m, option) is False for option in rest) else join(*rest, UNKNOWN)


@handles(nodes.Compare)
def comparison(m: Machine, node: nodes.Compare, scope: Scope) -> Value:
    left = HANDLERS[type(node.first)](m, node.first, scope)
    result: bool | None = True
    for link in node.rest:
        right = HANDLERS[type(link.operand)](m, link.operand, scope)
        answer = compare(m, link.operator, left, right, link.span)
        if answer is False:
            return False
        result, left = result and answer, right
    return known(result)


@handles(nodes.Conditional)
def conditional(m: Machine, node: nodes.Conditional, scope: Scope) -> Value:
    answer = truth(m, m.eval(node.test.value, scope))
    if answer is None:
        arms = (lambda: m.eval(node.then, scope), lambda: m.eval(node.otherwise, scope))
        return m.either(Choice("test", node.test, scope), *arms)
    return m.eval(node.then if answer else node.otherwise, scope)


@handles(nodes.FString)
def fstring(m: Machine, node: nodes.FString, scope: Scope) -> Value:
    pieces = []
    for part in node.parts:
        if isinstance(part, nodes.Text):
            pieces.append(part.text)
            continue
        value = HANDLERS[type(part.value)](m, part.value, scope)
        if type(value) is not str or part.conversion or part.spec:
            value = format_value(m, value, part.conversion, m.eval(part.spec, scope) if part.spec else "", part.span)
        pieces.append(value)
    if node.has_doubled_braces:
        note_eaten_braces(m, "\0".join(part.text for part in node.parts if isinstance(part, nodes.Text)), node.span)
    return concatenate(m, pieces, m.at)


@handles(nodes.Function)
def function(m: Machine, node: nodes.Function, scope: Scope) -> Value:
    if node.annotations or node.returns:
        for annotation in (*node.annotations.values(), node.returns):
            read_annotation(m, annotation, scope)
    defaults = {}
    for name, value in node.defaults.items():
        defaults[name] = HANDLERS[type(value)](m, value, scope)
    return Function(m.heap.now, node, scope, defaults)


def read_annotation(m: Machine, node: nodes.Expression | None, scope: Scope) -> Value:
    """Only its names are looked up. They must be defined, and a library among them cannot be imported any later."""
    if scope.module.outline.has_future_annotations:
        return UNKNOWN
    if type(node) is nodes.Name:
        value = (_read_silently if m.host.defers_annotations else read_name)(m, node, scope)
        if type(value) is Outside and value.marks:
            m.note_use(value.marks, "annotation", node.name)
        return value
    if type(node) is nodes.Attribute:
        owner = read_annotation(m, node.owner, scope)
        if type(owner) in (Outside, Module) and not m.host.defers_annotations:
            return get_attribute(m, owner.derived("", ()) if type(owner) is Outside else owner, node.name, node.span)
    elif type(node) is nodes.Subscript:
        read_annotation(m, node.owner, scope)
        read_annotation(m, node.index, scope)
    elif type(node) is nodes.Display:
        for item in node.items:
            read_annotation(m, item, scope)
    elif type(node) is nodes.Binary:
        for operand in (node.first, *(link.operand for link in node.rest)):
            read_annotation(m, operand, scope)
    return UNKNOWN


def _read_silently(m: Machine, node: nodes.Name, scope: Scope) -> Value:
    with m.silenced():
        return read_name(m, node, scope)


@handles(nodes.Walrus)
def walrus(m: Machine, node: nodes.Walrus, scope: Scope) -> Value:
    value = m.eval(node.value, scope)
    bind_name(m, node.target, value, outside_comprehensions(scope))
    return value


@handles(nodes.Yield)
def yielded(m: Machine, node: nodes.Yield, scope: Scope) -> Value:
    value = node.value and m.eval(node.value, scope)
    if not hasattr(scope, "take_yield"):
        return UNKNOWN
    if node.is_from:
        stream(m, value, node.span, scope.take_yield)
    else:
        scope.take_yield(value, EXACT)
    return UNKNOWN


@handles(nodes.Await)
def await_value(m: Machine, node: nodes.Await, scope: Scope) -> Value:
    return awaited(m.eval(node.value, scope))
