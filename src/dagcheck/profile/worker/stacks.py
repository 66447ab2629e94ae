"""What the parse was doing at one instant, in a form that is cheap to take and to count."""

from __future__ import annotations

import sys
from types import CodeType, FrameType
from typing import NamedTuple, Union

from . import sources

_IMPORTING = sys.modules["_frozen_importlib"]._find_and_load.__code__
_IMPORT_MACHINERY = frozenset({"importlib", "_frozen_importlib", "_frozen_importlib_external", "zipimport"})


class Function:
    """One for each code object, because those are slow to hash."""

    def __init__(self, frame: FrameType) -> None:
        self.code: CodeType = frame.f_code
        self.module = str(frame.f_globals.get("__name__"))
        self.path = sources.project_path(self.code.co_filename)
        is_plumbing = self.module in _IMPORT_MACHINERY or self.module.startswith("importlib._bootstrap")
        # A library's top level is shown as the import that ran it.
        self.is_hidden = self.path is None and (
            is_plumbing or sources.is_worker(frame) or self.code.co_name == "<module>"
        )


class ProjectStep(NamedTuple):
    function: Function
    path: str
    line: int
    offset: int  # of the instruction


class LibraryStep(NamedTuple):
    function: Function
    owner: type | None = None  # of a method that the project called


class ImportStep(NamedTuple):
    module: str


Step = Union[ProjectStep, LibraryStep, ImportStep]  # noqa: UP007 (evaluated, on Python 3.9)
Stack = tuple[Step, ...]  # outermost first

_functions: dict[int, Function] = {}


def capture(frame: FrameType | None) -> Stack:
    """From the project's outermost frame, or if it has none, from what the worker called."""
    steps: list[Step] = []
    start = None
    callee = None
    for caller in sources.stack(frame):
        function = _functions.get(id(caller.f_code)) or _functions.setdefault(id(caller.f_code), Function(caller))
        if function.path is not None:
            if callee is not None:
                steps[-1] = LibraryStep(_functions[id(callee.f_code)], _owner(callee))
            line = caller.f_lineno or function.code.co_firstlineno
            steps.append(ProjectStep(function, function.path, line, caller.f_lasti))
            start, callee = len(steps), None
        elif function.code is _IMPORTING:
            steps.append(ImportStep(str(caller.f_locals.get("name"))))
            callee = None
        elif not function.is_hidden:
            steps.append(LibraryStep(function))
            callee = caller
    return tuple(steps[:start][::-1])


def _owner(frame: FrameType) -> type | None:
    names = frame.f_locals
    owner = type(names["self"]) if "self" in names else names.get("cls")
    return owner if isinstance(owner, type) else None
