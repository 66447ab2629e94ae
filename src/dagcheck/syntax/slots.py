"""Classes declared by their fields, as dataclasses are, in a tenth of the time: every check defines fifty of them."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from types import CodeType, FunctionType
from typing import TYPE_CHECKING, Any, Literal, TypeVar

if TYPE_CHECKING:
    from typing_extensions import dataclass_transform
else:

    def dataclass_transform(**options):
        return lambda decorator: decorator


T = TypeVar("T")
MEMO = "_"  # starts the name of a field that is no parameter, and holds None until the class fills it


def memo(*, default: None = None, init: Literal[False] = False) -> Any:
    """Tells the type checker that a field is no parameter."""


@dataclass_transform(eq_default=False, field_specifiers=(memo,))
def slotted(kind: type[T]) -> type[T]:
    """Give a class a slot for each annotated name, and a constructor that takes those of its base first."""
    own = tuple(kind.__annotations__)
    names = [*getattr(kind, "_slots", ()), *own]
    parameters = [name for name in names if not name.startswith(MEMO)]
    memos = [name for name in names if name.startswith(MEMO)]
    code = _constructor(len(parameters), len(memos))
    code = code.replace(co_varnames=("self", *parameters), co_names=(*parameters, *memos))
    members = {name: value for name, value in vars(kind).items() if name not in (*own, "__dict__", "__weakref__")}
    members.update(__slots__=own, _slots=names, __init__=FunctionType(code, {}))
    return type(kind.__name__, kind.__bases__, members)


def parameters_of(kind: type) -> list[str]:
    return [name for name in vars(kind)["_slots"] if not name.startswith(MEMO)]


@cache
def _constructor(parameters: int, memos: int) -> CodeType:
    """Compiling is what takes the time, so classes of one size share their code but for its names."""
    given = [f"given{number}" for number in range(parameters)]
    steps = [*(f"self.{name} = {name}" for name in given), *(f"self.memo{number} = None" for number in range(memos))]
    made: dict[str, Callable[..., None]] = {}
    exec(f"def __init__(self, {', '.join(given)}): {'; '.join(steps)}", made)
    return made["__init__"].__code__
