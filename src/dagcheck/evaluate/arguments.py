"""The arguments of a call."""

from __future__ import annotations

from collections.abc import Mapping

from dagcheck.evaluate.uncertainty import present
from dagcheck.evaluate.values import NO_SPANS, UNKNOWN, Items, Value, loose
from dagcheck.snapshot.sites import Span


class Call:
    """The arguments of one call."""

    __slots__ = (
        "args",
        "has_hidden_keywords",
        "is_checked",
        "is_open",
        "is_spread",
        "kwargs",
        "span",
        "spans",
        "spilled",
    )

    def __init__(
        self,
        span: Span,
        args: list[Value],
        kwargs: dict[str, Value] | None = None,
        spans: Mapping[str, Span] = NO_SPANS,
        is_open: bool = False,
        is_checked: bool = False,
        is_spread: bool = False,
        has_hidden_keywords: bool = False,
        spilled: Items | None = None,
    ) -> None:
        self.span = span
        self.args = args
        self.kwargs = {} if kwargs is None else kwargs
        self.spans = spans
        self.is_open = is_open  # an unknown `*` or `**` may pass more
        self.is_checked = is_checked  # these are all that the callee gets, so it is a fault if they do not fit
        self.is_spread = is_spread  # some come from `*` or `**`
        self.has_hidden_keywords = has_hidden_keywords  # a library adds some, which only `**kwargs` shows
        self.spilled = spilled  # positional arguments whose positions are not known

    def get(self, index: int, name: str = "", default: Value = None) -> Value:
        if index < len(self.args):
            return self.args[index]
        absent = UNKNOWN if self.is_open else default
        return present(self.kwargs[name], absent) if name in self.kwargs else absent

    def with_args(self, args: list[Value]) -> Call:
        return Call(
            self.span, args, self.kwargs, self.spans,
            self.is_open, self.is_checked, self.is_spread, self.has_hidden_keywords, self.spilled,
        )  # fmt: skip

    def positional(self, start: int = 0) -> Items:
        items = Items(self.args[start:])
        if self.spilled:
            items.add(self.spilled)
        if type(self.args) is Items and self.args.shuffle:
            items.shuffle = items.shuffle or self.args.shuffle
        return items

    def over(self, earlier: Call) -> Call:
        """These arguments added to earlier ones, as `functools.partial` does."""
        kwargs, spans = {**earlier.kwargs, **self.kwargs}, {**earlier.spans, **self.spans}
        result = Call(self.span, earlier.args + self.args, kwargs, spans, self.is_open or earlier.is_open)
        result.is_checked, result.is_spread = self.is_checked, self.is_spread or earlier.is_spread
        if earlier.spilled:
            result.args, result.spilled = earlier.args, loose(*earlier.spilled, *self.positional())
        elif self.spilled:
            result.spilled = self.spilled
        return result

    def opened(self) -> Call:
        """The same, but with any further arguments."""
        result = self.with_args(self.args)
        result.is_open, result.is_checked = True, False
        return result


class Produced(Span):
    """The span of an argument whose value a call has just produced."""

    callee: Value
