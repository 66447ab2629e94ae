"""What may happen to a value, once code that cannot be followed has it."""

from __future__ import annotations

from functools import cache

from dagcheck.evaluate.contents import LARGE
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.mappings import open_up
from dagcheck.evaluate.uncertainty import join
from dagcheck.evaluate.values import (
    REST,
    UNKNOWN,
    Bound,
    Dict,
    Function,
    Instance,
    Iterator,
    List,
    Module,
    Outside,
    Scope,
    Value,
    loose,
)
from dagcheck.records import NamedTuple
from dagcheck.syntax import nodes

_FILLERS = frozenset(("append", "extend", "insert", "update", "setdefault", "__setitem__"))


def hand_over(m: Machine, value: Value, depth: int = 2) -> None:
    """What a small container holds is handed over with it, as a thread's `args` are."""
    kind = type(value)
    if kind is Dict or kind is List or kind is tuple:
        if kind is not tuple:
            m.heap.expose(value)
        items = value if kind is tuple else value.data.values() if kind is Dict else value.data
        for item in tuple(items) if depth and len(items) <= LARGE else ():
            hand_over(m, item, depth - 1)
    elif kind is Instance:
        m.heap.expose(value)
        hand_over(m, value.core, 0)
    elif kind is Function:
        _allow_for_call(m, value)
    elif kind is Bound and type(value.function) is Function and type(value.receiver) is Instance:
        _allow_for_methods(m, value.receiver, [value.function])
    elif kind is Bound and type(value.function) is Outside and value.function.name in _FILLERS:  # `lines.append`
        _fill(m, value.receiver)
    elif kind is Iterator:
        m.heap.own(value)["taken"] = UNKNOWN
    elif kind is Scope or (kind is Module and value.is_main):
        m.heap.own(value if kind is Scope else value.scope)[REST] = UNKNOWN


def _allow_for_call(m: Machine, callback: Function) -> None:
    """It may leave its results in the function around it, or in a container of its module."""
    home, module = callback.closure, callback.closure.module.scope
    is_nested = home.function is not None and not home.is_over
    if not is_nested and module.born.owner is not m.heap.now.owner:
        return
    rebound, filled, _ = _effects(callback.code)
    for name in rebound & home.data.keys() if is_nested else ():
        m.heap.own(home)[name] = UNKNOWN
    for name in filled:
        if is_nested and name in home.data:
            _fill(m, home.data[name])
        elif isinstance(container := module.data.get(name), (Dict, List)):  # mostly a task, which runs later
            m.heap.expose(container)


def allow_for_hooks(m: Machine, instance: Instance) -> None:
    """A library's base class may call any method of the project's subclass, as a thread does `run`."""
    members = (entry for cls in instance.cls.own_mro for entry in cls.data.items())
    _allow_for_methods(m, instance, [each for name, each in members if type(each) is Function and name != "__init__"])


def _allow_for_methods(m: Machine, instance: Instance, methods: list[Function]) -> None:
    """They may have filled in what is still None or empty. Other values are kept, as they mostly stay what they are."""
    for method in methods:
        inner = map(instance.cls.find, sorted(method.code.called_attributes))
        methods += [each for each in inner if type(each) is Function and each not in methods]
        for name in _effects(method.code).attributes:
            value = instance.data.get(name, instance.cls.find(name))
            if value is None:
                m.heap.own(instance)[name] = join(None, UNKNOWN)
            elif type(value) in (Dict, List) and not value.data:
                m.heap.expose(value)


class _Effects(NamedTuple):
    """What a function does to the names around it, and to its `self`."""

    rebound: frozenset[str]
    filled: frozenset[str]
    attributes: tuple[str, ...]  # set or filled


@cache
def _effects(code: nodes.Function) -> _Effects:
    inside = [node for statement in code.body for node in nodes.walk(statement)]
    owners = (owner for node in inside for owner in _filled_by(node))
    changed = (each for node in inside for each in (*_targets_of(node), *_filled_by(node)))
    attributes = (each for each in changed if type(each) is nodes.Attribute)
    receiver = code.signature.positional[:1]
    return _Effects(
        frozenset(node.name for node in inside if type(node) is nodes.Outer and not node.is_global),
        frozenset(owner.name for owner in owners if type(owner) is nodes.Name) - code.local_names,
        tuple(each.name for each in attributes if type(each.owner) is nodes.Name and each.owner.name in receiver),
    )


def _filled_by(node: nodes.Node) -> list[nodes.Expression]:
    if type(node) is nodes.Attribute and node.name in _FILLERS:
        return [node.owner]
    return [target.owner for target in _targets_of(node) if type(target) is nodes.Subscript]


def _targets_of(node: nodes.Node) -> tuple[nodes.Target, ...]:
    return node.targets if type(node) is nodes.Assign else (node.target,) if type(node) is nodes.Augment else ()


def _fill(m: Machine, container: Value) -> None:
    if type(container) is Dict:
        open_up(m, container, UNKNOWN)
    elif type(container) is List:
        m.heap.replace(container, loose(*container.data, UNKNOWN))
