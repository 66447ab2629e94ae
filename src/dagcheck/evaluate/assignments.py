"""Statements that bind, change or discard a value."""

from __future__ import annotations

from dagcheck.evaluate.attributes import set_attribute
from dagcheck.evaluate.calls import OBSERVERS, apply, call_value, special
from dagcheck.evaluate.containers import no_key, scramble, set_item, update
from dagcheck.evaluate.expressions import prepare_call, read_annotation
from dagcheck.evaluate.iterating import iterate, unpack
from dagcheck.evaluate.machine import HANDLERS, MAX_ITEMS, Machine, handles
from dagcheck.evaluate.mappings import look_up, remove_key
from dagcheck.evaluate.names import bind_name
from dagcheck.evaluate.operators import SET_OPERATORS, binary, in_place_method
from dagcheck.evaluate.uncertainty import join, options
from dagcheck.evaluate.values import (
    MISSING,
    UNKNOWN,
    ClassBody,
    Dict,
    Instance,
    List,
    Outside,
    Scope,
    Set,
    Unknown,
    Value,
    core,
    loose,
)
from dagcheck.snapshot.sites import Span
from dagcheck.syntax import nodes


def assign(m: Machine, target: nodes.Target, value: Value, scope: Scope, statement: nodes.Node) -> None:
    if isinstance(target, nodes.Name):
        bind_name(m, target, value, scope)
    elif isinstance(target, nodes.Attribute):
        owner = HANDLERS[type(target.owner)](m, target.owner, scope)
        m.at = statement.span
        set_attribute(m, owner, target.name, value, m.at)
    elif isinstance(target, nodes.Subscript):
        set_item(m, m.eval(target.owner, scope), m.eval(target.index, scope), value, statement.span)
    elif isinstance(target, nodes.Outer):
        bind_name(m, target, value, scope)
    else:
        for inner, item in zip(target.targets, _unpacked(m, target, value, statement.span), strict=True):
            assign(m, inner, item, scope, statement)


def _unpacked(m: Machine, target: nodes.Unpack, value: Value, span: Span) -> list[Value]:
    star, count = target.star, len(target.targets)
    if star is None:
        if len(options(value)) == 1:
            return unpack(m, value, count, span)
        rows = options(m.each(value, lambda option: tuple(unpack(m, option, count, span))))
        return [join(*(row[index] if type(row) is tuple else row for row in rows)) for index in range(count)]
    items = iterate(m, value, span)
    end = len(items) - (count - star - 1)
    if items.is_loose or items.shuffle or end < star:
        return [m.new_list(loose(*items)) if index == star else join(*items, UNKNOWN) for index in range(count)]
    return [*items[:star], m.new_list(items[star:end]), *items[end:]]


@handles(nodes.Assign)
def assignment(m: Machine, node: nodes.Assign, scope: Scope) -> None:
    value = HANDLERS[type(node.value)](m, node.value, scope)
    for target in node.targets:
        if type(target) is nodes.Name and scope.function and scope.born is m.heap.now:
            scope.data[target.name] = value  # by far the most common case
        else:
            assign(m, target, value, scope, node)


@handles(nodes.Augment)
def augmented(m: Machine, node: nodes.Augment, scope: Scope) -> None:
    current, value = HANDLERS[type(node.target)](m, node.target, scope), m.eval(node.value, scope)
    operator, span = node.operator, node.span
    m.at = span
    if method := in_place_method(current, operator):
        result = apply(m, method, span, value)
    elif all(type(core(option)) is List for option in options(current)) and operator == "Add":
        m.each(current, lambda option: extend(m, core(option), value, span))
        return
    elif isinstance(current, Dict) and operator == "BitOr" and type(current) is not Set:
        update(m, current, value, span)
        return
    else:
        result = binary(m, operator, current, value, span)
    # Sets and lists change in place, which every other name for them sees.
    is_in_place = (
        operator in SET_OPERATORS if type(current) is Set else type(current) is List and operator == "Multiply"
    )
    if is_in_place and type(result) is type(current):
        m.heap.replace(current, result.data)
    else:
        if is_in_place:
            scramble(m, current)
        assign(m, node.target, result, scope, node)


def extend(m: Machine, target: List, value: Value, span: Span) -> None:
    more = iterate(m, value, span)
    m.heap.own(target).add(more if len(target.data) + len(more) <= MAX_ITEMS else loose(m.too_large(span)))


@handles(nodes.Annotate)
def annotated(m: Machine, node: nodes.Annotate, scope: Scope) -> None:
    if scope.function is None:
        read_annotation(m, node.annotation, scope)
    if type(scope) is ClassBody and node.name:
        scope.annotated[node.name] = node.annotation


@handles(nodes.Delete)
def delete(m: Machine, node: nodes.Delete, scope: Scope) -> None:
    _delete(m, node.target, scope)


def _delete(m: Machine, target: nodes.Target, scope: Scope) -> None:
    if isinstance(target, nodes.Unpack):
        for inner in target.targets:
            _delete(m, inner, scope)
    elif isinstance(target, nodes.Name):
        m.heap.own(scope).pop(target.name, None)
    elif isinstance(target, nodes.Outer):
        bind_name(m, target, UNKNOWN, scope)
    elif isinstance(target, nodes.Subscript):
        owner, key = m.eval(target.owner, scope), m.eval(target.index, scope)
        m.each(owner, lambda option: _delete_item(m, option, key, target.span))
    elif type(owner := m.eval(target.owner, scope)) is Instance:
        m.heap.own(owner).pop(target.name, None)


def _delete_item(m: Machine, owner: Value, key: Value, span: Span) -> None:
    if method := special(owner, "__delitem__"):
        apply(m, method, span, key)
    elif isinstance(owner := core(owner), Dict):
        if (found := look_up(owner, key)) is MISSING:
            no_key(m, owner, key, span)
        m.risks += MISSING in options(found)
        remove_key(m, owner, key)
    elif type(owner) is List:
        items = m.heap.own(owner)
        if type(key) is int and -len(items) <= key < len(items) and not (items.is_loose or items.shuffle):
            del items[key]
        else:
            m.risks += 1
            items.is_loose = True


@handles(nodes.Discard)
def discarded(m: Machine, node: nodes.Discard, scope: Scope) -> None:
    if type(node.value) is not nodes.Call:
        m.eval(node.value, scope)
        return
    callee, call = prepare_call(m, node.value, scope)
    call_value(m, callee, call)
    # An unknown function whose result is not wanted is called for its effect, perhaps on what it was given.
    if type(callee) is Outside and (callee.origin.startswith(OBSERVERS) or callee.origin in m.host.functions):
        return
    if isinstance(callee, Unknown):
        for argument in (*call.args, *call.kwargs.values()):
            scramble(m, argument)
