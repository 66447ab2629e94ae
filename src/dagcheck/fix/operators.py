"""Whether a call hands an argument to Airflow as it is, also through the project's own operators."""

from __future__ import annotations

from dagcheck.fix.sources import NotProved, Sources
from dagcheck.syntax import nodes
from dagcheck.syntax.nodes import Node, text_of
from dagcheck.syntax.symbols import Spot

_BY_KEY = ("get", "pop", "setdefault")


def hands_on(sources: Sources, callee: Spot[Node], keyword: str) -> bool:
    """Whether a class keeps this argument under its name, and does nothing else with it until the task runs."""
    if callee.of(nodes.Attribute) and getattr(callee.node, "name", "") == "partial":
        callee = callee.children[0]
    module = sources.module_of(callee)
    if not (definition := sources.definition(callee)):
        return module.calls_airflow(callee)
    if not (cls := definition.children[1].of(nodes.Class)) or module.decorators(cls) or len(cls.node.bases) != 1:
        return False
    module, members = sources.module_of(cls), sources.module_of(cls).inside[cls].bindings
    if {"__new__", "__setattr__", keyword} & members.keys() or any(name.startswith("render_") for name in members):
        return False
    for binding in members.get("__init__", ()):
        init = binding.parent.children[1].of(nodes.Function) if binding.parent.of(nodes.Define) else None
        if not init or not _only_stores(sources, init, keyword):
            return False
    return cls.children[0] is not callee and hands_on(sources, cls.children[0], keyword)


def _only_stores(sources: Sources, init: Spot[nodes.Function], keyword: str) -> bool:
    module, signature = sources.module_of(init), init.node.signature
    name = keyword if keyword in signature.keywords else signature.double_star
    if not name:
        raise NotProved
    # `self.keyword` may be read in the constructor, or in a method that it calls.
    is_read_back = any(not spot.is_target for spot in init.inwards(nodes.Attribute) if spot.node.name == keyword)
    own_methods = init.node.called_attributes.intersection(init.scope.bindings) - {"__init__"}
    if is_read_back or own_methods:
        return False
    uses = sources.uses(module, name, module.inside[init])
    return all(_is_stored(use, keyword) if name == keyword else _leaves_alone(use, keyword) for use in uses)


def _goes_to_base(use: Spot[Node], keyword: str | None) -> bool:
    call = use.taker
    is_init = call and type(call.node.callee) is nodes.Attribute and call.node.callee.name == "__init__"
    return bool(is_init and use.parent.of(nodes.Keyword) and use.keyword == keyword)


def _is_stored(use: Spot[Node], keyword: str) -> bool:
    if type(statement := use.parent.node) is nodes.Assign:
        return all(type(target) is nodes.Attribute and target.name == keyword for target in statement.targets)
    return _goes_to_base(use, keyword)


def _leaves_alone(kwargs: Spot[Node], keyword: str) -> bool:
    """Whether a use of `**kwargs` passes them on, or is about another key."""
    outer, key = kwargs.parent.node, None
    if type(outer) is nodes.Subscript:
        key = text_of(outer.index)
    elif type(outer) is nodes.Attribute and outer.name in _BY_KEY and (call := kwargs.parent.parent.of(nodes.Call)):
        key = text_of(call.node.arguments[0]) if call.node.arguments else None
    return key not in (None, keyword) or _goes_to_base(kwargs, None)
