"""Several processes, for when there is enough work."""

from __future__ import annotations

import gc
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from dagcheck.errors import UsageError
from dagcheck.syntax.stack import on_deep_stack

if TYPE_CHECKING:
    from concurrent.futures import Executor
    from multiprocessing.sharedctypes import Synchronized

MAX_PROCESSES = 8
START_METHOD = "fork" if sys.platform == "linux" else "spawn"
T = TypeVar("T")
R = TypeVar("R")

_share: Callable[[], Any]  # what a worker process of `spread` is to do


def processes_for(files: int) -> int:
    """How many processes this many files are worth. 0 if this one is best left alone."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if cores == 1 or threading.active_count() > 1:  # a process with threads, such as the server, cannot fork safely
        return 0
    if START_METHOD == "fork":
        return min(cores, MAX_PROCESSES, (files + 11) // 12)
    return min(cores, MAX_PROCESSES, files // 24)  # each has to start Python first


def spread(
    work: Callable[[Iterable[T]], R], items: Sequence[T], processes: int, progress: Callable[[int], object]
) -> list[R]:
    """Call `work` once in each process, on a deep stack, with the items that this process gets to first.

    `progress` is told now and then how many are taken.
    """
    if processes < 2:
        return [on_deep_stack(work, _counted(items, progress))]
    from concurrent.futures import wait
    from multiprocessing import get_context

    taken = get_context(START_METHOD).Value("q", 0)
    with pool(processes, _adopt, work, items, taken) as executor:
        shares = [executor.submit(_do_share) for _ in range(processes)]
        try:
            while wait(shares, timeout=0.2).not_done and not any(each.done() and each.exception() for each in shares):
                progress(min(taken.get_obj().value, len(items)))
        finally:
            taken.get_obj().value = len(items)  # after an error or Ctrl-C; a killed worker may still hold the lock
        progress(len(items))
        return [share.result() for share in shares]


def _counted(items: Sequence[T], progress: Callable[[int], object]) -> Iterator[T]:
    for done, item in enumerate(items, 1):
        yield item
        progress(done)


def _adopt(work: Callable[[Iterable[T]], R], items: Sequence[T], taken: Synchronized[int]) -> None:
    def take() -> Iterator[T]:
        while True:
            with taken.get_lock():
                index = taken.value
                taken.value += 1
            if index >= len(items):
                return
            yield items[index]

    global _share
    _share = partial(on_deep_stack, work, take())


def _do_share() -> Any:
    return _share()


@contextmanager
def pool(processes: int, prepare: Callable[..., object], *arguments: Any) -> Iterator[Executor]:
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import get_context

    executor = ProcessPoolExecutor(processes, get_context(START_METHOD), partial(_start, prepare, *arguments))
    try:
        yield executor
    except BrokenProcessPool:
        raise UsageError("a worker process was killed, perhaps for lack of memory; the run is incomplete") from None
    finally:
        executor.shutdown(cancel_futures=True)


def _start(prepare: Callable[..., object], *arguments: Any) -> None:
    import signal

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=_end_with_parent, daemon=True).start()
    gc.disable()
    gc.freeze()
    prepare(*arguments)


def _end_with_parent() -> None:
    """An idle worker would otherwise wait for ever on a parent that was killed."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)
