"""Fitting a call's arguments to a function's parameters."""

from __future__ import annotations

from collections.abc import Sequence

from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.doubt import Doubt
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.uncertainty import join, may_be_missing, present
from dagcheck.evaluate.values import MISSING, REST, UNKNOWN, Bound, Class, Either, Function, Scope, loose
from dagcheck.findings import Link
from dagcheck.signatures import Mismatch, Signature
from dagcheck.snapshot.events import Cause, Failure
from dagcheck.snapshot.sites import Span
from dagcheck.spelling import near_miss


def mismatch(signature: Signature, call: Call) -> Mismatch | None:
    """What is sure to be wrong. A keyword that may be absent is neither one too many, nor missed."""
    found = signature.mismatch(len(call.args), call.kwargs, call.is_open or call.has_hidden_keywords)
    if found and (unsure := [name for name, value in call.kwargs.items() if may_be_missing(value)]):
        return signature.mismatch(len(call.args), call.kwargs.keys() - unsure, is_open=True)
    return found


def mismatch_of_all(signatures: Sequence[Signature], call: Call) -> Mismatch | None:
    """What is wrong for the first signature, if the call fits none of them."""
    problem = mismatch(signatures[0], call) if signatures else None
    return problem if problem and all(mismatch(signature, call) for signature in signatures[1:]) else None


def fail_to_bind(
    m: Machine,
    name: str,
    signature: Signature,
    call: Call,
    problem: Mismatch,
    defined_at: Span | None = None,
    cause: Cause = "crash",
    exception: str = "TypeError",
) -> None:
    """Report the failure of a call to `name`."""
    first = problem.names[0] if problem.names else ""
    if problem.kind == "unexpected":
        meant = near_miss(first, set(signature.keywords) - call.kwargs.keys())
        message = f"`{name}()` takes no `{first}`"
        help = (
            f"did you mean `{meant}`?"
            if meant
            else f"delete the argument{', or add the parameter' if defined_at else ''}"
        )
    elif problem.kind == "repeated":
        message, help = f"`{name}()` gets `{first}` both by position and by name", "pass it once"
    elif problem.kind == "surplus":
        extra = len(call.args) - len(signature.positional)
        message = f"`{name}()` gets {extra} more positional argument{'s' * (extra > 1)} than it takes"
        help = "delete what it does not take, or pass it by name"
    else:
        listed = ", ".join(f"`{each}`" for each in problem.names[:5])
        message, help = (
            f"`{name}()` is called without {listed}",
            f"pass what is missing{', or give it a default' if defined_at else ''}",
        )
    is_written_here = (span := call.spans.get(first)) and span.path == call.span.path and call.span[1:3] <= span[1:3]
    site = m.site(span if span and is_written_here and cause != "crash" else call.span)
    related = (Link(defined_at, "its definition"),) if defined_at else ()
    failure = Failure(cause, exception, message, help, site, f"{name}({first})", related)
    picked = (each for choice in m.choices for each in choice.picked())
    is_chosen = _was_passed_in(m.caller, defined_at) or any(type(each) in (Function, Class) for each in picked)
    m.report(failure, Doubt.SOME if call.is_spread or is_chosen else Doubt.MUCH)


def _was_passed_in(caller: Scope, defined_at: Span | None) -> bool:
    """Then the caller's other arguments may choose how to call it."""
    parameters = caller.function.code.signature.keywords if caller.function else ()
    values = (caller.data.get(name) for name in parameters)
    functions = (value.function if type(value) is Bound else value for value in values)
    return any(type(function) is Function and function.code.span == defined_at for function in functions)


def checked(m: Machine, name: str, signature: Signature, call: Call, defined_at: Span | None = None) -> Call:
    """The call if it fits. If not, that is reported, and what the callee gets is no longer known for sure."""
    if call.is_checked and (problem := mismatch(signature, call)):
        fail_to_bind(m, name, signature, call, problem, defined_at)
        return call.opened()
    return call


def bind(m: Machine, function: Function, call: Call) -> Scope:
    """The scope of a call, holding its parameters."""
    positional, keywords, required, star, double_star = signature = function.code.signature
    args, defaults = call.args, function.defaults
    names = dict(zip(positional, args)) if args else {}  # noqa: B905  (the keyword would cost more than the rest)
    extra, is_suspect = {}, len(args) > len(positional) and not star
    for name, value in call.kwargs.items():
        if name not in keywords:
            extra[name] = value
            continue
        is_suspect = is_suspect or name in names
        names[name] = present(value, defaults.get(name, MISSING)) if type(value) is Either else value
    for name in required:
        is_suspect = is_suspect or name not in names
    is_open = call.is_open
    if is_suspect or (extra and not double_star):
        shown = function.title.removesuffix(".__init__")
        has_other_defaults = "__defaults__" in function.data or "__kwdefaults__" in function.data
        is_open = has_other_defaults or checked(m, shown, signature, call, function.code.span).is_open
        names = dict.fromkeys(required, UNKNOWN) | names
    for name in defaults:
        if name not in names:
            names[name] = join(defaults[name], UNKNOWN) if is_open else defaults[name]
    if star:
        rest = call.positional(len(positional))
        if is_open and not call.is_checked:
            rest.add(loose(UNKNOWN))
        names[star] = m.new_list(rest) if rest.is_loose else tuple(rest)
    if double_star:
        names[double_star] = m.new_dict({**extra, REST: UNKNOWN} if is_open else extra, call.spans)
        if not call.is_checked or call.has_hidden_keywords:
            names[double_star].data.is_exposed = True
    scope = Scope(m.heap.now, names, function.closure, function.closure.module)
    scope.function = function
    scope.receiver = args[0] if args else UNKNOWN
    return scope
