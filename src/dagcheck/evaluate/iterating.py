"""Taking the items of something: all at once, or one by one as Python does."""

from __future__ import annotations

from collections.abc import Callable

from dagcheck.evaluate.calls import MAX_ORIGIN, apply, resumed, special, traced
from dagcheck.evaluate.contents import marks_of
from dagcheck.evaluate.describing import advice, describe, tolerance
from dagcheck.evaluate.foreign import Foreign
from dagcheck.evaluate.machine import MAX_ITEMS, Exhausted, Machine
from dagcheck.evaluate.mappings import keys_of
from dagcheck.evaluate.uncertainty import join
from dagcheck.evaluate.values import (
    CONSTANT_TYPES,
    UNKNOWN,
    Bound,
    Class,
    Dict,
    Either,
    Function,
    Instance,
    Items,
    Iterator,
    List,
    Mark,
    Module,
    Outside,
    Producer,
    Set,
    Take,
    Unknown,
    Value,
    core,
    loose,
)
from dagcheck.snapshot.sites import Span, is_certain

DONE = -1  # as the number of items taken from a Producer
EXACT, LOOSE = Items(), loose()  # for their flags
_NEVER_ITERABLE = {*CONSTANT_TYPES, Function, Bound, Module} - {str, bytes, range}


class _Stop(BaseException):
    """Leaves a generator whose consumer wants no more."""


def iterate(m: Machine, value: Value, span: Span) -> Items:
    """The items, as a list that the caller may keep."""
    items = _items(m, value, span)
    m.spend(len(items) >> 3)
    return items


def _items(m: Machine, value: Value, span: Span) -> Items:
    kind = type(value)
    if kind is List:
        return value.data.copy()  # type: ignore[no-any-return]
    if kind is range and m.run_function and value[MAX_ITEMS:]:  # as `while True`, with a count of pages or tries
        return loose(UNKNOWN)
    if kind is tuple or kind is str or kind is range:
        return Items(value) if len(value[: MAX_ITEMS + 1]) <= MAX_ITEMS else loose(m.too_large(span))
    if isinstance(value, Dict):
        keys = keys_of(value)
        if kind is Set and len(keys) > 1 and any(type(key) is str for key in keys):
            keys.shuffle = Mark("unstable", "the order of a set", m.moment(span))
        return keys
    if kind is Iterator:
        return _rest_of(m, value, span)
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
        return value.items(m, span)
    if isinstance(value, Unknown):
        m.note_use(value.marks, "structure", "a loop")
    elif kind in _NEVER_ITERABLE:
        message = f"{describe(value)} cannot be looped over or unpacked"
        m.fail("TypeError", span, message, advice(value), despite=tolerance(value))
    return loose(element_of(m, value, span))


def _items_of_either(m: Machine, value: Either, span: Span) -> Items:
    usable = [option for option in value.options if _may_be_iterated(option)] or [UNKNOWN]
    merged, *others = (_items(m, option, span) for option in usable)
    for other in others:
        if len(other) == len(merged) and not (merged.is_loose or other.is_loose):
            merged = merged.like(map(join, merged, other))
        else:
            merged = loose(*merged, *(item for item in other if item not in merged[:64]))
    return merged


def _may_be_iterated(value: Value) -> bool:
    return type(value) not in _NEVER_ITERABLE and getattr(core(value), "is_iterable", True)


def element_of(m: Machine, value: Value, span: Span) -> Value:
    m.risks += 1
    if type(value) is Outside and len(value.origin) < MAX_ORIGIN:
        if value.origin == "os.environ":
            return Unknown(kind="text")
        return m.host.read(m, value.derived("[]", marks_of(value)), span)
    return Unknown(marks_of(value))


def _rest_of(m: Machine, iterator: Iterator, span: Span) -> Items:
    items = Items()

    def take(item: Value, flags: Items) -> bool:
        if len(items) >= MAX_ITEMS:
            raise Exhausted(f"a generator yields more than {MAX_ITEMS:,} items")
        items.append(item)
        if flags is not EXACT:
            items.is_loose, items.shuffle = items.is_loose or flags.is_loose, items.shuffle or flags.shuffle
        return True

    stream(m, iterator, span, take)
    return items


def as_iterator(m: Machine, value: Value, span: Span) -> Iterator:
    """What `iter(value)` gives."""
    value = getattr(value, "lines", value) if isinstance(value, Foreign) else value  # an open file is its own iterator
    return value if type(value) is Iterator else Iterator(m.heap.now, iterate(m, value, span))


def lazily(m: Machine, run: Callable[[Take], object], can_resume: bool = True) -> Iterator:
    return Iterator(m.heap.now, Producer(traced(m, run), can_resume))


def stream(m: Machine, value: Value, span: Span, take: Take) -> None:
    """Give each item to `take` until it wants no more, which it may say only of an item that is not loose."""
    if type(value) is List:
        _stream_list(value, take)
    elif type(value := getattr(value, "lines", value) if isinstance(value, Foreign) else value) is not Iterator:
        _stream_items(iterate(m, value, span), take)
    elif isinstance(value.source, Producer):
        _stream_producer(m, value, value.source, take)
    else:
        _stream_rest(m, value, value.source, take)


def _stream_items(items: Items, take: Take) -> None:
    for item in items:
        if not take(item, items):
            return


def _stream_list(source: List, take: Take) -> None:
    """The loop's own body may add to the list, or take from it."""
    index = 0
    while index < len(items := source.data):
        if items.is_loose:
            return _stream_items(items.like(items[index:]), take)
        if not take(items[index], items):
            break
        index += 1
    return None


def _stream_rest(m: Machine, iterator: Iterator, items: Items, take: Take) -> None:
    while type(taken := iterator.data["taken"]) is int and not items.is_loose:
        if taken >= len(items):
            return
        m.heap.own(iterator)["taken"] = taken + 1
        if not take(items[taken], items):
            return
    if taken != len(items):
        _stream_items(loose(*items), take)


def _stream_producer(m: Machine, iterator: Iterator, producer: Producer, take: Take) -> None:
    taken, guard, consume = iterator.data["taken"], m.guard, resumed(m, take)
    if taken == DONE:
        return
    if taken != 0 and not producer.can_resume:
        if producer.has_effects:
            m.host.lose_track(m, "a generator goes on after it was left")
        take(UNKNOWN, LOOSE)
        return
    stop = _Stop()

    def relay(item: Value, flags: Items) -> bool:
        is_sure = taken == 0 and (m.guard is guard or is_certain(m.guard - guard))
        if not consume(item, flags if is_sure or flags.is_loose else LOOSE):
            raise stop
        return True

    if not producer.can_resume:
        m.heap.own(iterator)["taken"] = UNKNOWN
    try:
        producer.run(relay)
    except _Stop as stopped:
        if stopped is not stop:
            raise
    else:
        m.heap.own(iterator)["taken"] = DONE


def take_some(m: Machine, iterator: Iterator, count: int, span: Span) -> Items:
    """The next items, leaving the rest. They are loose if it is not known which come next."""
    items = Items()

    def take(item: Value, flags: Items) -> bool:
        items.append(item)
        if flags.is_loose or flags.shuffle:
            items.is_loose, items.shuffle = True, flags.shuffle
        return flags.is_loose or len(items) < count

    if count:
        stream(m, iterator, span, take)
    if items.is_loose:
        m.heap.own(iterator)["taken"] = UNKNOWN
    return items


def unpack(m: Machine, value: Value, count: int, span: Span) -> list[Value]:
    if type(value) is tuple and len(value) == count:
        return list(value)
    items = iterate(m, value, span)
    if not items.is_loose and len(items) != count:
        message = f"{len(items)} value{'s' * (len(items) != 1)} cannot be unpacked into {count} names"
        return [m.fail("ValueError", span, message, "make the two sides the same length")] * count
    if not (items.is_loose or items.shuffle):
        return items
    m.risks += 1
    # The parts of an item that is not known are no better known; those of a known one are not that item.
    is_one_unknown = len(items) == 1 and isinstance(items[0], Unknown)
    return [items[0] if is_one_unknown else join(*items, UNKNOWN)] * count
