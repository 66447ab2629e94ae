"""A value that stands for whatever a blocked or stubbed call would have returned."""

from __future__ import annotations

import functools
import itertools
import json
import opcode
import re
import sys
import zlib
from collections.abc import Iterator
from typing import Any

from . import sources

MARK = "dagcheck_placeholder"
_SIGNS_OF_SUCCESS = {"status": 200, "status_code": 200, "returncode": 0}
_LONGEST_NAME = 40
_calls = itertools.count(1)


class Placeholder(str):
    """Text that is a valid id, and that also passes for the number 1, a collection of one, a response or a client."""

    @classmethod
    def named(cls, name: object) -> Placeholder:
        """Different names give different text, so that ids made from placeholders clash only if the real ones would."""
        text = re.sub(r"\W", "_", str(name), flags=re.ASCII)
        if len(text) > _LONGEST_NAME:
            text = f"{text[: _LONGEST_NAME - 8]}{zlib.crc32(text.encode()):08x}"
        return cls(f"{MARK}_{text}")

    @classmethod
    def result_of(cls, call: str) -> Placeholder:
        return cls.named(f"{call}_{next(_calls)}")

    def _part(self, key: object) -> Placeholder:
        return self.named(f"{self.removeprefix(MARK + '_')}_{key}")

    def __getattr__(self, name: str) -> Any:
        # Libraries look for attributes to learn what a value is, and must find plain text.
        if name.startswith("__") or not sources.is_project(sys._getframe(1)):
            raise AttributeError(name)
        return _SIGNS_OF_SUCCESS.get(name, self._part(name))

    def __getitem__(self, key: Any) -> Any:
        is_part = isinstance(key, str) or sources.is_project(sys._getframe(1))
        return self._part(key) if is_part else super().__getitem__(key)

    def __iter__(self) -> Iterator[str]:
        caller = sys._getframe(1)
        if not sources.is_project(caller):
            return super().__iter__()
        # `name, schema = row` needs as many items as it has names.
        operation, count = caller.f_code.co_code[caller.f_lasti : caller.f_lasti + 2]
        return map(self._part, range(count if operation == opcode.opmap["UNPACK_SEQUENCE"] else 1))

    def __call__(self, *args: object, **kwargs: object) -> Placeholder:
        return self._part(next(_calls))

    read = __enter__ = __call__

    def __exit__(self, *error: object) -> None:
        return None

    def __int__(self) -> int:
        return 1

    def __float__(self) -> float:
        return 1.0

    def get(self, key: object, default: object = None) -> object:
        return self._part(key) if default is None else default

    def keys(self) -> list[str]:
        return []  # so that `**` adds no argument

    def items(self) -> list[tuple[Placeholder, Placeholder]]:
        return [(self, self)]


def let_json_pass() -> None:
    """Make `json.loads` of a placeholder a placeholder."""
    real = json.loads

    @functools.wraps(real)
    def loads(s: Any, **options: Any) -> Any:
        return Placeholder(s) if isinstance(s, str) and s.startswith(MARK) else real(s, **options)

    json.loads = loads
