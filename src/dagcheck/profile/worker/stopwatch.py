"""Elapsed and CPU time, with stretches left out."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple


class Times(NamedTuple):
    seconds: float = 0
    cpu_seconds: float = 0

    def plus(self, other: Times) -> Times:
        return Times(self.seconds + other.seconds, self.cpu_seconds + other.cpu_seconds)

    def minus(self, other: Times) -> Times:
        return Times(self.seconds - other.seconds, max(self.cpu_seconds - other.cpu_seconds, 0))


_own_cpu_seconds = 0.0


def discount_this_thread() -> None:
    """Leave out the CPU time that the calling thread has used so far, or a sleep would seem to cost some."""
    global _own_cpu_seconds
    _own_cpu_seconds = time.thread_time()


def _now() -> Times:
    used = os.times()
    return Times(
        time.perf_counter(), time.process_time() + used.children_user + used.children_system - _own_cpu_seconds
    )


def now_without_queueing() -> Times:
    """Linux counts how long the main thread has waited for a core. Elsewhere this is the plain time."""
    queued = 0
    with suppress(OSError), open("/proc/self/schedstat", "rb", buffering=0) as statistics:
        queued = int(statistics.read().split()[1])
    return Times(time.perf_counter() - queued / 1e9)


class Stopwatch:
    """Runs from its creation. Any thread may read it; only the main thread, which does the parse, pauses it."""

    def __init__(self, now: Callable[[], Times] = _now) -> None:
        self._now = now
        # When it would have started had it never paused, and its reading if paused. One value, so no reader sees half.
        self._state: tuple[Times, Times | None] = (now(), None)

    @property
    def is_paused(self) -> bool:
        return self._state[1] is not None

    def read(self) -> Times:
        origin, held = self._state
        return held or self._now().minus(origin)

    @contextmanager
    def paused(self) -> Iterator[None]:
        if self.is_paused or threading.current_thread() is not threading.main_thread():
            yield
            return
        held = self.read()
        self._state = (self._state[0], held)
        try:
            yield
        finally:
            self._state = (self._now().minus(held), None)
