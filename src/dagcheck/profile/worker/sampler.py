"""Time by line, from samples of the main thread's stack. A tracer would slow every call that it timed.

A CPU timer's signal samples the parse while it computes, and a thread while it waits. Neither would do alone: a
wall-clock signal cuts native waits short, and a thread stalls the parse whenever it takes the interpreter's lock.
"""

from __future__ import annotations

import math
import signal
import threading
import time
from collections.abc import Callable
from types import FrameType

from . import sources
from .protocol import Line, LineTime
from .recorder import Recorder
from .stopwatch import Times, discount_this_thread

INTERVAL = 0.005
THREAD_INTERVAL_WHILE_COMPUTING = 0.04


class Sampler:
    """Also the watchdog: it calls `on_timeout` if it is still running after `timeout` seconds."""

    def __init__(self, recorder: Recorder, timeout: float, on_timeout: Callable[[], None]) -> None:
        self._clock = recorder.line_clock
        self._deadline = time.monotonic() + timeout
        self._on_timeout = on_timeout
        self._lines: dict[Line, Times] = {}
        self._charged = Times()
        self._charging = threading.Lock()
        self._computed = time.thread_time()  # by the main thread, at the last signal
        self._stopped = threading.Event()

    def start(self) -> None:
        signal.signal(signal.SIGPROF, self._on_signal)
        signal.siginterrupt(signal.SIGPROF, False)
        signal.setitimer(signal.ITIMER_PROF, INTERVAL, INTERVAL)
        threading.Thread(target=self._watch, name="dagcheck-sampler", daemon=True).start()

    def stop(self) -> list[LineTime]:
        signal.setitimer(signal.ITIMER_PROF, 0)
        self._stopped.set()
        return [
            LineTime(path=path, line=line, seconds=times.seconds, cpu_seconds=times.cpu_seconds)
            for (path, line), times in self._lines.copy().items()
        ]

    def _on_signal(self, _signal: int, frame: FrameType | None) -> None:
        before, self._computed = self._computed, time.thread_time()
        self._charge(frame, at_most=self._computed - before)

    def _watch(self) -> None:
        interval, computed = INTERVAL, self._computed
        while not self._stopped.wait(interval):
            discount_this_thread()
            self._charge(sources.main_frame())
            interval = INTERVAL if computed == self._computed else THREAD_INTERVAL_WHILE_COMPUTING
            computed = self._computed
            if time.monotonic() > self._deadline:
                self._on_timeout()

    def _charge(self, frame: FrameType | None, at_most: float = math.inf) -> None:
        """A sample weighs the time since the last, so native code that let none be taken still gets its due."""
        if self._clock.is_paused or not self._charging.acquire(blocking=False):
            return
        try:
            owed = self._clock.read().minus(self._charged)
            share = Times(min(owed.seconds, at_most), owed.cpu_seconds)
            self._charged = self._charged.plus(share)
            line = sources.innermost_line(frame)
            if line is not None:
                self._lines[line] = self._lines.get(line, Times()).plus(share)
        finally:
            self._charging.release()
