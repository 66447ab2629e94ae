"""The calls into other modules in which a DAG file's tasks found nothing, kept from one run to the next.

After an edit to that file alone, they would find nothing again. Following them could be a sixth of the check.
"""

from __future__ import annotations

import json
from collections.abc import Iterable
from functools import lru_cache
from hashlib import blake2b

from dagcheck.airflow.task_phase.context import CONTEXT_TEXT, FROM_CONTEXT, ContextMapping, RunObject
from dagcheck.airflow.task_phase.summaries import Circumstances, Key
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.values import Class, Function, Module
from dagcheck.syntax import nodes


class _Nameless(Exception):
    """Another run could not tell this value from a like one."""


class QuietCalls:
    """Those of one DAG file. A call goes by the key of its summary, and is stored as a digest that names no object."""

    def __init__(self, m: Machine, path: str, circumstances: Circumstances) -> None:
        loaded = m.modules.loaded
        self._world = m.modules.world
        # Otherwise the DAG file has a say in what its modules hold.
        self._is_usable = not m.heap.touched and all(
            record.is_shareable and f"data:{path}" not in record.reads for record in loaded.values()
        )
        self._salt = _digest(json.dumps((circumstances, sorted(loaded)), default=sorted).encode())
        self._met: set[Key] = set()

    def has(self, key: Key) -> bool:
        before = self._world.quiet_before
        if is_quiet := bool(self._is_usable and before and self._salted(key) in before):
            self._met.add(key)
        return is_quiet

    def keep(self, more: Iterable[Key]) -> None:
        """These, and those that were met again."""
        if self._is_usable:
            self._world.quiet_now = frozenset(filter(None, map(self._salted, (*self._met, *more))))

    def _salted(self, key: Key) -> bytes | None:
        return (name := _name(key)) and _digest(self._salt + name)


def _digest(text: bytes) -> bytes:
    return blake2b(text, digest_size=8).digest()


@lru_cache(maxsize=1024)
def _name(key: Key) -> bytes | None:
    function, arguments = key  # unlike a function that is passed, this one has its defaults among the arguments
    try:
        plain = _place_of(function) if type(function) is Function else function
        return _digest(json.dumps((plain, arguments), default=_plain).encode())
    except _Nameless:
        return None


def _plain(value: object) -> object:
    """Of what stands for itself in an outline."""
    if isinstance(value, Module) and not value.is_main:
        return value.name, value.path
    if isinstance(value, Function) and not (value.defaults or value.data):  # a loop may give one `def` several
        return _place_of(value)
    if isinstance(value, Class) and value.scope and _is_global(value, value.scope.module):
        return value.scope.module, value.name
    if isinstance(value, nodes.Function):
        return value.start
    if isinstance(value, (RunObject, ContextMapping)):
        return vars(value)
    if isinstance(value, type):
        return value.__name__
    if value is CONTEXT_TEXT or value is FROM_CONTEXT:
        return {"is_text": value is CONTEXT_TEXT}
    raise _Nameless


def _place_of(function: Function) -> object:
    return function.closure.module, function.code, function.body and getattr(function.body, "built", None)


def _is_global(cls: Class, module: Module) -> bool:
    return module.scope.data.get(cls.name) is cls
