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
from dagcheck.syntax import nodes
from dagcheck.syntax.nodes import Target

# Calls to these are known to leave their arguments as they are.
_OBSERVERS = ("logging.", "builtins.", "pprint.", "json.", "yaml.", "warnings.", "structlog.", "airflow.", "loguru.")


def assign(m: Machine, target: Target, value: Value, scope: Scope, span: Span) -> None:
    if type(target) is nodes.Name:
        if scope.parent is None:
            m.host.rebinding(scope.data.get(target.name))
        (scope.data if scope.born is m.heap.now else m.heap.own(scope))[target.name] = value
    elif type(target) is nodes.Attribute:
        set_attribute(m, m.eval(target.owner, scope), target.name, value, span)
    elif type(target) is nodes.Subscript:
        set_item(m, m.eval(target.owner, scope), m.eval(target.index, scope), value, span)
    elif type(target) is nodes.Unpack:
        for inner, item in zip(target.targets, _unpacked(m, target, value, span), strict=True):
            assign(m, inner, item, scope, span)
    elif type(target) is nodes.Outer:
        home = scope.parent or scope
        while home.parent and (target.is_global or target.name not in home.data):
            home = home.parent
        m.heap.own(home)[target.name] = value


def _unpacked(m: Machine, pattern: nodes.Unpack, value: Value, span: Span) -> list[Value]:
    targets, star = pattern.targets, pattern.star
    if star is None:
        return unpack(m, value, len(targets), span)
    items = iterate(m, value, span)
    end = len(items) - (len(targets) - star - 1)
    if items.is_loose or items.shuffle or end < star:
        return [m.new_list(loose(*items)) if index == star else join(*items, UNKNOWN) for index in range(len(targets))]
    return [*items[:star], m.new_list(items[star:end]), *items[end:]]


@handles(nodes.Assign)
def assignment(m: Machine, node: nodes.Assign, scope: Scope) -> None:
    value = HANDLERS[type(node.value)](m, node.value, scope)
    for target in node.targets:
        if type(target) is nodes.Name and scope.function and scope.born is m.heap.now:
            scope.data[target.name] = value  # by far the most common case
        else:
            assign(m, target, value, scope, node.span)


@handles(nodes.Augment)
def augmented(m: Machine, node: nodes.Augment, scope: Scope) -> None:
    target, operator, span = node.target, node.operator, node.span
    current, value = m.eval(target, scope), m.eval(node.value, scope)
    if type(current) is List and operator == "Add":
        extend(m, current, value, span)
    elif isinstance(current, Dict) and operator == "BitOr":
        update(m, current, value, span)
    else:
        assign(m, target, binary(m, operator, current, value, span), scope, span)


def extend(m: Machine, target: List, value: Value, span: Span) -> None:
    more = iterate(m, value, span)
    m.heap.own(target).add(more if len(target.data) + len(more) <= MAX_ITEMS else loose(m.too_large(span)))


@handles(nodes.Annotate)
def annotated(m: Machine, node: nodes.Annotate, scope: Scope) -> None:
    if scope.function is None:
        note_annotation(m, node.annotation, scope)
    if type(scope) is ClassBody and node.name and not any(map(_marks_no_field, nodes.walk(node.annotation))):
        scope.annotated.append(node.name)


def _marks_no_field(part: nodes.Node) -> bool:
    word = part.name if isinstance(part, (nodes.Name, nodes.Attribute)) else nodes.text_of(part) or ""
    return "ClassVar" in word or "KW_ONLY" in word


@handles(nodes.Delete)
def delete(m: Machine, node: nodes.Delete, scope: Scope) -> None:
    _delete(m, node.target, scope)


def _delete(m: Machine, target: Target, scope: Scope) -> None:
    if type(target) is nodes.Unpack:
        for inner in target.targets:
            _delete(m, inner, scope)
    elif type(target) is nodes.Name:
        m.heap.own(scope).pop(target.name, None)
    elif type(target) is nodes.Subscript:
        owner, key = core(m.eval(target.owner, scope)), m.eval(target.index, scope)
        if isinstance(owner, Dict):
            remove_key(m, owner, key)
        elif type(owner) is List:
            m.heap.replace(owner, loose(*owner.data))
    elif type(target) is nodes.Attribute and type(owner := m.eval(target.owner, scope)) is Instance:
        m.heap.own(owner).pop(target.name, None)
    elif type(target) is nodes.Outer:
        assign(m, target, UNKNOWN, scope, somewhere(m))


@handles(nodes.Discard)
def discarded(m: Machine, node: nodes.Discard, scope: Scope) -> None:
    if type(node.value) is not nodes.Call:
        m.eval(node.value, scope)
        return
    callee, call = prepare_call(m, node.value, scope)
    call_value(m, callee, call)
    # An unknown function whose result is not wanted is called for its effect, perhaps on what it was given.
    if type(callee) is Outside and (callee.origin.startswith(_OBSERVERS) or callee.origin in m.host.functions):
        return
    if isinstance(callee, Unknown):
        for argument in (*call.args, *call.kwargs.values()):
            scramble(m, argument)
