"""Iterating over, reading from and writing to collections."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from dagcheck.evaluate.calls import MAX_ORIGIN, apply, special
from dagcheck.evaluate.contents import escape, marks_of
from dagcheck.evaluate.foreign import Foreign, Pending
from dagcheck.evaluate.machine import MAX_ITEMS, Machine
from dagcheck.evaluate.uncertainty import join, may_be_missing, present
from dagcheck.evaluate.values import (
    CONSTANT_TYPES,
    MISSING,
    NO_SPANS,
    REST,
    UNKNOWN,
    Class,
    Dict,
    Either,
    Entries,
    Function,
    Instance,
    Items,
    Iterator,
    List,
    Mark,
    Module,
    Outside,
    Scope,
    Set,
    Unknown,
    Value,
    core,
    loose,
)
from dagcheck.model import Span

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


def iterate(m: Machine, value: Value, span: Span) -> Items:
    """The items, as a list that the caller may keep."""
    items = _items(m, value, span)
    m.spend(len(items) >> 3)
    return items


def _items(m: Machine, value: Value, span: Span) -> Items:
    kind = type(value)
    if kind is List:
        return value.data.copy()  # type: ignore[no-any-return]
    if kind is tuple or kind is str or kind is range:
        return Items(value) if len(value[: MAX_ITEMS + 1]) <= MAX_ITEMS else loose(m.too_large(span))
    if isinstance(value, Dict):
        keys = keys_of(value)
        if kind is Set and len(keys) > 1 and any(type(key) is str for key in keys):
            keys.shuffle = Mark("unstable", "the order of a set", m.moment(span))
        return keys
    if kind is Iterator:
        items = remaining(m, value)
        m.heap.replace(value, Items())
        return items
    if kind is Either:
        return _items_of_either(m, value, span)
    if kind is Class and value.members is not None:
        return Items(dict.fromkeys(value.members.values()))
    if kind is Instance:
        if method := special(value, "__iter__"):
            result = apply(m, method, span)
            return loose(UNKNOWN) if type(result) is Instance else _items(m, result, span)
        if value.core is not None:
            return _items(m, value.core, span)
    if isinstance(value, Foreign):
        return value.items(m)
    if isinstance(value, Unknown):
        m.note_use(value.marks, "structure", "a loop")
    return loose(element_of(m, value, span))


def _items_of_either(m: Machine, value: Either, span: Span) -> Items:
    merged, *others = (_items(m, option, span) for option in value.options if option is not None)
    for other in others:
        if len(other) == len(merged) and not (merged.is_loose or other.is_loose):
            merged = merged.like(map(join, merged, other))
        else:
            merged = loose(*merged, *(item for item in other if item not in merged[:64]))
    return merged


def remaining(m: Machine, iterator: Iterator) -> Items:
    if iterator.data and type(iterator.data[0]) is Pending:
        work = iterator.data[0]
        m.heap.replace(iterator, Items())
        m.heap.replace(iterator, work.force())
    return iterator.data


def element_of(m: Machine, value: Value, span: Span) -> Value:
    m.doubts += 1
    if type(value) is Outside and len(value.origin) < MAX_ORIGIN:
        if value.origin == "os.environ":
            return Unknown(kind="text")
        return m.host.read(m, Outside(f"{value.origin}[]", marks_of(value)), span)
    return Unknown(marks_of(value))


def keys_of(mapping: Dict) -> Items:
    keys = Items(key for key in mapping.data if key is not REST)
    if REST in mapping.data:
        keys.is_loose = True
        if all(map(is_exact, keys)):
            keys.append(UNKNOWN)
    elif any(type(value) is Either and may_be_missing(value) for value in mapping.data.values()):
        keys.is_loose = True
    return keys


def pairs_of(mapping: Dict) -> Items:
    keys = keys_of(mapping)
    return keys.like((key, present(mapping.data.get(key, UNKNOWN))) for key in keys)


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
    data, key = m.heap.own(mapping), as_key(key)
    if not is_exact(key):
        data[REST] = UNKNOWN
        if isinstance(key, (Unknown, Either)) and type(key) is not Outside:
            key = Unknown(marks_of(key), getattr(key, "kind", "any"))  # the next one may be another key
    data[key] = value
    if span and type(key) is str and type(data) is Entries and len(data.spans) < MAX_SPANS:
        data.spans = {**data.spans, key: span}


def update(m: Machine, mapping: Dict, source: Value, span: Span) -> None:
    """What `mapping.update(source)` does."""
    source = core(source)
    if type(source) is Either:
        m.each(source, lambda option: update(m, mapping, option, span))
        return
    data = m.heap.own(mapping)
    if isinstance(source, Dict):
        m.spend(len(source.data) >> 3)
        if REST in source.data and all(map(is_exact, source.data.keys() - {REST})):
            _open(m, mapping, source.data[REST])
        for key, value in list(source.data.items()):
            data[key] = present(value, data[key]) if type(value) is Either and key in data else value
        if type(data) is Entries and len(data.spans) < MAX_SPANS:
            data.spans = {**data.spans, **getattr(source.data, "spans", NO_SPANS)}
    elif isinstance(source, (List, tuple)):
        pairs = iterate(m, source, span)
        for pair in pairs:
            key, value = unpack(m, pair, 2, span)
            put(m, mapping, key, join(value, data.get(as_key(key), MISSING)) if pairs.is_loose else value)
    else:
        m.doubts += 1
        _open(m, mapping, Unknown(marks_of(source)))


def _open(m: Machine, mapping: Dict, unknown: Value) -> None:
    """Unknown entries arrive, and may replace any that are there."""
    data = m.heap.own(mapping)
    if not isinstance(mapping, Scope):
        for key, value in data.items():
            data[key] = join(value, UNKNOWN)
    data[REST] = unknown


def scramble(m: Machine, value: Value) -> None:
    """Code that cannot be followed may have changed this container."""
    if type(value) is Dict:
        _open(m, value, UNKNOWN)
    elif type(value) is List:
        m.heap.replace(value, loose(*value.data, UNKNOWN))


def new_set(m: Machine, items: Iterable[Value]) -> Set:
    result = Set(m.heap.now, Entries())
    add_all(m, result, items)
    return result


def add_all(m: Machine, target: Set, items: Iterable[Value]) -> None:
    is_loose = getattr(items, "is_loose", False)
    for item in items:
        put(m, target, item, target.data.get(as_key(item), join(True, MISSING)) if is_loose else True)


def unpack(m: Machine, value: Value, count: int, span: Span) -> list[Value]:
    if type(value) is tuple and len(value) == count:
        return list(value)
    items = iterate(m, value, span)
    if len(items) == count and not (items.is_loose or items.shuffle):
        return items
    m.doubts += 1
    return [join(*items, *([UNKNOWN] if len(items) != 1 else []))] * count


def get_item(m: Machine, owner: Value, index: Value, span: Span) -> Value:
    kind = type(owner)
    if isinstance(owner, Dict):
        m.note_key(owner, index)
        value = owner.data[index] if type(index) is str and index in owner.data else look_up(owner, index)
        if not may_be_missing(value):
            return value
        if owner.factory is not None:
            value = present(value, apply(m, owner.factory, span))
            put(m, owner, index, value)
            return value
        m.doubts += 1
        return m.fail("KeyError", span) if value is MISSING else present(value)
    if kind is List or kind is tuple or kind is str or kind is range:
        return _sequence_item(m, owner, index, span)
    if kind is Either:
        return m.each(owner, partial(get_item, m, index=index, span=span))
    if kind is Instance:
        if method := special(owner, "__getitem__"):
            return apply(m, method, span, index)
        if owner.core is not None:
            return get_item(m, owner.core, index, span)
    if kind is Class:
        return owner if owner.members is None else owner.members.get(index, UNKNOWN) if type(index) is str else UNKNOWN
    if isinstance(owner, Foreign):
        return owner.item(m, index, span)
    if kind is Outside and owner.origin == "sys.modules":
        return m.importer.loaded_module(m, index)
    return element_of(m, owner, span)


def _sequence_item(m: Machine, owner: Value, index: Value, span: Span) -> Value:
    items = owner.data if type(owner) is List else owner
    is_vague = type(items) is Items and (items.is_loose or items.shuffle is not None)
    if type(index) is Either:
        return join(*(_sequence_item(m, owner, option, span) for option in index.options))
    if isinstance(index, int) and not is_vague:
        try:
            return items[index]
        except IndexError:
            return m.fail("IndexError", span)
    if type(index) is slice and not is_vague and index.step != 0 and all(map(_is_bound, _bounds(index))):
        return m.new_list(items[index]) if type(owner) is List else items[index]
    m.doubts += 1
    if type(owner) in (str, range):
        return Unknown(marks_of(index))
    if type(index) is slice:
        return m.new_list(items.copy() if is_vague and index == slice(None) else loose(*items))
    marks = marks_of(index) + ((items.shuffle,) if is_vague and items.shuffle else ())
    return join(*items, Unknown(marks)) if marks or is_vague else join(*items)


def _bounds(index: slice) -> tuple[Value, ...]:
    return index.start, index.stop, index.step


def _is_bound(value: Value) -> bool:
    return value is None or type(value) is int


def set_item(m: Machine, owner: Value, index: Value, value: Value, span: Span) -> None:
    if method := special(owner, "__setitem__"):
        apply(m, method, span, index, value)
    elif isinstance(owner := core(owner), Dict):
        put(m, owner, index, value, span)
    elif type(owner) is Either:
        m.each(owner, lambda option: set_item(m, option, index, value, span))
    elif type(owner) is List:
        items = m.heap.own(owner)
        if type(index) is int and -len(items) <= index < len(items) and not items.is_loose:
            items[index] = value
        else:
            m.heap.replace(owner, loose(*items, *(iterate(m, value, span) if type(index) is slice else [value])))
    else:
        escape([value])


def remove_key(m: Machine, mapping: Dict, key: Value) -> None:
    data = m.heap.own(mapping)
    if is_exact(key := as_key(key)):
        data.pop(key, None)
    else:
        for other in data.keys() - {REST}:
            data[other] = join(data[other], MISSING)
