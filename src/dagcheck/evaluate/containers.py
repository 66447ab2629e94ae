"""Reading from and writing to collections."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from dagcheck.evaluate import files
from dagcheck.evaluate.calls import apply, special
from dagcheck.evaluate.contents import LARGE, escape, marks_of
from dagcheck.evaluate.describing import advice, describe, is_looked_up_text, tolerance
from dagcheck.evaluate.doubt import Doubt
from dagcheck.evaluate.foreign import Foreign
from dagcheck.evaluate.importing import loading
from dagcheck.evaluate.iterating import element_of, iterate, unpack
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.mappings import MAX_SPANS, as_key, is_exact, look_up, open_up, outdate_views, put
from dagcheck.evaluate.uncertainty import join, may_be_missing, present
from dagcheck.evaluate.values import (
    CONSTANT_TYPES,
    MISSING,
    NO_SPANS,
    REST,
    UNKNOWN,
    Bound,
    Class,
    Dict,
    Either,
    Entries,
    Function,
    Instance,
    Items,
    Iterator,
    List,
    Module,
    Outside,
    Set,
    Unknown,
    Value,
    core,
    loose,
)
from dagcheck.snapshot.sites import Span

_NO_ITEMS = {type(None), bool, int, float, Function, Bound, Set, Module}


def update(m: Machine, mapping: Dict, source: Value, span: Span) -> None:
    """What `mapping.update(source)` does."""
    source = core(source)
    if type(source) is Either:
        m.each(source, lambda option: update(m, mapping, option, span))
        return
    data = m.heap.own(mapping)
    if isinstance(source, Dict):
        m.spend(len(source.data) >> 3)
        outdate_views(m, data)
        if REST in source.data and all(map(is_exact, source.data.keys() - {REST})):
            open_up(m, mapping, source.data[REST])
        if type(data) is Entries and (data.seen or data.blurred) and not data.keys().isdisjoint(source.data):
            data.start_over()
        shared = source.data.keys() & data.keys() if data else ()
        unsure = {key: present(value, data[key]) for key in shared if type(value := source.data[key]) is Either}
        data.update(source.data)
        data.update(unsure)
        if type(data) is Entries and getattr(source.data, "is_exposed", False):
            data.is_exposed = True
        if type(data) is Entries and type(source.data) is Entries:
            data.adopt(source.data.objects)
        if type(data) is Entries and len(data.spans) < MAX_SPANS:
            data.spans = {**data.spans, **getattr(source.data, "spans", NO_SPANS)}
    elif isinstance(source, (List, Iterator, tuple)):
        pairs = iterate(m, source, span)
        for pair in pairs:
            key, value = unpack(m, pair, 2, span)
            put(m, mapping, key, join(value, data.get(as_key(key), MISSING)) if pairs.is_loose else value)
    else:
        m.risks += 1
        open_up(m, mapping, Unknown(marks_of(source)))


def scramble(m: Machine, value: Value) -> None:
    """Code that cannot be followed may have changed this container."""
    if type(value) is Dict or type(value) is Set:
        open_up(m, value, UNKNOWN)
    elif type(value) is List:
        items = m.heap.own(value)
        if not items.has_stranger:
            items.append(UNKNOWN)
        items.is_loose = items.has_stranger = True


def new_set(m: Machine, items: Iterable[Value]) -> Set:
    result = Set(m.heap.now, Entries())
    add_all(m, result, items)
    return result


def add_all(m: Machine, target: Set, items: Iterable[Value]) -> None:
    is_loose = getattr(items, "is_loose", False)
    for item in items:
        put(m, target, item, target.data.get(as_key(item), join(True, MISSING)) if is_loose else True)


def get_item(m: Machine, owner: Value, index: Value, span: Span) -> Value:
    kind = type(owner)
    if kind in _NO_ITEMS:
        message = f"{describe(owner)} has no items to take with `[...]`"
        return m.fail("TypeError", span, message, advice(owner), despite=tolerance(owner))
    if isinstance(owner, Dict):
        m.note_key(owner, index)
        value = owner.data[index] if type(index) is str and index in owner.data else look_up(owner, index)
        if not may_be_missing(value):
            return value
        if owner.factory is not None:
            value = present(value, apply(m, owner.factory, span))
            put(m, owner, index, value)
            return value
        if value is MISSING:
            return no_key(m, owner, index, span)
        m.risks += 1
        return present(value)
    if kind is List or kind is tuple or kind is str or kind is range:
        return _sequence_item(m, owner, index, span)
    if kind is Either:
        return m.each(owner, partial(get_item, m, index=index, span=span))
    if kind is Instance:
        if method := special(owner, "__getitem__"):
            return apply(m, method, span, index)
        if isinstance(owner.core, Dict) and (method := special(owner, "__missing__")):
            return present(look_up(owner.core, index), apply(m, method, span, index))
        if owner.core is not None:
            return get_item(m, owner.core, index, span)
        if not (owner.cls.base or owner.cls.is_open):
            help = f"write `.{index}`" if type(index) is str and index in owner.data else advice(owner)
            return m.fail("TypeError", span, f"{describe(owner)} has no items to take with `[...]`", help)
    if kind is Class and owner.members is None:
        return owner if owner.find("__class_getitem__") is MISSING else UNKNOWN
    if kind is Class:
        return get_item(m, m.new_dict(owner.members), index, span) if type(index) is str else UNKNOWN
    if type(index) is str and is_looked_up_text(owner):
        return m.fail("TypeError", span, f"a string has no key `{index[:80]}`", advice(owner))
    if isinstance(owner, Foreign):
        return owner.item(m, index, span)
    if kind is Outside and owner.origin == "sys.modules":
        return loading.loaded_module(m, index)
    if kind is Outside and owner.origin == "sys.version_info" and index == 0:
        return 3
    return element_of(m, owner, span)


def no_key(m: Machine, mapping: Dict, key: Value, span: Span) -> Value:
    key, entries = as_key(key), mapping.data
    if not is_exact(key) or getattr(entries, "is_exposed", False) or files.reveals_location(m, key):
        m.risks += 1
        return UNKNOWN
    shown = str(key)[:80] if type(key) in CONSTANT_TYPES else key.data["name"] if type(key) is Instance else "?"
    if m.on_missing_key and m.on_missing_key(m, mapping, shown, span, True):
        return UNKNOWN
    message = f"the dict has no key `{shown}`" if shown != "?" else "the dict has no such key"
    return m.fail_to_find("KeyError", span, message, shown, entries, "add the key, or use `.get()` if it may be absent")


def no_index(m: Machine, items: Value, index: int, span: Span) -> Value:
    if getattr(items, "is_exposed", False) or files.reveals_location(
        m, *(items[:50] if type(items) is not str else ())
    ):
        m.risks += 1
        return UNKNOWN
    message = f"there is no item {index} among {len(items)}"
    return m.fail("IndexError", span, message, "the first item is number 0; check the length", despite=Doubt.SLIGHT)


def _sequence_item(m: Machine, owner: Value, index: Value, span: Span) -> Value:
    items = owner.data if type(owner) is List else owner
    is_vague = type(items) is Items and (items.is_loose or items.shuffle is not None)
    if type(index) is Either:
        return m.each(index, lambda option: _sequence_item(m, owner, option, span))
    if type(index) is str:
        message = f"{describe(owner)} takes a number in `[...]`, not the string `{index[:80]}`"
        return m.fail("TypeError", span, message, "check what this value is: only a dict has keys")
    index = core(index)
    if isinstance(index, int) and not is_vague:
        try:
            return items[index]
        except IndexError:
            return no_index(m, items, index, span)
    if type(index) is slice and not is_vague and index.step != 0 and all(map(_is_bound, _bounds(index))):
        return m.new_list(items[index]) if type(owner) is List else items[index]
    m.risks += 1
    if type(owner) in (str, range):
        return Unknown(marks_of(index))
    if type(index) is slice:
        return m.new_list(items.copy() if is_vague and index == slice(None) else loose(*items))
    marks = marks_of(index) + ((items.shuffle,) if is_vague and items.shuffle else ())
    if is_vague and len(items) > LARGE:  # too many to join, and the list remembers how far it was searched
        return Unknown(escape([owner, Unknown(marks)]))
    return join(*items, Unknown(marks)) if marks or is_vague or m.open_loops else join(*items)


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
            items[index], items.seen = value, None
        else:
            m.heap.replace(owner, loose(*items, *(iterate(m, value, span) if type(index) is slice else [value])))
    elif owner is None or type(owner) in (tuple, str):
        message = f"an item of {describe(owner)} cannot be set"
        m.fail("TypeError", span, message, advice(owner), despite=tolerance(owner))
    else:
        if type(owner) is Outside and owner.origin == "sys.modules":
            m.change("imports")
        elif isinstance(owner, Foreign):
            owner.set_item(m, span)
        escape([value])
