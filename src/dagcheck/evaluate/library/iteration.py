"""Builtins and `itertools` functions that take or give a series of items."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable
from typing import Any

from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.calls import apply, opaque_result
from dagcheck.evaluate.comparison import finds, known, truth
from dagcheck.evaluate.contents import marks_of
from dagcheck.evaluate.doubt import Doubt
from dagcheck.evaluate.foreign import Foreign
from dagcheck.evaluate.iterating import LOOSE, as_iterator, iterate, lazily, stream, take_some
from dagcheck.evaluate.library.registry import models
from dagcheck.evaluate.loops import for_each
from dagcheck.evaluate.machine import MAX_ITEMS, Machine
from dagcheck.evaluate.mappings import is_exact
from dagcheck.evaluate.operators import binary
from dagcheck.evaluate.uncertainty import join, present
from dagcheck.evaluate.values import MISSING, UNKNOWN, Items, Iterator, List, Take, Unknown, Value, core, loose
from dagcheck.snapshot.sites import Span


def _iterator(m: Machine, items: Items) -> Iterator:
    return Iterator(m.heap.now, items)


def _first(m: Machine, call: Call) -> Items:
    return iterate(m, call.get(0, "iterable"), call.span)


def _all(m: Machine, call: Call, start: int = 0) -> list[Items]:
    return [iterate(m, source, call.span) for source in call.positional(start)]


models("iter")(lambda m, call: as_iterator(m, call.get(0), call.span) if len(call.args) == 1 else UNKNOWN)
models("reversed")(lambda m, call: _iterator(m, (items := _first(m, call)).like(items[::-1])))


@models("next")
def take_next(m: Machine, call: Call) -> Value:
    source, default = call.get(0), call.get(1, default=MISSING)
    if type(source := getattr(source, "lines", source) if isinstance(source, Foreign) else source) is not Iterator:
        return opaque_result(m, None, call)
    items = take_some(m, source, 1, call.span)
    if items.is_loose:
        m.risks += 1
        return present(join(*items, UNKNOWN, default))
    if items or default is not MISSING:
        return items[0] if items else default
    help = "give `next` a default, or make sure that something matches"
    return m.fail("StopIteration", call.span, "`next` finds no item", help, despite=Doubt.SLIGHT)


@models("enumerate")
def numbered(m: Machine, call: Call) -> Value:
    source, state = as_iterator(m, call.get(0, "iterable"), call.span), m.new_dict({"": call.get(1, "start", 0)})

    def run(take: Take) -> None:
        def number(item: Value, flags: Items) -> bool:
            index = state.data[""]
            is_known = type(index) is int and not (flags.is_loose or flags.shuffle)
            m.heap.own(state)[""] = index + 1 if is_known else UNKNOWN
            return take((index if is_known else Unknown((flags.shuffle,) if flags.shuffle else ()), item), flags)

        stream(m, source, call.span, number)

    return lazily(m, run)


def _zipped(series: list[Items], is_open: bool) -> Items:
    if is_open:
        return loose(UNKNOWN)
    if any(items.is_loose or items.shuffle for items in series):
        return loose(tuple(join(*items, UNKNOWN) if len(items) > 1 else join(*items) for items in series))
    return Items(zip(*series, strict=False))


@models("zip")
def zipped(m: Machine, call: Call) -> Value:
    shared = [source for source in call.args if type(source) is Iterator]
    if len(set(shared)) == len(shared):
        return _iterator(m, _zipped(_all(m, call), call.is_open))
    if len(set(map(id, call.args))) > 1 or (items := _first(m, call)).is_loose or items.shuffle:
        return opaque_result(m, None, call)
    return _iterator(m, Items(zip(*[iter(items)] * len(shared), strict=False)))  # each row takes several of one


models("itertools.pairwise")(
    lambda m, call: _iterator(m, _zipped([items := _first(m, call), items.like(items[1:])], False))
)


def mapped(m: Machine, function: Value, rows: Items, span: Span) -> Items:
    """The results of calling a function with each tuple of arguments."""
    results = rows.like(())

    def add(row: Value) -> int:
        results.append(apply(m, function, span, *(row if type(row) is tuple else (UNKNOWN,))))
        return 0

    for_each(m, m.caller, m.new_list(rows), add, span)
    return results


def _rows(m: Machine, call: Call) -> Items:
    series = _all(m, call, 1)
    return series[0].like((item,) for item in series[0]) if len(series) == 1 else _zipped(series, call.is_open)


@models("map")
def map_lazily(m: Machine, call: Call) -> Value:
    rows = as_iterator(m, call.get(1), call.span) if len(call.args) == 2 else _iterator(m, _rows(m, call))

    def step(take: Take, row: Value, flags: Items) -> None:
        take(apply(m, call.get(0), call.span, *(row if len(call.args) > 2 and type(row) is tuple else (row,))), flags)

    return _passing_on(m, rows, step, call.span)


def _passing_on(m: Machine, source: Iterator, step: Callable[[Take, Value, Items], object], span: Span) -> Iterator:
    """An iterator that does a step for each item of another, when it is asked for one."""

    def run(take: Take) -> None:
        def body(item: Value) -> int:
            flags = Items()
            flags.shuffle = m.shuffles[-1][0] if len(m.shuffles) > outer else None
            step(take, item, flags)
            return 0

        outer = len(m.shuffles)
        for_each(m, m.caller, source, body, span)

    return lazily(m, run)


@models("concurrent.futures.ThreadPoolExecutor().map", "multiprocessing.pool.ThreadPool().map")
def map_now(m: Machine, call: Call) -> Value:
    return m.new_list(mapped(m, call.get(0), _rows(m, call), call.span))


@models("filter")
def keep(m: Machine, call: Call) -> Value:
    def step(take: Take, item: Value, flags: Items) -> None:
        answer = truth(m, item if call.get(0) is None else apply(m, call.get(0), call.span, item))
        if answer is not False:
            take(item, flags if answer else LOOSE)

    return _passing_on(m, as_iterator(m, call.get(1), call.span), step, call.span)


def _ordered(m: Machine, items: Items, call: Call) -> Items:
    key, reverse = call.kwargs.get("key"), truth(m, call.kwargs.get("reverse"))
    keys = [core(item if key is None else apply(m, key, call.span, item)) for item in items]
    # Pairs such as a dict's items are told apart by their first halves.
    firsts = [each[0] if type(each) is tuple and each else each for each in keys]
    if not all(map(is_exact, keys)) and all(map(is_exact, firsts)) and len(set(map(repr, firsts))) == len(firsts):
        keys = firsts
    if reverse is not None and not items.is_loose and (len(items) < 2 or all(map(is_exact, keys))):
        try:
            return Items(items[index] for index in sorted(range(len(items)), key=keys.__getitem__, reverse=reverse))
        except TypeError:
            pass
    return loose(*items)


models("sorted")(lambda m, call: m.new_list(_ordered(m, _first(m, call), call)))


@models("list.sort")
def sort(m: Machine, call: Call) -> None:
    if type(target := call.get(0)) is List:
        m.heap.replace(target, _ordered(m, target.data, call))


def _extreme(m: Machine, call: Call, largest: bool) -> Value:
    items = _first(m, call) if len(call.args) == 1 else call.positional()
    ordered = _ordered(m, items, Call(call.span, [], {"key": call.kwargs.get("key"), "reverse": largest}))
    if ordered.is_loose:
        m.risks += 1
        return Unknown(marks_of(*items))
    if ordered or "default" in call.kwargs:
        return ordered[0] if ordered else call.kwargs["default"]
    return m.fail("ValueError", call.span, "there is no item to choose from", "pass a `default`", despite=Doubt.SLIGHT)


models("min")(lambda m, call: _extreme(m, call, largest=False))
models("max")(lambda m, call: _extreme(m, call, largest=True))


def _some(m: Machine, call: Call, wanted: bool) -> bool | None:
    return finds(m, call.get(0), call.span, lambda item: None if (found := truth(m, item)) is None else found is wanted)


models("any")(lambda m, call: known(_some(m, call, True)))
models("all")(lambda m, call: UNKNOWN if (found := _some(m, call, False)) is None else not found)


def _folded(m: Machine, items: Items, start: Value, step: Callable[[Value, Value], Value]) -> Value:
    state = m.new_dict({"": start})  # on the heap, so that a round which may not happen is merged

    def add(item: Value) -> int:
        total = state.data[""]
        m.heap.own(state)[""] = item if total is MISSING else step(present(total), item)
        return 0

    for_each(m, m.caller, m.new_list(items), add, m.at)
    return present(state.data[""], UNKNOWN)


@models("sum")
def total(m: Machine, call: Call) -> Value:
    return _folded(m, _first(m, call), call.get(1, "start", 0), lambda a, b: binary(m, "Add", a, b, call.span))


@models("functools.reduce")
def reduce(m: Machine, call: Call) -> Value:
    items = iterate(m, call.get(1), call.span)
    return _folded(m, items, call.get(2, default=MISSING), lambda a, b: apply(m, call.get(0), call.span, a, b))


def _chained(m: Machine, sources: Items, span: Span) -> Value:
    result = sources.like(())
    for source in sources:
        result.add(iterate(m, source, span))
        if len(result) > MAX_ITEMS:
            return m.too_large(span)
    return _iterator(m, result)


models("itertools.chain")(lambda m, call: _chained(m, call.positional(), call.span))
models("itertools.chain.from_iterable")(lambda m, call: _chained(m, _first(m, call), call.span))


@models("itertools.product")
def product(m: Machine, call: Call) -> Value:
    series = _all(m, call)
    if call.kwargs or call.is_open:
        return opaque_result(m, None, call)
    if math.prod(map(len, series)) > MAX_ITEMS:
        return m.too_large(call.span)
    result = Items(itertools.product(*series))
    for items in series:
        result.add(items.like(()))
    return _iterator(m, result)


def _rearranging(function: Callable[..., Iterable[Any]]) -> Callable[[Machine, Call], Value]:
    """An `itertools` function that takes one series and some small numbers, and never looks at the items."""

    def modelled(m: Machine, call: Call) -> Value:
        numbers = [*call.args[1:], *call.kwargs.values()]
        stop = numbers[min(len(numbers), 2) - 1] if numbers and function is itertools.islice else None
        if type(source := call.get(0)) is Iterator and type(stop) is int and 0 <= stop <= MAX_ITEMS:
            items = take_some(m, source, stop, call.span)
        else:
            items = _first(m, call)
        is_small = all(number is None or (type(number) is int and 0 <= number <= MAX_ITEMS) for number in numbers)
        if items.is_loose or items.shuffle or not is_small or not numbers:
            return opaque_result(m, None, call)
        width = 1 if function is itertools.islice else max(numbers[0] or len(items), 1)
        results = Items(itertools.islice(function(items, *numbers), MAX_ITEMS // width + 1))
        return _iterator(m, results) if len(results) <= MAX_ITEMS // width else m.too_large(call.span)

    return modelled


for _name in ("islice", "combinations", "permutations"):
    models(f"itertools.{_name}")(_rearranging(getattr(itertools, _name)))
