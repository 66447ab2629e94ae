"""Builtins and `itertools` functions that take or give a series of items."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable
from typing import Any

from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.calls import apply, lazy_items, opaque_result
from dagcheck.evaluate.comparison import known, truth
from dagcheck.evaluate.containers import is_exact, iterate, remaining
from dagcheck.evaluate.contents import marks_of
from dagcheck.evaluate.control import for_each
from dagcheck.evaluate.library.registry import models
from dagcheck.evaluate.machine import MAX_ITEMS, Machine
from dagcheck.evaluate.operators import binary
from dagcheck.evaluate.uncertainty import join, present
from dagcheck.evaluate.values import MISSING, UNKNOWN, Items, Iterator, List, Unknown, Value, core, loose
from dagcheck.model import Span


def _iterator(m: Machine, items: Items) -> Iterator:
    return Iterator(m.heap.now, items)


def _first(m: Machine, call: Call) -> Items:
    return iterate(m, call.get(0, "iterable"), call.span)


def _all(m: Machine, call: Call, start: int = 0) -> list[Items]:
    return [iterate(m, source, call.span) for source in call.positional(start)]


models("iter")(lambda m, call: _iterator(m, _first(m, call)))
models("reversed")(lambda m, call: _iterator(m, (items := _first(m, call)).like(items[::-1])))


@models("next")
def take_next(m: Machine, call: Call) -> Value:
    source, default = call.get(0), call.get(1, default=MISSING)
    if type(source) is not Iterator:
        return opaque_result(m, None, call)
    items = remaining(m, source)
    if items.is_loose or items.shuffle:
        return present(join(*items, UNKNOWN, default))
    if items:
        return m.heap.own(source).pop(0)
    return m.fail("StopIteration", call.span) if default is MISSING else default


@models("enumerate")
def numbered(m: Machine, call: Call) -> Value:
    items, start = _first(m, call), call.get(1, "start", 0)
    if items.is_loose or items.shuffle or type(start) is not int:
        return _iterator(m, items.like((Unknown((items.shuffle,) if items.shuffle else ()), item) for item in items))
    return _iterator(m, Items(enumerate(items, start)))


def _zipped(series: list[Items], is_open: bool) -> Items:
    if is_open:
        return loose(UNKNOWN)
    if any(items.is_loose or items.shuffle for items in series):
        return loose(tuple(join(*items, UNKNOWN) if len(items) > 1 else join(*items) for items in series))
    return Items(zip(*series, strict=False))


models("zip")(lambda m, call: _iterator(m, _zipped(_all(m, call), call.is_open)))
models("itertools.pairwise")(
    lambda m, call: _iterator(m, _zipped([items := _first(m, call), items.like(items[1:])], False))
)


def mapped(m: Machine, function: Value, rows: Items, span: Span) -> Items:
    """The results of calling a function with each tuple of arguments."""
    results = rows.like(())

    def add(row: Value) -> int:
        results.append(apply(m, function, span, *(row if type(row) is tuple else (UNKNOWN,))))
        return 0

    for_each(m, m.caller, rows, add)
    return results


def _rows(m: Machine, call: Call) -> Items:
    series = _all(m, call, 1)
    return series[0].like((item,) for item in series[0]) if len(series) == 1 else _zipped(series, call.is_open)


@models("map")
def map_lazily(m: Machine, call: Call) -> Value:
    return lazy_items(m, lambda: mapped(m, call.get(0), _rows(m, call), call.span))


@models("concurrent.futures.ThreadPoolExecutor().map", "multiprocessing.pool.ThreadPool().map")
def map_now(m: Machine, call: Call) -> Value:
    return m.new_list(mapped(m, call.get(0), _rows(m, call), call.span))


@models("filter")
def keep(m: Machine, call: Call) -> Value:
    def kept() -> Items:
        items = iterate(m, call.get(1), call.span)
        answers = [truth(m, item if call.get(0) is None else apply(m, call.get(0), call.span, item)) for item in items]
        result = items.like(item for item, answer in zip(items, answers, strict=True) if answer is not False)
        result.is_loose = result.is_loose or None in answers
        return result

    return lazy_items(m, kept)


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
    return (
        Unknown(marks_of(*items))
        if ordered.is_loose
        else ordered[0]
        if ordered
        else call.kwargs.get("default", UNKNOWN)
    )


models("min")(lambda m, call: _extreme(m, call, largest=False))
models("max")(lambda m, call: _extreme(m, call, largest=True))


def _some(m: Machine, call: Call, wanted: bool) -> bool | None:
    items = _first(m, call)
    answers = {truth(m, item) for item in items}
    return True if wanted in answers and not items.is_loose else None if answers & {wanted, None} else False


models("any")(lambda m, call: known(_some(m, call, True)))
models("all")(lambda m, call: UNKNOWN if (found := _some(m, call, False)) is None else not found)


def _folded(m: Machine, items: Items, start: Value, step: Callable[[Value, Value], Value]) -> Value:
    state = m.new_dict({"": start})  # on the heap, so that a round which may not happen is merged

    def add(item: Value) -> int:
        total = state.data[""]
        m.heap.own(state)[""] = item if total is MISSING else step(present(total), item)
        return 0

    for_each(m, m.caller, items, add)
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
        items, numbers = _first(m, call), [*call.args[1:], *call.kwargs.values()]
        is_small = all(number is None or (type(number) is int and 0 <= number <= MAX_ITEMS) for number in numbers)
        if items.is_loose or items.shuffle or not is_small or not numbers:
            return opaque_result(m, None, call)
        width = 1 if function is itertools.islice else max(numbers[0] or len(items), 1)
        results = Items(itertools.islice(function(items, *numbers), MAX_ITEMS // width + 1))
        return _iterator(m, results) if len(results) <= MAX_ITEMS // width else m.too_large(call.span)

    return modelled


for _name in ("islice", "combinations", "permutations"):
    models(f"itertools.{_name}")(_rearranging(getattr(itertools, _name)))
