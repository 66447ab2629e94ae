"""The value of each kind of expression."""

from __future__ import annotations

import builtins
from collections.abc import Mapping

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
from dagcheck.syntax import form
from dagcheck.syntax.form import CONST, Block, Code, Node

_BUILTINS = {name: Outside(f"builtins.{name}") for name in vars(builtins)}
_NO_SPAN: Span = ("", 1, 1, 1, 1, "")


@handles(form.CONST)
def constant(m: Machine, node: Node, scope: Scope) -> Value:
    return node[1]


@handles(form.OPAQUE)
@handles(form.STAR)
def opaque(m: Machine, node: Node, scope: Scope) -> Value:
    return UNKNOWN


@handles(form.NAME)
def name(m: Machine, node: Node, scope: Scope) -> Value:
    key = node[1]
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


@handles(form.OUTER)
def outer_name(m: Machine, node: Node, scope: Scope) -> Value:
    return name(m, node, scope.module.scope if node[2] else scope)


def somewhere(m: Machine) -> Span:
    """A span for an operation that has none of its own."""
    return m.trail[1] or (m.trail[2], *_NO_SPAN[1:])


@handles(form.ATTRIBUTE)
def attribute(m: Machine, node: Node, scope: Scope) -> Value:
    _, owner, key, span = node
    owner = HANDLERS[owner[0]](m, owner, scope)
    if type(owner) is Instance and key in owner.data and type(value := owner.data[key]) is not Either:
        return value  # by far the most common case
    return get_attribute(m, owner, key, span)


@handles(form.CALL)
def call(m: Machine, node: Node, scope: Scope) -> Value:
    callee, arguments = prepare_call(m, node, scope)
    result = call_value(m, callee, arguments)
    m.last_callee = callee
    return result


def prepare_call(m: Machine, node: Node, scope: Scope) -> tuple[Value, Call]:
    _, callee_node, argument_nodes, keyword_nodes, span, spans = node
    callee = HANDLERS[callee_node[0]](m, callee_node, scope)
    kwargs: dict[str, Value] = {}
    result = Call(span, [], kwargs, spans)
    if argument_nodes:
        items = result.args = evaluate_items(m, argument_nodes, scope, span)
        if items.is_loose:
            # From the first `*` of unknown length on, no argument's position is known.
            certain = next(index for index, argument in enumerate(argument_nodes) if argument[0] == form.STAR)
            result.args, result.spilled, result.is_open = items[:certain], items.like(items[certain:]), True
    for key, value in keyword_nodes:
        if value[0] == CONST and key:
            kwargs[key] = value[1]
        elif key is None:
            _spread(m, result, m.eval(value, scope))
        elif key in m.host.watched_keywords:
            kwargs[key], result.spans = _watched(m, key, value, scope, result.spans)
        else:
            kwargs[key] = HANDLERS[value[0]](m, value, scope)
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
    m: Machine, key: str, node: Node, scope: Scope, spans: Mapping[str, Span]
) -> tuple[Value, Mapping[str, Span]]:
    value = m.eval(node, scope)
    last = node[2][-1] if node[0] == form.DISPLAY and node[2] else node
    if last[0] != form.CALL:
        return value, spans
    span = Produced(spans[key])
    span.callee = m.last_callee
    return value, {**spans, key: span}


def evaluate_items(m: Machine, nodes: Block, scope: Scope, span: Span | None = None) -> Items:
    items = Items()
    for node in nodes:
        if node[0] == form.STAR:
            items.add(iterate(m, m.eval(node[1], scope), span or somewhere(m)))
        else:
            items.append(HANDLERS[node[0]](m, node, scope))
    return items


@handles(form.DISPLAY)
def display(m: Machine, node: Node, scope: Scope) -> Value:
    items = evaluate_items(m, node[2], scope)
    return new_set(m, items) if node[1] == "set" else sequence(m, items, node[1] == "tuple", somewhere(m))


@handles(form.DICT)
def dictionary(m: Machine, node: Node, scope: Scope) -> Value:
    result = Dict(m.heap.now, Entries())
    data, spans = result.data, node[2]
    for key, value in node[1]:
        if key is None:
            update(m, result, m.eval(value, scope), somewhere(m))
        elif key[0] != CONST:
            put(m, result, m.eval(key, scope), m.eval(value, scope))
        elif key[1] in m.host.watched_keywords:
            data[key[1]], spans = _watched(m, key[1], value, scope, spans)
        else:
            data[key[1]] = HANDLERS[value[0]](m, value, scope)
    data.spans = {**data.spans, **spans} if data.spans else spans
    return result


@handles(form.SUBSCRIPT)
def subscript(m: Machine, node: Node, scope: Scope) -> Value:
    _, owner, index, span = node
    owner = HANDLERS[owner[0]](m, owner, scope)
    return get_item(m, owner, index[1] if index[0] == CONST else m.eval(index, scope), span)


@handles(form.SLICE)
def sliced(m: Machine, node: Node, scope: Scope) -> Value:
    return slice(*(m.eval(bound, scope) for bound in node[1:]))


@handles(form.BINARY)
def arithmetic(m: Machine, node: Node, scope: Scope) -> Value:
    value = m.eval(node[1], scope)
    for operator, operand, span in node[2]:
        value = binary(m, operator, value, m.eval(operand, scope), span)
    return value


@handles(form.UNARY)
def unary(m: Machine, node: Node, scope: Scope) -> Value:
    value = m.eval(node[2], scope)
    if node[1] == "Not":
        answer = truth(m, value)
        return known(None if answer is None else not answer)
    if node[1] == "Minus" and is_exact(value) and hasattr(value, "__neg__"):
        return -value
    return Unknown(marks_of(value))


@handles(form.BOOLEAN)
def boolean(m: Machine, node: Node, scope: Scope) -> Value:
    _, is_and, left_node, right_node = node
    left = m.eval(left_node, scope)
    answer = truth(m, left)
    if answer is not None:
        return m.eval(right_node, scope) if answer is is_and else left
    deciding = [option for option in options(left) if truth(m, option) is not is_and]
    if is_and:  # whatever it was, it was false
        deciding = [MISSING if isinstance(option, Unknown) else option for option in deciding]
    value = m.either(lambda: join(*deciding), lambda: m.eval(right_node, scope))
    rest = [option for option in options(value) if option is not MISSING]
    if len(rest) == len(options(value)):
        return value
    return False if all(truth(m, option) is False for option in rest) else join(*rest, UNKNOWN)


@handles(form.COMPARE)
def comparison(m: Machine, node: Node, scope: Scope) -> Value:
    left = m.eval(node[1], scope)
    result: bool | None = True
    for operator, operand in node[2]:
        right = m.eval(operand, scope)
        answer = compare(m, operator, left, right, somewhere(m))
        if answer is False:
            return False
        result, left = result and answer, right
    return known(result)


@handles(form.CONDITIONAL)
def conditional(m: Machine, node: Node, scope: Scope) -> Value:
    answer = truth(m, m.eval(node[1], scope))
    if answer is None:
        return m.either(lambda: m.eval(node[2], scope), lambda: m.eval(node[3], scope))
    return m.eval(node[2] if answer else node[3], scope)


@handles(form.FSTRING)
def fstring(m: Machine, node: Node, scope: Scope) -> Value:
    pieces, span = [], somewhere(m)
    for part in node[1]:
        if type(part) is not str:
            value, conversion, spec = part
            part = HANDLERS[value[0]](m, value, scope)
            if type(part) is not str or conversion or spec:
                part = format_value(m, part, conversion, m.eval(spec, scope) if spec else "", span)
        pieces.append(part)
    return concatenate(m, pieces, span)


@handles(form.FUNCTION)
def function(m: Machine, node: Node, scope: Scope) -> Value:
    code = Code._make(node)
    for annotation in code.annotations:
        note_annotation(m, annotation, scope)
    return Function(m.heap.now, code, scope, {key: m.eval(value, scope) for key, value in code.defaults})


def note_annotation(m: Machine, node: Node, scope: Scope) -> None:
    """Annotations are not evaluated, but a library that one names cannot be imported any later."""
    if node[0] == form.NAME:
        value = scope.module.scope.data.get(node[1])
        if type(value) is Outside and value.marks and "annotations" not in scope.module.scope.data:
            m.note_use(value.marks, "annotation", node[1])
    elif node[0] == form.ATTRIBUTE:
        note_annotation(m, node[1], scope)
    elif node[0] in (form.SUBSCRIPT, form.DISPLAY, form.BINARY):
        operands = [link[1] for link in node[2]] if node[0] == form.BINARY else []
        for child in node[2] if node[0] == form.DISPLAY else [node[1], *(operands or [node[2]])]:
            note_annotation(m, child, scope)


@handles(form.WALRUS)
def walrus(m: Machine, node: Node, scope: Scope) -> Value:
    value = m.eval(node[2], scope)
    while type(scope) is Comprehension and scope.parent:
        scope = scope.parent
    m.heap.own(scope)[node[1][1]] = value
    return value


@handles(form.YIELD)
def yielded(m: Machine, node: Node, scope: Scope) -> Value:
    value, guard = m.eval(node[1], scope), m.guard
    if not hasattr(scope, "take_yield"):
        return UNKNOWN
    items = iterate(m, value, somewhere(m)) if node[2] else Items([value])
    m.guard = m.fresh_guard() if items.is_loose else guard
    for item in items:
        scope.take_yield(item)
    m.guard = guard
    return UNKNOWN


@handles(form.AWAIT)
def await_value(m: Machine, node: Node, scope: Scope) -> Value:
    return awaited(m.eval(node[1], scope))
