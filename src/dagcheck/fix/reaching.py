"""Which reads of a name may see the value of one of its bindings."""

from __future__ import annotations

from dagcheck.syntax import nodes
from dagcheck.syntax.nodes import Node
from dagcheck.syntax.symbols import Spot


def may_reach(binding: Spot[Node], read: Spot[Node], name: str) -> bool:
    """False if the name is sure to be assigned anew between the two. The binding of a parameter is its function."""
    if not binding.is_target:
        return not _is_assigned_before(read, name, frozenset())
    around = frozenset(binding.outwards())
    return binding.scope is not read.scope or not _is_assigned_before(read, name, around)


def _is_assigned_before(read: Spot[Node], name: str, around_binding: frozenset[Spot[Node]]) -> bool:
    """Walk back from the read, until an assignment or a statement that holds the binding."""
    for spot in read.outwards():
        if spot.scope is not read.scope or read.scope.home_of(name) is not read.scope:
            break
        siblings = spot.parent.children
        for earlier in reversed(siblings[: siblings.index(spot)]) if isinstance(spot.node, nodes.Statement) else ():
            if earlier.field != spot.field:
                break
            if earlier in around_binding:
                return False
            if type(earlier.node) is nodes.Assign and any(_is_name(each, name) for each in earlier.node.targets):
                return True
        if spot.parent in around_binding and isinstance(spot.parent.node, (nodes.For, nodes.While, nodes.Try)):
            break
    return False


def _is_name(target: Node, name: str) -> bool:
    return type(target) is nodes.Name and target.name == name
