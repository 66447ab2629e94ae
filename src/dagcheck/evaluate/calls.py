"""Calling things: functions, classes, and whatever comes from outside."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import ParamSpec, TypeVar

from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.binding import bind, checked
from dagcheck.evaluate.contents import escape, marks_of
from dagcheck.evaluate.describing import describe, tolerance
from dagcheck.evaluate.foreign import Deferred, Foreign
from dagcheck.evaluate.handing import hand_over
from dagcheck.evaluate.machine import GOES_ON, MAX_DEPTH, Exhausted, Machine
from dagcheck.evaluate.mappings import is_exact
from dagcheck.evaluate.uncertainty import join
from dagcheck.evaluate.values import (
    CONSTANT_TYPES,
    MISSING,
    UNKNOWN,
    Bound,
    Class,
    Descriptor,
    Dict,
    Either,
    Function,
    Instance,
    Iterator,
    List,
    Module,
    Outside,
    Producer,
    Scope,
    Set,
    Take,
    Unknown,
    Value,
    core,
)
from dagcheck.signatures import Signature
from dagcheck.snapshot.sites import Span, Trail

MAX_ORIGIN = 300  # characters; no catalogue entry is that long
_NEVER_CALLABLE = {*CONSTANT_TYPES, tuple, List, Dict, Set, Module}
# Calls to these are known to leave their arguments as they are.
OBSERVERS = ("logging.", "builtins.", "pprint.", "json.", "yaml.", "warnings.", "structlog.", "airflow.", "loguru.")
P = ParamSpec("P")
T = TypeVar("T")


def call_value(m: Machine, callee: Value, call: Call) -> Value:
    kind = type(callee)
    while kind is Bound:
        callee, call = callee.function, call.with_args([callee.receiver, *call.args])
        kind = type(callee)
    if m.watcher:
        m.watcher.using(m, callee, call.span)
    if kind is Function:
        return call_function(m, callee, call)
    if kind is Outside:
        if m.host.check_call(m, callee, call):
            return opaque_result(m, None, call)
        modelled = m.host.functions.get(callee.origin)
        return modelled(m, call) if modelled else m.host.call(m, callee, call)
    if kind is Class:
        if type(hook := of_metaclass(callee, "__call__")) is Function:  # as a singleton's
            return call_value(m, hook, call.with_args([callee, *call.args]))
        return instantiate(m, callee, call)
    if isinstance(callee, Foreign):
        return callee.call(m, call)
    if kind is Either:
        return m.each(callee, partial(call_value, m, call=call))
    if kind is Descriptor:
        return call_value(m, callee.function, call)
    if kind is Instance and (method := special(callee, "__call__")):
        return call_value(m, method, call)
    if kind is Instance and isinstance(callee.core, Foreign) and not callee.core.is_iterable and _is_closed(callee.cls):
        return callee.core.call(m, call)
    if call.is_checked and kind in _NEVER_CALLABLE:
        help = "call a name inside it" if kind is Module else "check for a missing comma or `return`, or drop the `()`"
        m.fail("TypeError", call.span, f"{describe(callee)} cannot be called", help, despite=tolerance(callee))
    m.host.call_unknown(m, callee if isinstance(callee, Unknown) else UNKNOWN, call)
    return opaque_result(m, callee, call)


def _is_closed(cls: Class) -> bool:
    """Whether it has nothing but what the project and its one library base give it."""
    return not cls.is_open and len(cls.library_bases) == 1


def apply(m: Machine, callee: Value, span: Span, *args: Value) -> Value:
    """A call that Python or a library makes, perhaps with more arguments than we know of."""
    return call_value(m, callee, Call(span, list(args)))


def special(instance: Value, name: str) -> Bound | None:
    """A dunder method that the project defines."""
    if type(instance) is not Instance or (method := instance.cls.find(name)) is MISSING:
        return None
    return Bound(method, instance)


def opaque_result(m: Machine, callee: Value, call: Call) -> Unknown:
    """The result of a call that cannot be followed, which derives from all that went in."""
    m.risks += 1
    given = [*call.args, *call.kwargs.values(), *(call.spilled or ())]
    marks = escape(given)
    is_outside = type(callee) is Outside
    if not (is_outside and callee.origin.startswith(OBSERVERS) and "." not in callee.origin.partition("builtins.")[2]):
        for value in given:
            hand_over(m, value)
    if isinstance(callee, Unknown) and callee.marks:
        m.note_use(callee.marks, "code", "")
        marks = marks_of(callee, Unknown(marks))
    if type(callee) is Outside and len(callee.origin) < MAX_ORIGIN:
        return callee.derived("()", marks, call)
    return Unknown(marks)


def call_function(m: Machine, function: Function, call: Call) -> Value:
    scope = bind(m, function, call)
    code = function.code
    if m.run_function:
        return m.run_function(m, scope, call.span)
    if m.guesses and code in m.record.entered and m.gives_up(call.span):
        return opaque_result(m, None, call)
    if code.is_generator:
        run = traced(m, partial(_generate, m, scope, call.span))
        return Iterator(m.heap.now, Producer(run, can_resume=False, has_effects=True))
    if code.is_async:
        return Deferred(traced(m, partial(enter, m, scope, call.span)))
    return enter(m, scope, call.span)


def _generate(m: Machine, scope: Scope, span: Span, take: Take) -> None:
    scope.take_yield = take
    enter(m, scope, span)


def traced(m: Machine, work: Callable[P, T]) -> Callable[P, T]:
    """Work for later, which is traced to where it was set up."""
    trail = m.trail

    def force(*args: P.args, **kwargs: P.kwargs) -> T:
        current, m.trail = m.trail, trail
        try:
            return work(*args, **kwargs)
        finally:
            m.trail = current

    return force


def resumed(m: Machine, work: Callable[P, T]) -> Callable[P, T]:
    """Work that a generator will run at its `yield`, as if the generator had been left for it."""
    outside = m.trail, m.depth, m.handlers, m.running.copy()

    def resume(*args: P.args, **kwargs: P.kwargs) -> T:
        inside = m.trail, m.depth, m.handlers, m.running
        m.trail, m.depth, m.handlers, m.running = outside
        try:
            return work(*args, **kwargs)
        finally:
            m.trail, m.depth, m.handlers, m.running = inside

    return resume


def awaited(value: Value) -> Value:
    return value.force() if type(value) is Deferred else UNKNOWN if type(value) is Instance else value


def enter(m: Machine, scope: Scope, span: Span) -> Value:
    """Run the body of the function that the scope was bound for."""
    function = scope.function
    assert function
    code, running = function.code, m.running
    first_guard = running.get(function)
    if first_guard is None:
        running[function] = m.guard
    elif len(m.guard) > len(first_guard) + 2 or (m.guard != first_guard and m.depth > 40):
        return UNKNOWN  # recursion on unknown data never bottoms out, and has shown all that it does by now
    trail = m.trail
    m.trail = Trail(trail, span, function.title)
    m.depth += 1
    try:
        m.record.entered.add(code)
        if m.depth > MAX_DEPTH:
            raise Exhausted(f"calls nest more than {MAX_DEPTH} deep")
        m.spend()
        ending = m.run(code.body, scope)
    finally:
        m.trail, scope.is_over = trail, True
        m.depth -= 1
        if first_guard is None:
            del running[function]
    if not ending:
        return None
    if ending & GOES_ON:
        return join(*scope.returns, None)
    return scope.returns[0] if len(scope.returns) == 1 else join(*scope.returns)


def of_metaclass(cls: Class, name: str) -> Value:
    metaclass = cls.find("<metaclass>") if cls.is_open else None
    return metaclass.find(name) if type(metaclass) is Class else MISSING


def instantiate(m: Machine, cls: Class, call: Call) -> Value:
    if cls.members is not None:
        return _member_by_value(m, cls, call)
    if cls.is_open:
        call = call.with_args(call.args)
        call.is_checked = False
    if (new := cls.find("__new__")) is MISSING:
        left = cls.abstract and cls.undefined()
        if left and call.is_checked and not cls.base:
            message = f"`{cls.name}` does not define `{left[0]}`, which is abstract"
            return m.fail("TypeError", call.span, message, "define it, or use a subclass that does", subject=cls.name)
        instance = Instance(m.heap.now, cls, m.site(call.span))
        if not cls.base and cls.find("__init__") is MISSING:
            checked(m, cls.name, Signature(), call)
    else:
        instance = call_value(m, new, call.with_args([cls, *call.args]))
        if type(instance) is not Instance or cls not in instance.cls.mro:
            return instance
    initialise(m, instance, call, after=None)
    m.host.after_init(m, cls, instance)
    return instance


def _member_by_value(m: Machine, cls: Class, call: Call) -> Value:
    wanted, members = core(call.get(0)), list((cls.members or {}).values())
    if match := next((each for each in members if each is wanted or each.data["value"] == wanted), None):
        return match
    values = [member.data["value"] for member in members]
    if type(wanted) is str and len(call.args) == 1 and cls.find("_missing_") is MISSING and is_exact(tuple(values)):
        message = f"`{wanted[:80]}` is not a value of `{cls.name}`"
        return m.fail_to_find("ValueError", call.span, message, wanted, values, "add it, or use one of its values")
    return opaque_result(m, None, call)


def initialise(m: Machine, instance: Instance, call: Call, after: Class | None) -> None:
    """Run the first `__init__` in the method resolution order, or the first one past `after`."""
    mro = instance.cls.mro
    rest = mro[mro.index(after) + 1 :] if after and after in mro else mro
    for index, ancestor in enumerate(rest):
        if type(ancestor) is Class:
            if (init := ancestor.data.get("__init__")) is not None:
                if instance.cls.base and type(init) is Function:
                    call = m.host.before_init(m, instance, init, call)
                call_value(m, init, call.with_args([instance, *call.args]))
                return
        elif type(ancestor) is Outside:
            modelled = m.host.functions.get(ancestor.origin)
            if modelled and ancestor.origin.startswith(("builtins.", "collections.")):
                instance.core = modelled(m, call)
            else:
                m.host.init_base(m, instance, ancestor, call)
            # A library's mixin may stand before the base that matters, and may have passed on other arguments.
            if instance.core is not None or index == len(rest) - 1:
                return
            call = call.with_args(call.args)
            call.is_checked = False
        else:
            m.host.call_unknown(m, UNKNOWN, call)
            opaque_result(m, None, call)
            return
