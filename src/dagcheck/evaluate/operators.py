"""The binary operators."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from dagcheck.evaluate.calls import apply, special
from dagcheck.evaluate.comparison import contains
from dagcheck.evaluate.containers import is_exact, iterate, keys_of, new_set, update
from dagcheck.evaluate.contents import marks_of
from dagcheck.evaluate.machine import MAX_ITEMS, MAX_TEXT, Machine
from dagcheck.evaluate.uncertainty import join
from dagcheck.evaluate.values import (
    CONSTANT_TYPES,
    REST,
    UNKNOWN,
    Dict,
    Either,
    Items,
    Iterator,
    List,
    Outside,
    Set,
    Unknown,
    Value,
    core,
)
from dagcheck.model import Span

# libcst's name for each operator, with Python's function and the name of the special method.
_BINARY: dict[str, tuple[Callable[[Any, Any], Any], str]] = {
    "Add": (operator.add, "add"),
    "Subtract": (operator.sub, "sub"),
    "Multiply": (operator.mul, "mul"),
    "Divide": (operator.truediv, "truediv"),
    "FloorDivide": (operator.floordiv, "floordiv"),
    "Modulo": (operator.mod, "mod"),
    "Power": (operator.pow, "pow"),
    "LeftShift": (operator.lshift, "lshift"),
    "RightShift": (operator.rshift, "rshift"),
    "BitOr": (operator.or_, "or"),
    "BitAnd": (operator.and_, "and"),
    "BitXor": (operator.xor, "xor"),
    "MatrixMultiply": (operator.matmul, "matmul"),
}
MAX_BITS = 10_000
# A width that could fill the memory.
_WIDE_FIELD = re.compile(r"%(\([^)]*\))?[#0 +-]*(\d*\.)?(\*|\d{7})")


def binary(m: Machine, name: str, left: Value, right: Value, span: Span) -> Value:
    function, method_name = _BINARY[name]
    if type(left) in CONSTANT_TYPES and type(right) in CONSTANT_TYPES:
        return _compute(m, name, function, left, right, span)
    if type(left) is Either and any(special(option, f"__{method_name}__") for option in left.options):
        return m.each(left, partial(binary, m, name, right=right, span=span))
    if method := special(left, f"__{method_name}__"):
        return apply(m, method, span, right)
    if method := special(right, f"__r{method_name}__"):
        return apply(m, method, span, left)
    if name in ("RightShift", "LeftShift"):
        return m.host.shift(m, name == "RightShift", left, right, span)
    if type(left) is Either:
        return join(*(binary(m, name, option, right, span) for option in left.options if option is not None))
    if type(right) is Either:
        return join(*(binary(m, name, left, option, span) for option in right.options if option is not None))
    if core(left) is not left or core(right) is not right:
        return binary(m, name, core(left), core(right), span)
    if name == "Modulo" and type(left) is str:
        if type(right) is Dict and is_exact(tuple(right.data.values())) and REST not in right.data:
            right = dict(right.data)
        if type(right) is dict or (type(right) is tuple and all(type(item) in CONSTANT_TYPES for item in right)):
            return _compute(m, name, function, left, right, span)
    if (combined := _combine(m, name, left, right, span)) is not None:
        return combined
    m.doubts += 1
    marks = marks_of(left, right)
    if name in ("Add", "Modulo") and str in (type(left), type(right)):
        return Unknown(marks, "filled" if name == "Add" and "" not in (left, right) else "text")
    if name == "Divide" and (
        type(left).__name__ == "PurePosixPath" or getattr(left, "origin", "").startswith("pathlib")
    ):
        return Outside("pathlib.Path()", marks)
    if name != "Add":
        m.note_use(marks, "code", "")
    return Unknown(marks)


def _compute(m: Machine, name: str, function: Callable[[Any, Any], Any], left: Any, right: Any, span: Span) -> Value:
    if _too_large(name, left, right):
        return m.too_large(span)
    try:
        result = function(left, right)
    except (TypeError, ValueError, ArithmeticError, KeyError) as error:
        return m.fail(type(error).__name__, span)
    if type(result) is str:
        m.spend(len(result) >> 10)
    return result


def _too_large(name: str, left: Any, right: Any) -> bool:
    if isinstance(left, int) and isinstance(right, int):
        bits = left.bit_length()
        grown = {"Power": bits * right, "LeftShift": bits + right, "Multiply": bits + right.bit_length()}
        return grown.get(name, 0) > MAX_BITS
    if name == "Multiply":
        text, times = (left, right) if isinstance(right, int) else (right, left)
        return isinstance(text, (str, bytes)) and isinstance(times, int) and len(text) * times > MAX_TEXT
    if name == "Modulo" and isinstance(left, (str, bytes)):
        return (
            bool(_WIDE_FIELD.search(str(left).replace("%%", "")))
            or len(left) + str(left).count("%") * len(str(right)) > 8 * MAX_TEXT
        )
    return isinstance(left, (str, bytes)) and isinstance(right, (str, bytes)) and len(left) + len(right) > MAX_TEXT


def _combine(m: Machine, name: str, left: Value, right: Value, span: Span) -> Value:
    """The operators on collections. None if this is not one of them."""
    kinds = {type(left), type(right)}
    if name == "Add" and kinds & {List, tuple}:
        items = iterate(m, left, span)
        items.add(iterate(m, right, span))
        return sequence(m, items, tuple in kinds, span)
    if name == "Multiply" and kinds & {List, tuple}:
        repeated, times = (left, right) if type(left) in (List, tuple) else (right, left)
        items = iterate(m, repeated, span)
        if type(times) is not int:
            items.is_loose, times = True, 1
        if len(items) * times > MAX_ITEMS:
            return m.too_large(span)
        return sequence(m, items.like(items * min(max(times, 0), MAX_ITEMS)), tuple in kinds, span)
    if Set in kinds or (Iterator in kinds and name in ("BitOr", "BitAnd", "Subtract")):
        return combine_sets(m, name, left, right, span)
    if name == "BitOr" and any(isinstance(side, Dict) for side in (left, right)):
        merged = m.new_dict({})
        update(m, merged, left, span)
        update(m, merged, right, span)
        return merged
    return None


def sequence(m: Machine, items: Items, as_tuple: bool, span: Span) -> Value:
    """A list or tuple. Only a list can hold loose or shuffled items, so it stands in for such a tuple."""
    if len(items) > MAX_ITEMS:
        return m.too_large(span)
    return tuple(items) if as_tuple and not (items.is_loose or items.shuffle) else m.new_list(items)


def combine_sets(m: Machine, name: str, left: Value, right: Value, span: Span) -> Value:
    items, other = iterate(m, left, span), new_set(m, iterate(m, right, span))
    if name == "BitOr":
        items.add(keys_of(other))
        return new_set(m, items)
    if name not in ("BitAnd", "Subtract"):
        return UNKNOWN
    answers = [contains(m, other, item, span) for item in items]
    kept = items.like(item for item, found in zip(items, answers, strict=True) if found is not (name == "Subtract"))
    kept.is_loose = kept.is_loose or None in answers
    return new_set(m, kept)
