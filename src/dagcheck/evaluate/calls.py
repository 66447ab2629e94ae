"""Calling things: functions, classes, and whatever comes from outside."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.contents import escape, marks_of
from dagcheck.evaluate.foreign import Deferred, Foreign, Pending
from dagcheck.evaluate.machine import GOES_ON, MAX_DEPTH, MAX_ITEMS, Exhausted, Machine
from dagcheck.evaluate.uncertainty import join, present
from dagcheck.evaluate.values import (
    MISSING,
    REST,
    UNKNOWN,
    Bound,
    Class,
    Descriptor,
    Either,
    Function,
    Instance,
    Items,
    Iterator,
    Outside,
    Scope,
    Unknown,
    Value,
    core,
)
from dagcheck.model import Span

MAX_ORIGIN = 300  # characters; no catalogue entry is that long


def call_value(m: Machine, callee: Value, call: Call) -> Value:
    kind = type(callee)
    if kind is Function:
        return call_function(m, callee, call)
    if kind is Bound:
        return call_value(m, callee.function, call.with_args([callee.receiver, *call.args]))
    if kind is Outside:
        modelled = m.host.functions.get(callee.origin)
        return modelled(m, call) if modelled else m.host.call(m, callee, call)
    if isinstance(callee, Foreign):
        return callee.call(m, call)
    if kind is Class:
        return instantiate(m, callee, call)
    if kind is Either:
        return m.each(callee, partial(call_value, m, call=call))
    if kind is Descriptor:
        return call_value(m, callee.function, call)
    if kind is Instance and (method := special(callee, "__call__")):
        return call_value(m, method, call)
    m.host.call_unknown(m, callee or UNKNOWN, call)
    return opaque_result(m, callee, call)


def apply(m: Machine, callee: Value, span: Span, *args: Value) -> Value:
    return call_value(m, callee, Call(span, list(args)))


def special(instance: Value, name: str) -> Bound | None:
    """A dunder method that the project defines."""
    method = instance.cls.find(name) if type(instance) is Instance else MISSING
    return None if method is MISSING else Bound(method, instance)


def opaque_result(m: Machine, callee: Value, call: Call) -> Unknown:
    """The result of a call that cannot be followed, which derives from all that went in."""
    m.doubts += 1
    given = (*call.positional(), *call.kwargs.values())
    escape(given)
    marks = marks_of(callee, *given)
    if isinstance(callee, Unknown) and callee.marks:
        m.note_use(callee.marks, "code", "")
    if type(callee) is Outside and len(callee.origin) < MAX_ORIGIN:
        return Outside(f"{callee.origin}()", marks)
    return Unknown(marks)


def call_function(m: Machine, function: Function, call: Call) -> Value:
    scope = bind(m, function, call)
    code = function.code
    if code.is_generator:
        return lazy_items(m, partial(_yielded, m, scope, call.span))
    if code.is_async:
        return Deferred(_traced(m, partial(enter, m, scope, call.span)))
    return enter(m, scope, call.span)


def lazy_items(m: Machine, work: Callable[[], Items]) -> Iterator:
    return Iterator(m.heap.now, Items([Pending(_traced(m, work))]))


def _traced(m: Machine, work: Callable[[], Value]) -> Callable[[], Value]:
    """Work for later, which is traced to where it was set up."""
    trail = m.trail

    def force() -> Value:
        current, m.trail = m.trail, trail
        try:
            return work()
        finally:
            m.trail = current

    return force


def awaited(value: Value) -> Value:
    return value.force() if type(value) is Deferred else value


def _yielded(m: Machine, scope: Scope, span: Span) -> Items:
    items, guard = Items(), m.guard

    def take(value: Value) -> None:
        if len(items) >= MAX_ITEMS:
            raise Exhausted(f"a generator yields more than {MAX_ITEMS:,} items")
        items.append(value)
        items.is_loose = items.is_loose or m.guard != guard

    scope.take_yield = take
    enter(m, scope, span)
    return items


def bind(m: Machine, function: Function, call: Call) -> Scope:
    """The scope of a call, holding its parameters."""
    signature, args = function.code.signature, call.args
    names = dict(zip(signature.positional, args, strict=False))
    extra = {}
    for name, value in call.kwargs.items():
        if name not in signature.keywords:
            extra[name] = value
        elif type(value) is Either:
            names[name] = present(value, function.defaults.get(name, MISSING))
        else:
            names[name] = value
    for name, value in function.defaults.items():
        if name not in names:
            names[name] = join(value, UNKNOWN) if call.is_open else value
    if len(names) < len(signature.keywords):
        names = dict.fromkeys(signature.keywords, UNKNOWN) | names
    if signature.star:
        names[signature.star] = (
            m.new_list(rest) if (rest := call.positional(len(signature.positional))).is_loose else tuple(rest)
        )
    if signature.double_star:
        names[signature.double_star] = m.new_dict({**extra, REST: UNKNOWN} if call.is_open else extra, call.spans)
    scope = Scope(m.heap.now, names, function.closure, function.closure.module)
    scope.function = function
    scope.receiver = args[0] if args else UNKNOWN
    return scope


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
    m.trail = (trail, span, code.name if function.body is None else f"{code.span.scope}.{code.name}")
    m.depth += 1
    try:
        if m.enters_once and code.span in m.record.entered:
            return UNKNOWN
        m.record.entered.add(code.span)
        if m.depth > MAX_DEPTH:
            raise Exhausted(f"calls nest more than {MAX_DEPTH} deep")
        m.spend()
        ending = m.run(code.body, scope)
    finally:
        m.trail = trail
        m.depth -= 1
        if first_guard is None:
            del running[function]
    if not ending:
        return None
    if ending & GOES_ON:
        return join(*scope.returns, None)
    return scope.returns[0] if len(scope.returns) == 1 else join(*scope.returns)


def instantiate(m: Machine, cls: Class, call: Call) -> Value:
    if cls.members is not None:
        wanted = core(call.get(0))
        matches = [member for member in cls.members.values() if member.data["value"] == wanted]
        return matches[0] if matches else opaque_result(m, None, call)
    if (new := cls.find("__new__")) is MISSING:
        instance = Instance(m.heap.now, cls, m.site(call.span))
    else:
        instance = call_value(m, new, call.with_args([cls, *call.args]))
        if type(instance) is not Instance:
            return instance
    initialise(m, instance, call, after=None)
    return instance


def initialise(m: Machine, instance: Instance, call: Call, after: Class | None) -> None:
    """Run the first `__init__` in the method resolution order, or the first one past `after`."""
    mro = instance.cls.mro
    rest = mro[mro.index(after) + 1 :] if after in mro else mro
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
            # A library's mixin may stand before the base that matters.
            if instance.core is not None or index == len(rest) - 1:
                return
        else:
            m.host.call_unknown(m, UNKNOWN, call)
            opaque_result(m, None, call)
            return
