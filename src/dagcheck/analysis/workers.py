"""Share work among several processes, when there is enough of it."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from pickle import UnpicklingError
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from dagcheck.errors import UsageError
from dagcheck.forking import FORKS, cores
from dagcheck.syntax.stack import on_deep_stack

if TYPE_CHECKING:
    from dagcheck.analysis.processes import Line

MAX_PROCESSES = 8
START_METHOD = "fork" if FORKS else "spawn"
FILES_EACH = 12  # that are worth one more process
S = TypeVar("S")
T = TypeVar("T")
R = TypeVar("R")


def processes_for(files: int) -> int:
    """How many processes this many files are worth. 0 if this one is best left alone."""
    most = min(cores(), MAX_PROCESSES)
    if most == 1 or threading.active_count() > 1:  # a process with threads, such as the server, cannot fork safely
        return 0
    if START_METHOD == "fork":
        return min(most, (files + FILES_EACH - 1) // FILES_EACH)
    return min(most, files // (2 * FILES_EACH))  # each has to start Python first


def import_once(modules: Iterable[str]) -> None:
    """Here, where the processes that are forked later would each do it."""
    for name in modules if START_METHOD == "fork" else ():
        import_module(name)


def spread(work: Callable[[S, list[T]], R], state: S, items: Sequence[T], cost: float = 1) -> list[R]:
    """The results of batches, for work too short to be worth spawning. An item costs so many times a file's check."""
    processes = processes_for(int(len(items) * cost)) if START_METHOD == "fork" else 0
    if processes < 2:
        return [on_deep_stack(work, state, list(items))]
    with crew(processes, state) as workers:
        return list(workers.deal(work, deque(items), 1 + len(items) // (4 * processes)))


@contextmanager
def crew(processes: int, state: S, modules: Collection[str] = ()) -> Iterator[Crew[S]]:
    """Each process has a copy of the state, and has imported the modules."""
    from dagcheck.analysis.processes import forked, spawned

    start = forked if START_METHOD == "fork" else spawned
    with start(processes, partial(on_deep_stack, _serve, state), modules) as lines:
        yield Crew(lines)


class Crew(Generic[S]):
    """Processes that call functions on their own state. Only a function's name is sent, so it cannot be a local one."""

    def __init__(self, lines: list[Line]) -> None:
        self._lines = lines

    def deal(self, work: Callable[[S, list[T]], R], queue: deque[T], most: int) -> Iterator[R]:
        """Hand out batches of at most so many items, the first at once. The queue may grow as the results are read."""

        def batch_for(line: Line) -> list[T]:
            # Batches shrink with the queue, so that the processes finish together.
            size = min(most, len(queue), 1 + len(queue) // (2 * len(self._lines)))
            return [queue.popleft() for _ in range(size)]

        return self._keep_busy(work, batch_for)

    def share_out(self, work: Callable[[S, list[T]], R], shares: Iterable[Iterable[T]]) -> Iterator[R]:
        """Each process works through a share of its own, item by item, and then helps with the end of the longest."""
        queues = dict(zip(self._lines, map(deque, shares), strict=True))

        def batch_for(line: Line) -> list[T]:
            if queues[line]:
                return [queues[line].popleft()]
            return [longest.pop()] if (longest := max(queues.values(), key=len)) else []

        return self._keep_busy(work, batch_for)

    def _keep_busy(self, work: Callable[[S, list[T]], R], batch_for: Callable[[Line], list[T]]) -> Iterator[R]:
        from dagcheck.analysis.processes import with_news

        idle = list(self._lines)

        def hand_out() -> None:
            while idle and (batch := batch_for(idle[-1])):
                _ask(idle.pop(), work, batch)

        def results() -> Iterator[R]:
            while busy := [line for line in self._lines if line not in idle]:
                for line in with_news(busy):
                    result = _answer(line)
                    idle.append(line)
                    hand_out()
                    yield result
                    hand_out()

        hand_out()
        return results()

    def ask_all(self, work: Callable[[S], R]) -> list[R]:
        for line in self._lines:
            _ask(line, work)
        return [_answer(line) for line in self._lines]


def _ask(line: Line, work: Callable[..., object], *arguments: object) -> None:
    with suppress(OSError):  # if the process is gone, `_answer` will say so
        line.send((work, arguments))


def _answer(line: Line) -> Any:
    try:
        result, error = line.recv()
    except (EOFError, OSError, UnpicklingError):
        raise UsageError("a worker process was killed, perhaps for lack of memory; the run is incomplete") from None
    if error:
        raise error
    return result


def _serve(state: object, line: Line) -> None:
    with suppress(EOFError, OSError, UnpicklingError):  # until the parent is done, or gone
        while True:
            work, arguments = line.recv()
            try:
                line.send((work(state, *arguments), None))
            except (UsageError, OSError) as error:
                line.send((None, error))
            except Exception:
                from traceback import format_exc

                line.send((None, RuntimeError(f"in a worker process:\n{format_exc()}")))
