"""What Airflow's decorators have in common."""

from __future__ import annotations

from collections.abc import Callable

from dagcheck.airflow.state import reject
from dagcheck.airflow.validation.mapping import check_shape
from dagcheck.airflow.validation.names import check_method
from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.calls import call_value
from dagcheck.evaluate.foreign import Foreign, Native, name_of
from dagcheck.evaluate.library.builtin import can_be_called
from dagcheck.evaluate.machine import Machine, Modelled
from dagcheck.evaluate.values import UNKNOWN, Value
from dagcheck.snapshot.sites import Span


def decorator(build: Callable[[Machine, Value, Call], Value]) -> Modelled:
    """A decorator that can be used bare or with arguments. `build` gets the function and the arguments."""

    def modelled(m: Machine, given: Call) -> Value:
        first = given.args[0] if given.args else given.kwargs.get("python_callable")

        def bare(m: Machine) -> Value:
            kwargs = {name: value for name, value in given.kwargs.items() if name != "python_callable"}
            return build(m, first, Call(given.span, [], kwargs, given.spans, given.is_open))

        def applied(m: Machine, call: Call) -> Value:
            # What is not known may be an id or a function. Its next use tells which.
            takes_function = len(call.args) == 1 and not call.kwargs and can_be_called(call.args[0]) is not False
            if can_be_called(first) is None and not takes_function:
                return call_value(m, bare(m), call)
            return build(m, call.get(0), given)

        return bare(m) if can_be_called(first) else Native(applied)

    return modelled


class Decorated(Foreign):
    """A function under `@task` or `@task_group`, with the arguments gathered for it so far."""

    noun = "a decorated function that is not called"
    is_callable = True
    is_iterable = False
    overrides: frozenset[str] = frozenset()  # the settings that `.override()` gave

    def __init__(self, function: Value, settings: Call) -> None:
        self.function = function
        self.settings = settings.with_args([])  # for the operator or the group
        self.fixed = Call(settings.span, [])  # by `.partial()`

    def changed(self, **attributes: Value) -> Decorated:
        other = object.__new__(type(self))
        other.__dict__ = self.__dict__ | attributes
        return other

    def get(self, m: Machine, name: str, span: Span) -> Value:
        if name == "override":
            return Native(self.overridden)
        if name == "partial":
            return Native(lambda m, call: self.changed(fixed=self.checked(m, name, call).over(self.fixed)))
        if name in ("expand", "expand_kwargs"):
            return Native(lambda m, call: self.build(m, self.fixed, self.checked(m, name, call)))
        if name in ("function", "__wrapped__"):
            return self.function
        if name == "__name__":
            return name_of(self.function)
        return check_method(m, "a decorated function", name, ("override", "partial", "expand", "expand_kwargs"), span)

    def overridden(self, m: Machine, call: Call) -> Decorated:
        if call.args and call.is_checked:
            reject(m, "TypeError", call.span, "`override()` takes its arguments only by name", "name each of them")
        return self.changed(settings=call.over(self.settings), overrides=frozenset((*self.overrides, *call.kwargs)))

    def checked(self, m: Machine, method: str, call: Call) -> Call:
        """A call of `partial`, `expand` or `expand_kwargs`."""
        check_shape(m, method, call)
        return call

    def named_settings(self, keyword: str, span: Span) -> Call:
        """The settings, with the function's name as the id unless one is given."""
        settings = self.settings
        name = UNKNOWN if settings.is_open else name_of(self.function)
        return Call(span, [], {keyword: name, **settings.kwargs}, settings.spans, settings.is_open)

    def call(self, m: Machine, call: Call) -> Value:
        return self.build(m, call, None)

    def build(self, m: Machine, call: Call, mapped: Call | None) -> Value:
        raise NotImplementedError
