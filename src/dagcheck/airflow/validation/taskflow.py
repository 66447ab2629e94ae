"""Whether the call of a `@task` function fits the function, which Airflow checks as it makes the task."""

from __future__ import annotations

from dagcheck.airflow.state import reject, state_of
from dagcheck.airflow.validation.faults import Given, did_you_mean
from dagcheck.airflow.validation.mapping import check_mappable
from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.binding import fail_to_bind, mismatch
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.uncertainty import may_be_missing
from dagcheck.evaluate.values import CONSTANT_TYPES, MISSING, Function, Value
from dagcheck.snapshot.sites import Span
from dagcheck.snapshot.values import Map


def check_function(m: Machine, function: Value, span: Span) -> None:
    """What `@task` is given."""
    if _is_plain(function) and "self" in function.code.signature.keywords:
        help = "make it a `@staticmethod`, or define it inside the method that uses it"
        reject(m, "TypeError", span, "`@task` cannot be used on a function that takes `self`", help, "self")


def check_call(m: Machine, function: Value, call: Call, defaults: Map | None) -> None:
    """`defaults` are the `default_args` in force, which fill the function's parameters too. None if not known."""
    if not _is_plain(function) or not call.is_checked:
        return
    library, code = state_of(m).library, function.code
    signature, context = code.signature, library.index.words("context").sometimes
    takes_context = not (context.isdisjoint(signature.keywords) and context.isdisjoint(signature.positional))
    if takes_context and not _check_context_parameters(m, function, call):
        return
    if (problem := mismatch(signature, call)) and problem.kind == "missing":
        is_supplied = (lambda name: True) if defaults is None else defaults.may_hold
        required = tuple(name for name in signature.required if name not in context and not is_supplied(name))
        problem = mismatch(signature._replace(required=required), call)
    if not problem:
        if defaults and defaults.values:
            _check_filled_twice(m, function, call, defaults)
        return
    if problem.kind == "unexpected" and (name := problem.names[0]) in library.task_parameters:
        message, help = f"`{code.name}()` takes no `{name}`", f"write `{code.name}.override({name}=...)(...)`"
        Given.of(m, call).refuse(name, "TypeError", message, help)
    else:
        fail_to_bind(m, code.name, code.signature, call, problem, code.span, cause="argument")


def refuse_override(m: Machine, settings: Call, name: str) -> None:
    """The decorator passes its own value of this setting as well."""
    if not may_be_missing(settings.kwargs[name]):
        message = f"Airflow cannot take `{name}` from `override()`"
        Given.of(m, settings).refuse(name, "TypeError", message, f"write `@task({name}=...)` on the function")


def _check_filled_twice(m: Machine, function: Function, call: Call, defaults: Map) -> None:
    signature = function.code.signature
    for name in signature.positional[: len(call.args)]:
        if name in signature.keywords and not may_be_missing(defaults.values.get(name, MISSING)):
            message = f"`{function.code.name}()` gets `{name}` both by position and from `default_args`"
            reject(m, "TypeError", call.span, message, f"pass it as `{name}=...`, or rename the parameter", name)


def check_mapping(m: Machine, function: Value, method: str, call: Call, has_context: bool = True) -> None:
    """The keywords of `partial` and `expand`. A group's function has no context."""
    if not _is_plain(function) or not call.is_checked:
        return
    given, signature = Given.of(m, call), function.code.signature
    context = state_of(m).library.index.words("context").always if has_context else ()
    for name in given.sure_names():
        if name in context and state_of(m).library.airflow.oldest >= (2, 3):
            message = f"`{name}` is a key of the task's context, which `{method}()` cannot set"
            given.refuse(name, "ValueError", message, "rename the parameter")
        elif name not in signature.keywords and not signature.double_star:
            is_setting = name in state_of(m).library.task_parameters
            otherwise = "pass it to `override()`" if is_setting else "delete the argument, or add the parameter"
            message = f"`{function.code.name}()` takes no `{name}`"
            given.refuse(name, "TypeError", message, did_you_mean(name, signature.keywords, otherwise))
    if method == "expand" and not signature.double_star:
        check_mappable(given)


def _is_plain(function: Value) -> bool:
    """Airflow reads the signature of what a wrapper wraps, and a function may be given another."""
    return type(function) is Function and not function.data


def _check_context_parameters(m: Machine, function: Function, call: Call) -> bool:
    """Whether they are in order. Airflow gives each the default None, as if that were written in the signature."""
    library, signature = state_of(m).library, function.code.signature
    context = library.index.words("context").always
    names = [name for name in signature.keywords if name in context]
    for name in names if library.airflow.oldest >= (2, 9) else ():
        if (default := function.defaults.get(name)) is not None and type(default) in CONSTANT_TYPES:
            message = f"`{name}` is a key of the task's context, so its default must be `None`"
            reject(m, "ValueError", call.span, message, "rename the parameter, or make its default `None`", name)
            return False
    first = next((index for index, name in enumerate(signature.positional) if name in context), None)
    if first is None or not (library.airflow.oldest >= (2, 8) and library.airflow.newest < (3, 2)):
        return True
    optional = library.index.words("context").sometimes
    late = [name for name in signature.positional[first:] if name in signature.required and name not in optional]
    if late:
        name = signature.positional[first]
        message = f"`{name}` is a key of the task's context, so it cannot come before `{late[0]}`, which has no default"
        reject(m, "ValueError", call.span, message, "rename the parameter, or move it to the end", name)
    return not late
