"""Replace built-in functions so that code cannot tell."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Callable, Mapping
from types import BuiltinFunctionType
from typing import Any

_Function = Callable[..., Any]


class Builtin:
    """Unlike a Python function, it takes no `self` when it is kept on a class."""

    def __init__(self, real: _Function, replacement: _Function) -> None:
        functools.update_wrapper(self, real)
        self._name = real.__name__
        self._replacement = replacement

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._replacement(*args, **kwargs)

    def __reduce__(self) -> str:
        return self._name  # pickled and copied by name


def replace_everywhere(replacements: Mapping[_Function, _Function]) -> None:
    """Also in the modules that have imported a function already."""
    builtins = {real: Builtin(real, replacement) for real, replacement in replacements.items()}
    # Up to Python 3.10, pathlib keeps the functions on a class.
    for owner in (*sys.modules.values(), getattr(sys.modules.get("pathlib"), "_NormalAccessor", None)):
        for name, value in list(getattr(owner, "__dict__", {}).items()):
            if isinstance(value, BuiltinFunctionType) and value in builtins:
                setattr(owner, name, builtins[value])
    for supported in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks, os.supports_effective_ids):
        supported.update([builtin for real, builtin in builtins.items() if real in supported])
