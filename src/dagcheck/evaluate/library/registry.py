"""The modelled functions and constants, by origin."""

from __future__ import annotations

from collections.abc import Callable

from dagcheck.evaluate.machine import Modelled
from dagcheck.evaluate.values import Value

FUNCTIONS: dict[str, Modelled] = {}
CONSTANTS: dict[str, Value] = {"typing.TYPE_CHECKING": False, "typing_extensions.TYPE_CHECKING": False}


def models(*origins: str) -> Callable[[Modelled], Modelled]:
    """Register a function under each origin. One without a dot is a builtin, as is a method of a builtin type."""

    def register(function: Modelled) -> Modelled:
        for origin in origins:
            is_builtin = "." not in origin or origin.partition(".")[0] in (
                "str",
                "list",
                "tuple",
                "dict",
                "set",
                "object",
            )
            FUNCTIONS[f"builtins.{origin}" if is_builtin else origin] = function
        return function

    return register
