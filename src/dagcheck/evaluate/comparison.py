"""Truth and comparison, each of which may be unknown."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial

from dagcheck.evaluate.calls import apply, special
from dagcheck.evaluate.describing import advice, describe, is_node, is_placeholder
from dagcheck.evaluate.exceptions import Raised
from dagcheck.evaluate.foreign import Foreign
from dagcheck.evaluate.iterating import iterate, stream
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.mappings import is_exact, look_up
from dagcheck.evaluate.names import BUILTINS
from dagcheck.evaluate.uncertainty import may_be_missing, options
from dagcheck.evaluate.values import (
    CONSTANT_TYPES,
    FLAG,
    MISSING,
    REST,
    UNKNOWN,
    Dict,
    Either,
    Instance,
    Items,
    Iterator,
    List,
    Outside,
    Unknown,
    Value,
    core,
    is_view,
)
from dagcheck.snapshot.sites import Span

_ORDERINGS = {
    "LessThan": operator.lt,
    "LessThanEqual": operator.le,
    "GreaterThan": operator.gt,
    "GreaterThanEqual": operator.ge,
}


_PYTHON = (3, UNKNOWN, UNKNOWN)
_PLAIN_TYPES = {
    "types.NoneType",
    *(f"builtins.{kind.__name__}" for kind in (str, bytes, int, float, bool, list, tuple, dict, set)),
}


def truth(m: Machine, value: Value) -> bool | None:
    """Whether the value is true, or None if that is not known."""
    kind = type(value)
    if kind in CONSTANT_TYPES or kind is tuple:
        return bool(value)
    if kind is List:
        is_unsure = value.data.is_loose if value.data else value.data.is_exposed
        return None if is_unsure else bool(value.data)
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
        with m.silenced():  # an option that would fail may be one that never gets here
            return _agreed({compare(m, name, a, b, span) for a in options(left) for b in options(right)})
    if name in ("Is", "IsNot"):
        answer = _identical(left, right)
    else:
        for side in (left, right):
            if isinstance(side, Unknown) and side.marks:
                m.note_use(side.marks, "structure", "")
        if name in _ORDERINGS:
            left, right = _deciding(*(_PYTHON if _is_python(side) else core(side) for side in (left, right)))
            if _have_no_order(left, right):
                message = f"{describe(left)} cannot be compared with {describe(right)}"
                m.fail("TypeError", span, message, advice(left, right))
                return None
            try:
                return bool(_ORDERINGS[name](left, right)) if is_exact(left) and is_exact(right) else None
            except TypeError:
                return None
        if name.endswith("Equal") and Instance in (type(left), type(right)):
            return _ask_objects(m, left, right, span, is_negated=name == "NotEqual")
        answer = equal(left, right) if name.endswith("Equal") else contains(m, right, left, span)
    return answer if answer is None or "Not" not in name else not answer


def _ask_objects(m: Machine, left: Value, right: Value, span: Span, is_negated: bool = False) -> bool | None:
    """`==` or `!=` as the project's classes define them. Task code knows too little of its objects for that."""
    sides = [(left, right), (right, left)]
    if type(left) is type(right) is Instance and left.cls in right.cls.mro[1:]:  # a subclass has the first word
        sides.reverse()
    for one, other in sides:
        negation = special(one, "__ne__") if is_negated else None
        if not (method := negation or special(one, "__eq__")):
            if _is_plain(one) or type(one) in CONSTANT_TYPES:
                continue
            answer = None if special(other, "__ne__") else equal(left, right)
            return answer if answer is None else answer is not is_negated
        if m.run_function:
            return None
        try:
            with m.silenced():
                result = apply(m, method, span, other)
        except Raised:
            return None
        if result is not BUILTINS["NotImplemented"]:
            answer = _agreed({each if type(each) is bool else None for each in options(result)})
            return answer if answer is None or negation else answer is not is_negated
    return (left is right) is not is_negated


def _is_plain(value: Value) -> bool:
    """Whether it is an object to which neither Python nor a library has given an `==`, and not a stand-in for one."""
    if type(value) is not Instance or value.core is not None or REST in value.data:
        return False
    return not (value.cls.base or value.cls.is_open or value.cls.fields is not None)


def _have_no_order(left: Value, right: Value) -> bool:
    return (is_node(left) and is_node(right)) or any(
        type(one) in (int, float) and (type(other) is str or is_placeholder(other))
        for one, other in ((left, right), (right, left))
    )


def _is_python(value: Value) -> bool:
    return type(value) is Outside and value.origin == "sys.version_info"


def _deciding(left: Value, right: Value) -> tuple[Value, Value]:
    """Tuples are ordered by their first difference, whatever follows it."""
    if type(left) is tuple and type(right) is tuple:
        for one, other in zip(left, right, strict=False):
            if equal(one, other) is not True:
                return (one, other) if is_exact((one, other)) else (left, right)
        return len(left), len(right)
    return left, right


def _identical(left: Value, right: Value) -> bool | None:
    if isinstance(right, Unknown):
        left, right = right, left
    if not isinstance(left, Unknown):
        return left is right or (type(left) in CONSTANT_TYPES and type(left) is type(right) and left == right)
    if right is None and (left.kind != "any" or (isinstance(left, Outside) and (left.is_object or _is_name(left)))):
        return False
    if not (type(left) is Outside and type(right) is Outside and _is_name(left) and _is_name(right)):
        return None
    return True if left.origin == right.origin else False if {left.origin, right.origin} <= _PLAIN_TYPES else None


def _is_name(value: Value) -> bool:
    """Whether it is something that a library defines, and not something that it computed."""
    return type(value) is Outside and "(" not in value.origin and "[" not in value.origin


def equal(left: Value, right: Value) -> bool | None:
    if type(left) in CONSTANT_TYPES and type(right) in CONSTANT_TYPES:
        return left is right or bool(left == right)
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
    if is_view(left) or is_view(right):  # it compares as a set
        return None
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
        if value is MISSING:
            return None if getattr(container.data, "is_exposed", False) else False
        return None if may_be_missing(value) else True
    if type(container) is str:
        return core(item) in container if type(core(item)) is str else None
    if type(container) is range:
        return item in container if type(item) is int else None
    if is_placeholder(container):
        m.fail("TypeError", span, f"`in` cannot look into {describe(container)}", advice(container))
    if isinstance(container, Foreign):
        container.searched(m, span)
    if isinstance(container, (Unknown, Foreign)) or type(container) is bytes:
        return None
    source = container if type(container) is Iterator else m.new_list(iterate(m, container, span))
    return finds(m, source, span, partial(_matches, m, item, span))


def _matches(m: Machine, item: Value, span: Span, candidate: Value) -> bool | None:
    if type(item) is type(candidate) is Instance:
        return item is candidate or _ask_objects(m, candidate, item, span)
    return equal(item, candidate)


def finds(m: Machine, source: Value, span: Span, test: Callable[[Value], bool | None]) -> bool | None:
    """Whether some item passes the test. An iterator keeps those after the first that does."""
    answers: set[bool | None] = set()

    def look(item: Value, flags: Items) -> bool:
        passes = test(item)
        answers.add(None if passes and flags.is_loose else passes)
        return True not in answers

    stream(m, source, span, look)
    if None in answers and type(source) is Iterator:  # it may have stopped anywhere
        m.heap.own(source)["taken"] = UNKNOWN
    return True if True in answers else None if None in answers else False
