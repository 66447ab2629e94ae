"""Time by line, from a thread that looks at the main one's stack. A tracer would slow every call that it timed."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable

from . import sources
from .protocol import Line, LineTime
from .recorder import Recorder
from .stopwatch import Times, discount_this_thread

INTERVAL = 0.005


class Sampler(threading.Thread):
    """Also the watchdog: it calls `on_timeout` if it is still running after `timeout` seconds."""

    def __init__(self, recorder: Recorder, timeout: float, on_timeout: Callable[[], None]) -> None:
        super().__init__(name="dagcheck-sampler", daemon=True)
        self._recorder = recorder
        self._timeout = timeout
        self._on_timeout = on_timeout
        self._lines: dict[Line, Times] = {}
        self.finished = threading.Event()

    def run(self) -> None:
        deadline = time.monotonic() + self._timeout
        clock = self._recorder.line_clock
        last = Times()
        while not self.finished.wait(INTERVAL):
            discount_this_thread()
            if not clock.is_paused:
                # Weighing by the clock keeps the time of native code that let no sample be taken.
                line = sources.innermost_line(sources.main_frame())
                now = clock.read()
                if line is not None:
                    self._lines[line] = self._lines.get(line, Times()).plus(now.minus(last))
                last = now
            if time.monotonic() > deadline:
                self._on_timeout()

    def lines(self) -> list[LineTime]:
        return [
            LineTime(path=path, line=line, seconds=times.seconds, cpu_seconds=times.cpu_seconds)
            for (path, line), times in self._lines.copy().items()
        ]
