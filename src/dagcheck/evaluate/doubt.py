"""How far the values in an arm of an unknown condition can be trusted."""

from __future__ import annotations

import re
from enum import IntEnum
from functools import cache
from typing import Literal

from dagcheck.evaluate.uncertainty import options
from dagcheck.evaluate.values import CONSTANT_TYPES, Class, Function, Module, Outside, Scope, Unknown, Value
from dagcheck.records import NamedTuple
from dagcheck.syntax import nodes

_ASKS_TYPE = re.compile(
    r"(?:\b(?:callable|hasattr|isinstance|is\w*class|signature|type)\(|^match (?=.*: .*[(\[{]))(\w*)"
)
_ASKS_PYTHON = re.compile(r"\bsys\.(version|hexversion)")


class Doubt(IntEnum):
    """How likely it is that the arm at hand never runs with the values that we have for it.

    A test that is unknown to us may be the very thing that keeps a bad value out, as in
    `if mode == "db": connection.run()`. So each kind of failure is reported only up to some degree of doubt.
    """

    NONE = 0  # it is sure to run
    SLIGHT = 1  # under a test at the top level, which cannot be about a caller's arguments
    SOME = 2  # under a test in a function
    MUCH = 3  # under a test of a loop's own variables, in an `except`, or for one of several possible values
    NEVER = 4  # Python does not run it, though we look at it


class Choice(NamedTuple):
    """What the arms of a fork stand for."""

    kind: Literal["test", "round", "option", "except"]
    test: nodes.Test | None = None
    scope: Scope | None = None  # of the test
    first_holds: bool = True  # the test is true in the first arm

    def doubt(self, is_in_loop: bool, is_in_function: bool) -> Doubt:
        if self.kind == "round":
            return Doubt.SLIGHT
        if not self.test or (is_in_loop and self._variables()):
            return Doubt.MUCH
        return Doubt.SOME if is_in_function else Doubt.SLIGHT

    @property
    def asks_type(self) -> bool:
        return bool(self.test and _ASKS_TYPE.search(self.test.text))

    def picked(self) -> list[Value]:
        """The values of the variables whose type the test asks for."""
        asked = _ASKS_TYPE.findall(self.test.text) if self.test else []
        return [scope.data[name] for name, scope in self._reads() if name in asked] if asked else []

    def may_guard(self) -> bool:
        """Whether the test is about data that we know. Then it is unknown only to us, and may keep that data out."""
        asks_type = self.asks_type  # which we may know of an unknown value
        return bool(self.test and _ASKS_PYTHON.search(self.test.text)) or any(
            not isinstance(each, Unknown) or (asks_type and _has_known_type(each))
            for each in self._variables(with_local_code=asks_type)
        )

    def looks_at(self, value: Value) -> bool:
        return any(each is value for each in self._variables())

    def _variables(self, with_local_code: bool = False) -> list[Value]:
        """What the test reads, apart from code and from settings such as `IS_PRODUCTION`."""
        return [
            scope.data[name]
            for name, scope in self._reads()
            if (with_local_code and scope.function) or not _is_fixed(name, scope.data[name])
        ]

    def _reads(self) -> list[tuple[str, Scope]]:
        found = []
        for name in _names(self.test.text) if self.test else ():
            scope = self.scope
            while scope and name not in scope.data:
                scope = scope.parent
            if scope:
                found.append((name, scope))
        return found


@cache
def _names(text: str) -> list[str]:
    return re.findall(r"""(?<![\w.'"])\w+""", text)


def _has_known_type(value: Unknown) -> bool:
    return value.kind != "any" or type(value) is Outside or hasattr(value, "sample")


def _is_fixed(name: str, value: Value) -> bool:
    if isinstance(value, (Function, Class, Module)) or (type(value) is Outside and "(" not in value.origin):
        return True
    return name.isupper() and all(type(each) in CONSTANT_TYPES or isinstance(each, Unknown) for each in options(value))


OPTION, UNWRITTEN_TEST = Choice("option"), Choice("test")
