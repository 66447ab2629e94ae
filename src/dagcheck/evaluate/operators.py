"""The binary operators."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from datetime import date, timedelta
from functools import partial
from typing import Any

from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.calls import apply, special
from dagcheck.evaluate.clock import sample_of
from dagcheck.evaluate.comparison import contains
from dagcheck.evaluate.containers import new_set, update
from dagcheck.evaluate.contents import marks_of
from dagcheck.evaluate.describing import advice, describe, is_node, is_placeholder, tolerance
from dagcheck.evaluate.foreign import Foreign
from dagcheck.evaluate.formatting import concatenate, to_text
from dagcheck.evaluate.iterating import iterate
from dagcheck.evaluate.machine import MAX_ITEMS, MAX_TEXT, Machine
from dagcheck.evaluate.mappings import is_exact, keys_of
from dagcheck.evaluate.values import (
    CONSTANT_TYPES,
    REST,
    UNKNOWN,
    Bound,
    Dict,
    Either,
    Function,
    Instance,
    Items,
    List,
    Outside,
    Set,
    Unknown,
    Value,
    core,
)
from dagcheck.records import NamedTuple
from dagcheck.snapshot.sites import Span


class _Operator(NamedTuple):
    function: Callable[[Any, Any], Any]
    method: str  # "add" for `__add__`
    sign: str


# By libcst's names.
_BINARY = {
    "Add": _Operator(operator.add, "add", "+"),
    "Subtract": _Operator(operator.sub, "sub", "-"),
    "Multiply": _Operator(operator.mul, "mul", "*"),
    "Divide": _Operator(operator.truediv, "truediv", "/"),
    "FloorDivide": _Operator(operator.floordiv, "floordiv", "//"),
    "Modulo": _Operator(operator.mod, "mod", "%"),
    "Power": _Operator(operator.pow, "pow", "**"),
    "LeftShift": _Operator(operator.lshift, "lshift", "<<"),
    "RightShift": _Operator(operator.rshift, "rshift", ">>"),
    "BitOr": _Operator(operator.or_, "or", "|"),
    "BitAnd": _Operator(operator.and_, "and", "&"),
    "BitXor": _Operator(operator.xor, "xor", "^"),
    "MatrixMultiply": _Operator(operator.matmul, "matmul", "@"),
}
SET_OPERATORS = ("BitOr", "BitAnd", "BitXor", "Subtract")
_SAMPLES: dict[type, object] = {tuple: (), List: [], Dict: {}, Set: set(), Function: len, Bound: len}
MAX_BITS = 10_000
# A width that could fill the memory.
_WIDE_FIELD = re.compile(r"%(\([^)]*\))?[#0 +-]*(\d*\.)?(\*|\d{7})")


def binary(m: Machine, name: str, left: Value, right: Value, span: Span) -> Value:
    function, method_name, _ = _BINARY[name]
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
        return m.each(left, lambda option: binary(m, name, option, right, span))
    if type(right) is Either:
        return m.each(right, lambda option: binary(m, name, left, option, span))
    if name == "Modulo" and type(left) is str and type(right) is Instance and not _is_a_tuple(right):
        return _fill_in(m, left, right, span) or Unknown(kind="text")  # it may have a text or keys of its own
    if core(left) is not left or core(right) is not right:
        return binary(m, name, core(left), core(right), span)
    if name == "Modulo" and type(left) is str:
        if type(right) is Dict and is_exact(tuple(right.data.values())) and _has_only_its_keys(right):
            right = dict(right.data)
        if type(right) is dict or (type(right) is tuple and all(type(item) in CONSTANT_TYPES for item in right)):
            return _compute(m, name, function, left, right, span)
        if (filled := _fill_in(m, left, right, span)) is not None:
            return filled
    if _cannot_combine(name, function, left, right):
        return _refuse(m, name, left, right, span)
    if (combined := _combine(m, name, left, right, span)) is not None:
        if isinstance(combined, (List, Dict)) and (_may_take_over(left) or _may_take_over(right)):
            combined.data.may_be_other = True
        return combined
    if name == "Add" and (_is_text(left) or _is_text(right)) and all(map(_may_be_text, (left, right))):
        m.risks += 1
        return concatenate(m, [left, right], span)
    m.risks += 1
    marks = marks_of(left, right)
    if (name == "Modulo" and type(left) is str) or (name == "Multiply" and _is_text(left) and type(right) is int):
        return Unknown(marks, "text")
    if name == "Divide" and (
        type(left).__name__ == "PurePosixPath" or getattr(left, "origin", "").startswith("pathlib")
    ):
        return Outside("pathlib.Path()", marks).unchecked()
    if name != "Add":
        m.note_use(marks, "code", "")
    if name in ("BitOr", "BitAnd") and all(type(each) is Outside and each.given for each in (left, right)):
        # Libraries build conditions in this way, and the operands are all that tells one from another.
        return Outside(f"operator.{function.__name__}()", marks, Call(span, [left, right])).unchecked()
    result = Unknown(marks)
    if type(right) is timedelta and isinstance(sample := sample_of(left), date):
        result.sample = sample
    return result


def _is_a_tuple(instance: Instance) -> bool:
    """A library's object may only compare as one."""
    return type(instance.core) is tuple and (instance.cls.scope is not None or instance.cls.fields is not None)


def _has_only_its_keys(mapping: Dict) -> bool:
    return not (REST in mapping.data or mapping.data.is_exposed or mapping.factory)


def in_place_method(value: Value, name: str) -> Bound | None:
    return special(value, f"__i{_BINARY[name].method}__")


def _may_take_over(operand: Value) -> bool:
    """As an array does with a list beside it, and a step of a pipeline with a dict."""
    if type(operand) in (List, Dict, Set):
        return bool(operand.data.may_be_other)
    return isinstance(operand, (Unknown, Instance))


def _is_text(value: Value) -> bool:
    return type(value) is str or (type(value) is Unknown and value.kind in ("text", "filled"))


def _may_be_text(value: Value) -> bool:
    return type(value) is str or isinstance(value, Unknown)


def _fill_in(m: Machine, template: str, values: Value, span: Span) -> Value:
    """`%` with values that are not all known, if each field is a plain `%s` or `%d`."""
    items = values if type(values) is tuple else (values,)
    texts = re.split("%[sd]", template.replace("%%", "\0"))
    if len(texts) != len(items) + 1 or any("%" in text for text in texts):
        return None
    pieces = [texts[0].replace("\0", "%")]
    for item, text in zip(items, texts[1:], strict=True):
        pieces += (UNKNOWN if type(item) in (float, bool) else to_text(m, item, span), text.replace("\0", "%"))
    return concatenate(m, pieces, span)


def _cannot_combine(name: str, function: Callable[[Any, Any], Any], left: Value, right: Value) -> bool:
    """Whether Python refuses this operator for any two values of these types."""
    if name == "Power" and type(right) is Dict:  # a comma is missing before `**kwargs`
        return True
    samples = []
    for side in (left, right):
        # A list may stand for a tuple or a view.
        if type(side) is List and (side.data.is_loose or side.data.shuffle or name in SET_OPERATORS):
            return False
        if is_placeholder(side) or (is_node(side) and name == "Add"):
            samples.append(object())
        elif _is_text(side) or type(side) in CONSTANT_TYPES or type(side) in _SAMPLES:
            samples.append("" if _is_text(side) else 1 if type(side) is int else _SAMPLES.get(type(side), side))
        elif (sample := sample_of(side)) is not None:
            samples.append(sample)
        else:
            return False
    try:
        function(*samples)
    except TypeError:
        return name != "Modulo" and not _are_dates(*samples)
    except ArithmeticError:
        pass
    return False


def _are_dates(*sides: object) -> bool:
    """Ours may be pendulum's, or have a time zone that we do not know of."""
    return all(isinstance(side, date) for side in sides)


def _refuse(m: Machine, name: str, left: Value, right: Value, span: Span) -> Value:
    help = advice(left, right)
    if name == "Power" and type(right) is Dict:
        help = "if it should pass keyword arguments, a comma is missing before it"
    message = f"`{_BINARY[name].sign}` cannot be used between {describe(left)} and {describe(right)}"
    return m.fail("TypeError", span, message, help, despite=tolerance(left, right))


def _compute(m: Machine, name: str, function: Callable[[Any, Any], Any], left: Any, right: Any, span: Span) -> Value:
    if _too_large(name, left, right):
        return m.too_large(span)
    try:
        result = function(left, right)
    except (TypeError, ValueError, ArithmeticError, KeyError) as error:
        if type(error) is TypeError and not (name == "Modulo" and type(left) is str):
            return UNKNOWN if _are_dates(left, right) else _refuse(m, name, left, right, span)
        return m.fail(type(error).__name__, span, f"`{_BINARY[name].sign}` fails: {error}", "check both sides of it")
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
    if (
        name == "Add"
        and kinds & {List, tuple}
        and not any(isinstance(side, (Foreign, Instance)) for side in (left, right))
    ):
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
    if (Set in kinds and name in SET_OPERATORS) or (List in kinds and kinds <= {List, tuple} and name in SET_OPERATORS):
        return combine_sets(m, name, left, right, span)
    if name == "BitOr" and List not in kinds and any(isinstance(side, Dict) for side in (left, right)):
        merged = m.new_dict({})
        update(m, merged, left, span)
        update(m, merged, right, span)
        return merged
    return None


def sequence(m: Machine, items: Items, as_tuple: bool, span: Span) -> Value:
    """A list or tuple. Only a list can hold loose or shuffled items, so it stands in for such a tuple."""
    if len(items) > MAX_ITEMS:
        return m.too_large(span)
    if len(items) > 15:
        m.spend(len(items) >> 4)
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
