"""The value of each kind of expression."""

from __future__ import annotations

import builtins
from collections.abc import Mapping, Sequence

from dagcheck.evaluate.arguments import Call, Produced
from dagcheck.evaluate.attributes import get_attribute
from dagcheck.evaluate.calls import awaited, call_value
from dagcheck.evaluate.comparison import compare, known, truth
from dagcheck.evaluate.containers import get_item, is_exact, iterate, new_set, put, update
from dagcheck.evaluate.contents import marks_of
from dagcheck.evaluate.formatting import concatenate, format_value
from dagcheck.evaluate.machine import HANDLERS, Machine, handles
from dagcheck.evaluate.operators import binary, sequence
from dagcheck.evaluate.uncertainty import join, options
from dagcheck.evaluate.values import (
    MISSING,
    REST,
    UNKNOWN,
    Comprehension,
    Dict,
    Either,
    Entries,
    Function,
    Instance,
    Items,
    Outside,
    Scope,
    Unknown,
    Value,
)
from dagcheck.model import Span
from dagcheck.syntax import nodes
from dagcheck.syntax.nodes import Expression

_BUILTINS = {name: Outside(f"builtins.{name}") for name in vars(builtins)}


@handles(nodes.Constant)
def constant(m: Machine, node: nodes.Constant, scope: Scope) -> Value:
    return node.value


handles(nodes.Star)(lambda m, node, scope: UNKNOWN)


@handles(nodes.Opaque)
def opaque(m: Machine, node: nodes.Opaque, scope: Scope) -> Value:
    for target in node.binds:
        m.heap.own(scope)[target.name] = UNKNOWN
    return UNKNOWN


@handles(nodes.Name)
def name(m: Machine, node: nodes.Name, scope: Scope) -> Value:
    key = node.name
    where: Scope | None = scope
    while where is not None:
        if key in where.data:
            return where.data[key]
        where = where.parent
    if key in _BUILTINS:
        return _BUILTINS[key]
    names = scope.module.scope.data
    if "*" in names:  # the last `from library import *`
        return Outside(f"{names['*']}.{key}")
    return UNKNOWN if REST in names else m.fail("NameError", somewhere(m))


@handles(nodes.Outer)
def outer_name(m: Machine, node: nodes.Outer, scope: Scope) -> Value:
    return name(
        m, nodes.Name(node.layout, node.start, node.end, node.name), scope.module.scope if node.is_global else scope
    )


def somewhere(m: Machine) -> Span:
    """A span for an operation that has none of its own."""
    return m.trail[1] or Span(m.trail[2], 1, 1, 1, 1)


@handles(nodes.Attribute)
def attribute(m: Machine, node: nodes.Attribute, scope: Scope) -> Value:
    owner, key = HANDLERS[type(node.owner)](m, node.owner, scope), node.name
    if type(owner) is Instance and key in owner.data and type(value := owner.data[key]) is not Either:
        return value  # by far the most common case
    return get_attribute(m, owner, key, node.span)


@handles(nodes.Call)
def call(m: Machine, node: nodes.Call, scope: Scope) -> Value:
    callee, arguments = prepare_call(m, node, scope)
    result = call_value(m, callee, arguments)
    m.last_callee = callee
    return result


def prepare_call(m: Machine, node: nodes.Call, scope: Scope) -> tuple[Value, Call]:
    callee = HANDLERS[type(node.callee)](m, node.callee, scope)
    kwargs: dict[str, Value] = {}
    result = Call(node.span, [], kwargs, node.spans)
    if node.arguments:
        items = result.args = evaluate_items(m, node.arguments, scope, node.span)
        if items.is_loose:
            # From the first `*` of unknown length on, no argument's position is known.
            certain = next(index for index, argument in enumerate(node.arguments) if type(argument) is nodes.Star)
            result.args, result.spilled, result.is_open = items[:certain], items.like(items[certain:]), True
    for keyword in node.keywords:
        key, value = keyword.name, keyword.value
        if type(value) is nodes.Constant and key:
            kwargs[key] = value.value
        elif key is None:
            _spread(m, result, m.eval(value, scope))
        elif key in m.host.watched_keywords:
            kwargs[key], result.spans = _watched(m, key, value, scope, result.spans)
        else:
            kwargs[key] = HANDLERS[type(value)](m, value, scope)
    m.caller = scope
    return callee, result


def _spread(m: Machine, call: Call, mapping: Value) -> None:
    if type(mapping) is not Dict:
        mapping, source = m.new_dict({}), mapping
        update(m, mapping, source, call.span)
    for key, value in mapping.data.items():
        if type(key) is str:
            call.kwargs[key] = value
        else:
            call.is_open = True
    call.spans = {**mapping.data.spans, **call.spans}


def _watched(
    m: Machine, key: str, node: Expression, scope: Scope, spans: Mapping[str, Span]
) -> tuple[Value, Mapping[str, Span]]:
    value = m.eval(node, scope)
    last = node.items[-1] if type(node) is nodes.Display and node.items else node
    if type(last) is not nodes.Call:
        return value, spans
    span = Produced(*spans[key])
    span.callee = m.last_callee
    return value, {**spans, key: span}


def evaluate_items(m: Machine, given: Sequence[Expression], scope: Scope, span: Span | None = None) -> Items:
    items = Items()
    for node in given:
        if type(node) is nodes.Star:
            items.add(iterate(m, m.eval(node.value, scope), span or somewhere(m)))
        else:
            items.append(HANDLERS[type(node)](m, node, scope))
    return items


@handles(nodes.Display)
def display(m: Machine, node: nodes.Display, scope: Scope) -> Value:
    items = evaluate_items(m, node.items, scope)
    return new_set(m, items) if node.kind == "set" else sequence(m, items, node.kind == "tuple", somewhere(m))


@handles(nodes.Dict)
def dictionary(m: Machine, node: nodes.Dict, scope: Scope) -> Value:
    result = Dict(m.heap.now, Entries())
    data = result.data
    spans: Mapping[str, Span] = node.spans
    for entry in node.entries:
        key, value = entry.key, entry.value
        if key is None:
            update(m, result, m.eval(value, scope), somewhere(m))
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
    owner, index = HANDLERS[type(node.owner)](m, node.owner, scope), node.index
    return get_item(m, owner, index.value if type(index) is nodes.Constant else m.eval(index, scope), node.span)


@handles(nodes.Slice)
def sliced(m: Machine, node: nodes.Slice, scope: Scope) -> Value:
    return slice(*(bound and m.eval(bound, scope) for bound in (node.lower, node.upper, node.step)))


@handles(nodes.Binary)
def arithmetic(m: Machine, node: nodes.Binary, scope: Scope) -> Value:
    value = m.eval(node.first, scope)
    for link in node.rest:
        value = binary(m, link.operator, value, m.eval(link.operand, scope), link.span)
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
    value = m.either(lambda: join(*deciding), lambda: m.eval(node.right, scope))
    rest = [option for option in options(value) if option is not MISSING]
    if len(rest) == len(options(value)):
        return value
    return False if all(truth(m, option) is False for option in rest) else join(*rest, UNKNOWN)


@handles(nodes.Compare)
def comparison(m: Machine, node: nodes.Compare, scope: Scope) -> Value:
    left = m.eval(node.first, scope)
    result: bool | None = True
    for link in node.rest:
        right = m.eval(link.operand, scope)
        answer = compare(m, link.operator, left, right, somewhere(m))
        if answer is False:
            return False
        result, left = result and answer, right
    return known(result)


@handles(nodes.Conditional)
def conditional(m: Machine, node: nodes.Conditional, scope: Scope) -> Value:
    answer = truth(m, m.eval(node.test.value, scope))
    if answer is None:
        return m.either(lambda: m.eval(node.then, scope), lambda: m.eval(node.otherwise, scope))
    return m.eval(node.then if answer else node.otherwise, scope)


@handles(nodes.FString)
def fstring(m: Machine, node: nodes.FString, scope: Scope) -> Value:
    pieces, span = [], somewhere(m)
    for part in node.parts:
        if isinstance(part, nodes.Text):
            pieces.append(part.text)
            continue
        value = HANDLERS[type(part.value)](m, part.value, scope)
        if type(value) is not str or part.conversion or part.spec:
            value = format_value(m, value, part.conversion, m.eval(part.spec, scope) if part.spec else "", span)
        pieces.append(value)
    return concatenate(m, pieces, span)


@handles(nodes.Function)
def function(m: Machine, node: nodes.Function, scope: Scope) -> Value:
    for annotation in (*node.annotations.values(), node.returns):
        note_annotation(m, annotation, scope)
    return Function(m.heap.now, node, scope, {key: m.eval(value, scope) for key, value in node.defaults.items()})


def note_annotation(m: Machine, node: nodes.Node | None, scope: Scope) -> None:
    """Annotations are not evaluated, but a library that one names cannot be imported any later."""
    if type(node) is nodes.Name:
        value = scope.module.scope.data.get(node.name)
        if type(value) is Outside and value.marks and "annotations" not in scope.module.scope.data:
            m.note_use(value.marks, "annotation", node.name)
    elif isinstance(node, (nodes.Attribute, nodes.Subscript, nodes.Display, nodes.Binary, nodes.Operation)):
        for _, child in nodes.children(node):
            note_annotation(m, child, scope)


@handles(nodes.Walrus)
def walrus(m: Machine, node: nodes.Walrus, scope: Scope) -> Value:
    value = m.eval(node.value, scope)
    while type(scope) is Comprehension and scope.parent:
        scope = scope.parent
    m.heap.own(scope)[node.target.name] = value
    return value


@handles(nodes.Yield)
def yielded(m: Machine, node: nodes.Yield, scope: Scope) -> Value:
    value, guard = node.value and m.eval(node.value, scope), m.guard
    if not hasattr(scope, "take_yield"):
        return UNKNOWN
    items = iterate(m, value, somewhere(m)) if node.is_from else Items([value])
    m.guard = m.fresh_guard() if items.is_loose else guard
    for item in items:
        scope.take_yield(item)
    m.guard = guard
    return UNKNOWN


@handles(nodes.Await)
def await_value(m: Machine, node: nodes.Await, scope: Scope) -> Value:
    return awaited(m.eval(node.value, scope))
