"""What a callback may change, once code that cannot be followed has it."""

from __future__ import annotations

from collections.abc import Iterator

from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.mappings import open_up
from dagcheck.evaluate.values import UNKNOWN, Bound, Dict, Function, List, Outside, Scope, Value, loose
from dagcheck.syntax import nodes

_FILLERS = frozenset(("append", "extend", "insert", "update", "setdefault", "__setitem__"))


def allow_for(m: Machine, callback: Bound | Function) -> None:
    """Such as `lines.append`, or a nested function that leaves its results in the one around it."""
    if isinstance(callback, Bound):
        if type(callback.function) is Outside and callback.function.name in _FILLERS:
            _fill(m, callback.receiver)
    elif (home := callback.closure).function and not home.is_over:
        for statement in callback.code.body:
            for node in nodes.walk(statement):
                _allow_for_node(m, node, callback.code, home)


def _allow_for_node(m: Machine, node: nodes.Node, code: nodes.Function, home: Scope) -> None:
    if type(node) is nodes.Outer and not node.is_global and node.name in home.data:
        m.heap.own(home)[node.name] = UNKNOWN
    for owner in _filled_by(node):
        if type(owner) is nodes.Name and owner.name not in code.local_names:
            _fill(m, home.data.get(owner.name))


def _filled_by(node: nodes.Node) -> Iterator[nodes.Node]:
    if type(node) is nodes.Attribute and node.name in _FILLERS:
        yield node.owner
    targets = node.targets if type(node) is nodes.Assign else (node.target,) if type(node) is nodes.Augment else ()
    yield from (target.owner for target in targets if type(target) is nodes.Subscript)


def _fill(m: Machine, container: Value) -> None:
    if type(container) is Dict:
        open_up(m, container, UNKNOWN)
    elif type(container) is List:
        m.heap.replace(container, loose(*container.data, UNKNOWN))
