"""Samples of the main thread's stack. A tracer would slow every call that it timed.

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
from typing import NamedTuple

from . import sources, stacks
from .protocol import LOADING
from .recorder import Recorder
from .stopwatch import Times, discount_this_thread

INTERVAL = 0.005
THREAD_INTERVAL_WHILE_COMPUTING = 0.04


class Sample(NamedTuple):
    stage: str  # of Airflow's work on a file
    site: str | None  # the flagged import or call that was running
    stack: stacks.Stack


class Sampler:
    """Also the watchdog: it calls `on_timeout` if it is still running after `timeout` seconds."""

    def __init__(self, recorder: Recorder, timeout: float, on_timeout: Callable[[], None]) -> None:
        self._recorder = recorder
        self._deadline = time.monotonic() + timeout
        self._on_timeout = on_timeout
        self._stage = LOADING
        self._samples: dict[Sample, Times] = {}
        self._charged = Times()  # outside the sites
        self._last_sample = 0.0
        self._charging = threading.Lock()
        self._computed = time.thread_time()  # by the main thread, at the last signal
        self._stopped = threading.Event()

    def start(self) -> None:
        signal.signal(signal.SIGPROF, self._on_signal)
        signal.siginterrupt(signal.SIGPROF, False)
        signal.setitimer(signal.ITIMER_PROF, INTERVAL, INTERVAL)
        threading.Thread(target=self._watch, name="dagcheck-sampler", daemon=True).start()

    def begin(self, stage: str) -> None:
        """The time since the last sample goes to the stage that ends."""
        with self._charging:
            self._add(Sample(self._stage, None, ()), self._owed(math.inf))
            self._stage = stage

    def stop(self) -> dict[Sample, Times]:
        """Outside the sites, the samples add up to the time spent. Inside one, they give only proportions."""
        signal.setitimer(signal.ITIMER_PROF, 0)
        self._stopped.set()
        self.begin(self._stage)
        return self._samples.copy()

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
        if self._recorder.clock.is_paused or not self._charging.acquire(blocking=False):
            return
        try:
            site = self._recorder.running_site
            before, self._last_sample = self._last_sample, self._recorder.clock.read().seconds
            weight = self._owed(at_most) if site is None else Times(self._last_sample - before)
            self._add(Sample(self._stage, site, stacks.capture(frame)), weight)
        finally:
            self._charging.release()

    def _owed(self, at_most: float) -> Times:
        owed = self._recorder.line_clock.read().minus(self._charged)
        share = Times(min(owed.seconds, at_most), owed.cpu_seconds)
        self._charged = self._charged.plus(share)
        return share

    def _add(self, sample: Sample, weight: Times) -> None:
        self._samples[sample] = self._samples.get(sample, Times()).plus(weight)
