"""Truth, comparison, arithmetic and formatting."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from dagcheck.evaluate.calls import apply, special
from dagcheck.evaluate.containers import is_exact, iterate, keys_of, look_up, new_set, update
from dagcheck.evaluate.machine import MAX_ITEMS, MAX_TEXT, Machine
from dagcheck.evaluate.values import (
    CONSTANT_TYPES,
    FLAG,
    MISSING,
    REST,
    UNKNOWN,
    Dict,
    Either,
    Foreign,
    Instance,
    Items,
    Iterator,
    List,
    Outside,
    Set,
    Unknown,
    Value,
    core,
    join,
    marks_of,
    may_be_missing,
    options,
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
_ORDERINGS = {
    "LessThan": operator.lt,
    "LessThanEqual": operator.le,
    "GreaterThan": operator.gt,
    "GreaterThanEqual": operator.ge,
}
MAX_BITS = 10_000
# Widths that could fill the memory, in `%` formatting and in a format specification.
_WIDE_FIELD = re.compile(r"%(\([^)]*\))?[#0 +-]*(\d*\.)?(\*|\d{7})")
_WIDE_SPEC = re.compile(r"\d{7}")


def truth(m: Machine, value: Value) -> bool | None:
    """Whether the value is true, or None if that is not known."""
    kind = type(value)
    if kind in CONSTANT_TYPES or kind is tuple:
        return bool(value)
    if kind is List:
        return None if value.data.is_loose and value.data else bool(value.data)
    if isinstance(value, Dict):
        if any(key is not REST and not may_be_missing(entry) for key, entry in value.data.items()):
            return True
        return None if value.data else False
    if kind is Either:
        return _agreed({truth(m, option) for option in value.options})
    if isinstance(value, Unknown):
        if value.marks:
            m.note_use(value.marks, "structure", "")
        return True if value.kind == "filled" or (kind is Outside and value.is_object) else None  # type: ignore[attr-defined]
    if kind is Instance:
        if special(value, "__bool__") or special(value, "__len__"):
            return None
        return True if value.core is None else truth(m, value.core)
    return True


def _agreed(answers: set[bool | None]) -> bool | None:
    return answers.pop() if len(answers) == 1 else None


def known(answer: bool | None) -> Value:
    return FLAG if answer is None else answer


def compare(m: Machine, name: str, left: Value, right: Value, span: Span) -> bool | None:
    if type(left) is Either or type(right) is Either:
        return _agreed({compare(m, name, a, b, span) for a in options(left) for b in options(right)})
    if name in ("Is", "IsNot"):
        answer = _identical(left, right)
    else:
        for side in (left, right):
            if isinstance(side, Unknown) and side.marks:
                m.note_use(side.marks, "structure", "")
        if name in _ORDERINGS:
            left, right = core(left), core(right)
            try:
                return bool(_ORDERINGS[name](left, right)) if is_exact(left) and is_exact(right) else None
            except TypeError:
                return None
        answer = equal(left, right) if name.endswith("Equal") else contains(m, right, left, span)
    return answer if answer is None or "Not" not in name else not answer


def _identical(left: Value, right: Value) -> bool | None:
    if isinstance(right, Unknown):
        left, right = right, left
    if not isinstance(left, Unknown):
        return left is right or (type(left) in CONSTANT_TYPES and type(left) is type(right) and left == right)
    if right is None and (left.kind != "any" or (isinstance(left, Outside) and (left.is_object or _is_name(left)))):
        return False
    return True if _is_name(left) and _is_name(right) and left.origin == right.origin else None  # type: ignore[attr-defined]


def _is_name(value: Value) -> bool:
    """Whether it is something that a library defines, and not something that it computed."""
    return type(value) is Outside and "(" not in value.origin and "[" not in value.origin


def equal(left: Value, right: Value) -> bool | None:
    if type(left) is Either or type(right) is Either:
        return _agreed({equal(a, b) for a in options(left) for b in options(right)})
    if special(left, "__eq__") or special(right, "__eq__"):
        return None
    left, right = core(left), core(right)
    if isinstance(left, Unknown) or isinstance(right, Unknown):
        return _identical(left, right)
    if left is right:
        return True
    if is_exact(left) and is_exact(right):
        return bool(left == right)
    if type(left) is not type(right):
        return None if Instance in (type(left), type(right)) and None not in (left, right) else False
    if type(left) is List and not any(side.data.is_loose or side.data.shuffle for side in (left, right)):
        return equal(tuple(left.data), tuple(right.data)) if is_exact((*left.data, *right.data)) else None
    if isinstance(left, Dict) and all(is_exact((*side.data, *side.data.values())) for side in (left, right)):
        return bool(left.data == right.data)
    return None


def contains(m: Machine, container: Value, item: Value, span: Span) -> bool | None:
    if method := special(container, "__contains__"):
        return truth(m, apply(m, method, span, item))
    container = core(container)
    if isinstance(container, Dict):
        value = look_up(container, item)
        return False if value is MISSING else None if may_be_missing(value) else True
    if type(container) is str:
        return core(item) in container if type(core(item)) is str else None
    if type(container) is range:
        return item in container if type(item) is int else None
    if isinstance(container, Unknown):
        return None
    items = iterate(m, container, span)
    answers = {equal(item, candidate) for candidate in items}
    return True if True in answers and not items.is_loose else None if answers - {False} else False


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
        return sequence(m, items.like(items * max(times, 0)), tuple in kinds, span)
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


def to_text(m: Machine, value: Value, span: Span) -> Value:
    """What `str(value)` gives."""
    if type(value) is str:
        return value
    if type(value) in CONSTANT_TYPES and type(value) is not re.Match:
        return str(value)
    if type(value) is Either:
        return join(*(to_text(m, option, span) for option in value.options))
    if method := special(value, "__str__"):
        return apply(m, method, span)
    if type(value) is Instance and value.cls.members is not None and value.core is None:
        return f"{value.cls.name}.{value.data['name']}"
    if isinstance(core(value), Foreign):
        return Unknown(kind="filled")
    marks = marks_of(value)
    if type(value) in (Set, List) and (shuffle := iterate(m, value, span).shuffle):
        marks += (shuffle,)
    return Unknown(marks, "filled" if getattr(value, "kind", "") == "filled" else "text")


def concatenate(m: Machine, pieces: list[Value], span: Span) -> Value:
    if set(map(type, pieces)) <= {str}:
        size = sum(map(len, pieces))
        m.steps -= size >> 10
        return "".join(pieces) if size <= MAX_TEXT else m.too_large(span)
    is_filled = any(piece for piece in pieces if type(piece) is str)
    return Unknown(marks_of(*pieces), "filled" if is_filled else "text")


def format_value(m: Machine, value: Value, conversion: str | None, spec: Value, span: Span) -> Value:
    """One replacement field of an f-string or of `str.format`."""
    if not spec and conversion in (None, "s"):
        return to_text(m, value, span)
    if type(value) not in CONSTANT_TYPES or type(spec) is not str or "{" in spec:
        return Unknown(marks_of(value, spec), "text")
    if _WIDE_SPEC.search(spec):
        return m.too_large(span)
    try:
        return format(str(value) if conversion == "s" else repr(value) if conversion else value, spec)
    except (TypeError, ValueError, OverflowError):
        return Unknown(kind="text")
