"""The calls into other modules in which a DAG file's tasks found nothing, kept from one run to the next.

After an edit to that file alone, they would find nothing again. Following them would be a sixth of the check.
"""

from __future__ import annotations

import json
from collections.abc import Hashable, Iterable
from functools import lru_cache
from hashlib import blake2b

from dagcheck.airflow.task_phase.context import CONTEXT_TEXT, ContextMapping, RunObject
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.values import Class, Function, Module
from dagcheck.syntax import nodes


class _Nameless(Exception):
    """Another run could not tell this value from a like one."""


class QuietCalls:
    """Each is given by the key of its summary."""

    def __init__(self, m: Machine, path: str) -> None:
        records = m.modules.loaded.values()
        self._is_usable = not m.heap.touched and all(
            each.is_shareable and f"data:{path}" not in each.reads for each in records
        )
        self._world = m.modules.world
        roots, has_changed, _ = m.setup
        self._circumstances = _digest((roots, sorted(has_changed), sorted(m.modules.loaded)))
        before = self._world.quiet_calls
        self._before = before if self._is_usable and self._circumstances in before else frozenset()
        self._met: set[bytes | None] = set()

    def has(self, key: Hashable) -> bool:
        if is_quiet := bool(self._before) and _name(key) in self._before:
            self._met.add(_name(key))
        return is_quiet

    def keep(self, more: Iterable[Hashable]) -> None:
        """These, and those that were met again."""
        names = frozenset(filter(None, (*self._met, *map(_name, more)))) if self._is_usable else frozenset()
        self._world.quiet_calls = names and names | {self._circumstances}


@lru_cache(maxsize=1024)
def _name(key: Hashable) -> bytes | None:
    try:
        return _digest(key)
    except _Nameless:
        return None


def _digest(value: object) -> bytes:
    return blake2b(json.dumps(value, default=_plain).encode(), digest_size=8).digest()


def _plain(value: object) -> object:
    """Of what stands for itself in an outline."""
    if isinstance(value, Module) and not value.is_main:
        return value.name, value.path
    if isinstance(value, Function):
        return value.closure.module, value.code, value.body and getattr(value.body, "built", None)
    if isinstance(value, Class) and value.scope and _is_global(value, value.scope.module):
        return value.scope.module, value.name
    if isinstance(value, nodes.Function):
        return value.start
    if isinstance(value, (Module, Class)):
        raise _Nameless
    if isinstance(value, (RunObject, ContextMapping)):
        return vars(value)
    return value.__name__ if isinstance(value, type) else {"is_text": value is CONTEXT_TEXT}


def _is_global(cls: Class, module: Module) -> bool:
    return module.scope.data.get(cls.name) is cls
