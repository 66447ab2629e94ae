"""Nodes as the plain data that `marshal` stores, and back.

A node is a tuple of its kind's number, its offsets and its fields. A tuple of nodes is a list.
"""

from __future__ import annotations

from functools import partial
from typing import Any

from dagcheck.signatures import Signature
from dagcheck.syntax import nodes
from dagcheck.syntax.nodes import Constant, Function, Name
from dagcheck.syntax.positions import Layout

_KINDS: list[Any] = list(nodes.KINDS)
_SHAPES = {kind: (number, nodes.KINDS[kind]) for number, kind in enumerate(_KINDS)}
_FIELDS = [range(3, 3 + len(nodes.KINDS[kind])) for kind in _KINDS]  # their places in the tuple
_NESTED = frozenset((*_KINDS, tuple, dict, Signature))
_PACKED = frozenset((tuple, list, dict))
_NAME, _CONSTANT, _FUNCTION = map(_KINDS.index, (Name, Constant, Function))
_SIGNATURE = -1
_BODY = 3 + nodes.KINDS[Function].index("body")


def pack(value: Any) -> Any:
    kind = type(value)
    if kind is Name:  # half of all nodes are names and constants
        return _NAME, value.start, value.end, value.name
    if kind is Constant:
        return _CONSTANT, value.start, value.end, value.value
    if kind is tuple:
        return [pack(item) for item in value]
    if kind is dict:
        return {key: pack(item) for key, item in value.items()}
    if kind is Signature:
        return _SIGNATURE, *value
    number, names = _SHAPES[kind]
    packed = [number, value.start, value.end]
    for name in names:
        part = getattr(value, name)
        packed.append(pack(part) if type(part) in _NESTED else part)
    return tuple(packed)


def unpack(layout: Layout, packed: Any) -> Any:
    if type(packed) is list:
        return tuple([unpack(layout, item) for item in packed]) if packed else ()
    if type(packed) is dict:
        return {key: unpack(layout, item) for key, item in packed.items()} if packed else {}
    number = packed[0]
    if number in (_NAME, _CONSTANT):
        return _KINDS[number](layout, packed[1], packed[2], packed[3])
    if number == _SIGNATURE:
        return Signature(*packed[1:])
    parts = [layout, *packed[1:]]
    if number == _FUNCTION:  # most functions never run
        parts[_BODY] = partial(unpack, layout, packed[_BODY])
    for index in _FIELDS[number]:
        if type(parts[index]) in _PACKED:
            parts[index] = unpack(layout, parts[index])
    return _KINDS[number](*parts)
