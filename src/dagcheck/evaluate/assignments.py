"""Statements that bind, change or discard a value."""

from __future__ import annotations

from dagcheck.evaluate.attributes import set_attribute
from dagcheck.evaluate.calls import call_value
from dagcheck.evaluate.containers import iterate, remove_key, scramble, set_item, unpack, update
from dagcheck.evaluate.expressions import note_annotation, prepare_call, somewhere
from dagcheck.evaluate.machine import HANDLERS, MAX_ITEMS, Machine, handles
from dagcheck.evaluate.operators import binary
from dagcheck.evaluate.uncertainty import join
from dagcheck.evaluate.values import (
    UNKNOWN,
    ClassBody,
    Dict,
    Instance,
    List,
    Outside,
    Scope,
    Unknown,
    Value,
    core,
    loose,
)
from dagcheck.model import Span
from dagcheck.syntax import form
from dagcheck.syntax.form import Block, Node

# Calls to these are known to leave their arguments as they are.
_OBSERVERS = ("logging.", "builtins.", "pprint.", "json.", "yaml.", "warnings.", "structlog.", "airflow.", "loguru.")


def assign(m: Machine, target: Node, value: Value, scope: Scope, span: Span) -> None:
    tag = target[0]
    if tag == form.NAME:
        if scope.parent is None:
            m.host.rebinding(scope.data.get(target[1]))
        (scope.data if scope.born is m.heap.now else m.heap.own(scope))[target[1]] = value
    elif tag == form.ATTRIBUTE:
        set_attribute(m, m.eval(target[1], scope), target[2], value, span)
    elif tag == form.SUBSCRIPT:
        set_item(m, m.eval(target[1], scope), m.eval(target[2], scope), value, span)
    elif tag == form.DISPLAY:
        for inner, item in zip(target[2], _unpacked(m, target[2], value, span), strict=True):
            assign(m, inner[1] if inner[0] == form.STAR else inner, item, scope, span)
    elif tag == form.OUTER:
        home = scope.parent or scope
        while home.parent and (target[2] or target[1] not in home.data):
            home = home.parent
        m.heap.own(home)[target[1]] = value


def _unpacked(m: Machine, targets: Block, value: Value, span: Span) -> list[Value]:
    star = next((index for index, target in enumerate(targets) if target[0] == form.STAR), None)
    if star is None:
        return unpack(m, value, len(targets), span)
    items = iterate(m, value, span)
    end = len(items) - (len(targets) - star - 1)
    if items.is_loose or items.shuffle or end < star:
        return [m.new_list(loose(*items)) if index == star else join(*items, UNKNOWN) for index in range(len(targets))]
    return [*items[:star], m.new_list(items[star:end]), *items[end:]]


@handles(form.ASSIGN)
def assignment(m: Machine, node: Node, scope: Scope) -> None:
    _, targets, value_node, span = node
    value = HANDLERS[value_node[0]](m, value_node, scope)
    for target in targets:
        if target[0] == form.NAME and scope.function and scope.born is m.heap.now:
            scope.data[target[1]] = value  # by far the most common case
        else:
            assign(m, target, value, scope, span)


@handles(form.AUGMENT)
def augmented(m: Machine, node: Node, scope: Scope) -> None:
    _, target, operator, value_node, span = node
    current, value = m.eval(target, scope), m.eval(value_node, scope)
    if type(current) is List and operator == "Add":
        extend(m, current, value, span)
    elif isinstance(current, Dict) and operator == "BitOr":
        update(m, current, value, span)
    else:
        assign(m, target, binary(m, operator, current, value, span), scope, span)


def extend(m: Machine, target: List, value: Value, span: Span) -> None:
    more = iterate(m, value, span)
    m.heap.own(target).add(more if len(target.data) + len(more) <= MAX_ITEMS else loose(m.too_large(span)))


@handles(form.ANNOTATE)
def annotated(m: Machine, node: Node, scope: Scope) -> None:
    if scope.function is None:
        note_annotation(m, node[2], scope)
    if type(scope) is ClassBody and node[1] and not any(word in str(node[2]) for word in ("ClassVar", "KW_ONLY")):
        scope.annotated.append(node[1])


@handles(form.DELETE)
def delete(m: Machine, node: Node, scope: Scope) -> None:
    target = node[1]
    if target[0] == form.DISPLAY:
        for inner in target[2]:
            delete(m, (form.DELETE, inner), scope)
    elif target[0] == form.NAME:
        m.heap.own(scope).pop(target[1], None)
    elif target[0] == form.SUBSCRIPT:
        owner, key = core(m.eval(target[1], scope)), m.eval(target[2], scope)
        if isinstance(owner, Dict):
            remove_key(m, owner, key)
        elif type(owner) is List:
            m.heap.replace(owner, loose(*owner.data))
    elif target[0] == form.ATTRIBUTE and type(owner := m.eval(target[1], scope)) is Instance:
        m.heap.own(owner).pop(target[2], None)
    elif target[0] == form.OUTER:
        assign(m, target, UNKNOWN, scope, somewhere(m))


@handles(form.DISCARD)
def discarded(m: Machine, node: Node, scope: Scope) -> None:
    if node[1][0] != form.CALL:
        m.eval(node[1], scope)
        return
    callee, call = prepare_call(m, node[1], scope)
    call_value(m, callee, call)
    # An unknown function whose result is not wanted is called for its effect, perhaps on what it was given.
    if type(callee) is Outside and (callee.origin.startswith(_OBSERVERS) or callee.origin in m.host.functions):
        return
    if isinstance(callee, Unknown):
        for argument in (*call.args, *call.kwargs.values()):
            scramble(m, argument)
