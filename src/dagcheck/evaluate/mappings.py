"""The keys and entries of dicts and sets."""

from __future__ import annotations

from itertools import islice

from dagcheck.evaluate.contents import marks_of
from dagcheck.evaluate.foreign import Foreign
from dagcheck.evaluate.machine import MAX_ITEMS, Machine
from dagcheck.evaluate.uncertainty import join, may_be_missing, present
from dagcheck.evaluate.values import (
    CONSTANT_TYPES,
    MISSING,
    REST,
    UNKNOWN,
    Class,
    Dict,
    Either,
    Entries,
    Function,
    Instance,
    Items,
    Module,
    Outside,
    Scope,
    Unknown,
    Value,
    core,
    loose,
)
from dagcheck.snapshot.sites import Span

MAX_SPANS = 100  # keys of one dict whose places are kept; a dict of arguments has far fewer


def is_exact(value: Value) -> bool:
    """Whether Python's own `==` on our value gives the true answer."""
    kind = type(value)
    if kind is tuple:
        parts = _flattened(value)
        return parts is not None and all(type(part) is tuple or is_exact(part) for part in parts)
    if kind is Instance:
        return value.cls.members is not None
    return kind in CONSTANT_TYPES or kind in (Class, Function, Module) or isinstance(value, Foreign)


def _flattened(value: tuple[Value, ...]) -> list[Value] | None:
    """A tuple's items at every depth. None if there are too many to hash, as when it was doubled again and again."""
    parts = list(value)
    for part in parts:
        if type(part) is tuple:
            parts += part
            if len(parts) > MAX_ITEMS:
                return None
    return parts


def as_key(value: Value) -> Value:
    """A member of a string enum is the same key as its string."""
    value = core(value) if type(value) is Instance and type(value.core) in (str, int, tuple) else value
    if type(value) is slice or (type(value) is tuple and slice in map(type, _flattened(value) or [slice(0)])):
        return UNKNOWN
    return value


def keys_of(mapping: Dict) -> Items:
    keys = Items(key for key in mapping.data if key is not REST)
    if objects := getattr(mapping.data, "objects", None):
        keys = Items(objects.get(key, key) for key in keys)
    if REST in mapping.data:
        keys.is_loose = True
        if all(map(is_exact, keys)):
            keys.append(UNKNOWN)
    elif any(type(value) is Either and may_be_missing(value) for value in mapping.data.values()):
        keys.is_loose = True
    return keys


def pairs_of(mapping: Dict) -> Items:
    keys = keys_of(mapping)
    return keys.like((key, present(mapping.data.get(as_key(key), UNKNOWN))) for key in keys)


def look_up(mapping: Dict, key: Value) -> Value:
    """The value under a key. It is MISSING, or has that as an option, if the key may be absent."""
    data, key = mapping.data, as_key(key)
    if type(key) is Either:
        return join(*(look_up(mapping, option) for option in key.options))
    if key in data and key is not UNKNOWN:
        return data[key]
    if is_exact(key):
        return join(data[REST], MISSING) if REST in data else MISSING
    return join(*data.values(), MISSING)


def put(m: Machine, mapping: Dict, key: Value, value: Value, span: Span | None = None) -> None:
    data, key = m.heap.own(mapping), as_key(given := key)
    if type(given) is Instance and key is given.core and type(data) is Entries:
        data.adopt({key: given})
    if not is_exact(key):
        data[REST] = UNKNOWN
        if isinstance(key, (Unknown, Either)) and type(key) is not Outside:
            key = Unknown(
                marks_of(key), getattr(key, "kind", "any"), getattr(key, "parts", ())
            )  # the next one may be another key
    if type(data) is Entries and key in data:
        data.start_over()
    elif type(data) is Entries and data.views:
        outdate_views(m, data)
    data[key] = value
    if span and type(key) is str and type(data) is Entries and len(data.spans) < MAX_SPANS:
        data.spans = {**data.spans, key: span}


def outdate_views(m: Machine, data: Entries) -> None:
    """The keys change, and with them each view of them."""
    for view in getattr(data, "views", ()):
        m.heap.replace(view, items := loose(*view.data, UNKNOWN))
        items.is_view, data.views = True, ()


def open_up(m: Machine, mapping: Dict, unknown: Value) -> None:
    """Unknown entries arrive, and may replace any that are there."""
    outdate_views(m, data := m.heap.own(mapping))
    if not isinstance(mapping, Scope):
        for key in list(islice(reversed(data), max(len(data) - data.blurred, 0))):
            data[key] = join(data[key], UNKNOWN)
        data.blurred = len(data)
    data[REST] = unknown


def remove_key(m: Machine, mapping: Dict, key: Value) -> None:
    data = m.heap.own(mapping)
    if type(data) is Entries:
        data.start_over()
        outdate_views(m, data)
    if is_exact(key := as_key(key)):
        data.pop(key, None)
    else:
        for other in data.keys() - {REST}:
            data[other] = join(data[other], MISSING)
