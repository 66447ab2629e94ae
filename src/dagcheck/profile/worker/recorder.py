"""The running account of one parse."""

from __future__ import annotations

import sys
import threading
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from . import sources
from .protocol import Line, Tally
from .stopwatch import Stopwatch, Times, now_without_queueing


class Visit:
    """One stay in a site."""

    def __init__(self, site_id: str, tally: Tally, started: Times) -> None:
        self.site_id = site_id
        self.tally = tally
        self.started = started
        self.in_other_sites = Times()
        self.was_blocked = False
        self.modules_before = len(sys.modules)


class Recorder:
    def __init__(self) -> None:
        self.parsing = False
        self.secrets: set[str] = set()  # values that no report may show
        self.inputs: set[str] = set()
        self.environment: set[str] = set()
        self.made_up: set[Line] = set()  # the lines that got a placeholder or a refusal, a plugin's included
        self._reset()

    def _reset(self) -> None:
        self.clock = Stopwatch()
        self.line_clock = Stopwatch()  # stands still inside a site, so that no time is counted twice
        self.unqueued_clock = Stopwatch(now_without_queueing)
        self.sites: dict[str, Tally] = {}
        self._in_main_thread: dict[str, Times] = {}  # by site; other threads overlap with it
        self.interceptions: Counter[tuple[Line, str, str, str]] = Counter()
        self.changed_files: set[str] = set()  # real ones, of which a copy was changed instead
        self._visits: defaultdict[int, list[Visit]] = defaultdict(list)  # by thread, innermost last
        self._main_visits = self._visits[threading.get_ident()]

    @property
    def running_site(self) -> str | None:
        """The one that the main thread is in."""
        return next((visit.site_id for visit in self._main_visits[-1:]), None)

    def begin_parse(self) -> None:
        self._reset()
        self.parsing = True

    @contextmanager
    def off_the_clock(self) -> Iterator[None]:
        with self.clock.paused(), self.line_clock.paused(), self.unqueued_clock.paused():
            yield

    @contextmanager
    def visit(self, site_id: str, calls: int = 1) -> Iterator[Visit]:
        unvisited = Tally(calls=0, seconds=0, cpu_seconds=0, stood_in=False, imported=False, raised=False)
        tally = self.sites.setdefault(site_id, unvisited)
        tally["calls"] += calls
        visits = self._visits[threading.get_ident()]
        with self.line_clock.paused():
            visit = Visit(site_id, tally, self.clock.read())
            visits.append(visit)
            try:
                yield visit
            except Exception:
                tally["raised"] = True
                raise
            finally:
                self._leave(visits)

    def _leave(self, visits: list[Visit]) -> None:
        visit = visits.pop()
        elapsed = self.clock.read().minus(visit.started)
        own = elapsed.minus(visit.in_other_sites)
        visit.tally["seconds"] += own.seconds
        visit.tally["cpu_seconds"] += own.cpu_seconds
        if visits is self._main_visits:
            self._in_main_thread[visit.site_id] = self._in_main_thread.get(visit.site_id, Times()).plus(own)
        visit.tally["imported"] |= len(sys.modules) > visit.modules_before
        if visits:
            visits[-1].in_other_sites = visits[-1].in_other_sites.plus(elapsed)

    def leave_all(self) -> None:
        """Charge the sites that a parse is stuck in with their time so far."""
        for visits in list(self._visits.values()):
            while visits:
                self._leave(visits)

    def site_times(self) -> dict[str, Times]:
        """The main thread's, with the timers' own time shared among them, so that none is left unexplained."""
        times = self._in_main_thread.copy()
        timed = sum(each.seconds for each in times.values())
        scale = self.clock.read().minus(self.line_clock.read()).seconds / timed if timed else 1
        return {site: Times(each.seconds * max(scale, 1), each.cpu_seconds) for site, each in times.items()}

    def intercept(self, kind: str, target: str, answer: str) -> None:
        """Note that the running call did not reach the real thing."""
        line = sources.current_line()
        if line is not None:
            self.interceptions[line, kind, target, answer] += 1
            if answer in ("blocked", "placeholder"):
                self.made_up.add(line)
        for visit in self._visits[threading.get_ident()][-1:]:
            visit.tally["stood_in"] = True
            visit.was_blocked |= answer == "blocked"
