"""Where work runs: on a thread with a deep stack, and in several processes when there is enough of it."""

from __future__ import annotations

import gc
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from dagcheck.errors import UsageError

if TYPE_CHECKING:
    from concurrent.futures import Executor

STACK_SIZE = 255 * 1024 * 1024  # the most that Windows allows; only what is used is committed
RECURSION_LIMIT = 30_000
MAX_PROCESSES = 8
START_METHOD = "fork" if sys.platform == "linux" else "spawn"
T = TypeVar("T")


def on_deep_stack(work: Callable[..., T], *arguments: Any) -> T:
    """libcst's parser and the evaluator both recurse as deep as the user's code nests."""
    outcome: list[Any] = []

    def run() -> None:
        try:
            outcome.extend((work(*arguments), None))
        except BaseException as error:
            outcome.extend((None, error))

    # Python 3.11 keeps frames in small chunks, and maps and unmaps one whenever a call crosses its end. One
    # oversized frame at the bottom leaves a large chunk for the rest, which saves a tenth of the evaluation.
    run.__code__ = run.__code__.replace(co_stacksize=70_000)
    sys.setrecursionlimit(max(sys.getrecursionlimit(), RECURSION_LIMIT))
    usual = threading.stack_size(STACK_SIZE)
    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    threading.stack_size(usual)
    thread.join()
    if outcome[1]:
        raise outcome[1]
    return outcome[0]  # type: ignore[no-any-return]


def processes_for(files: int) -> int:
    """How many processes this many files are worth. 0 if this one is best left alone."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if cores == 1 or threading.active_count() > 1:  # a process with threads, such as the server, cannot fork safely
        return 0
    if START_METHOD == "fork":
        return min(cores, MAX_PROCESSES, (files + 11) // 12)
    return min(cores, MAX_PROCESSES, files // 24)  # each has to start Python first


@contextmanager
def pool(processes: int, prepare: Callable[..., object], *arguments: Any) -> Iterator[Executor]:
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import get_context

    executor = ProcessPoolExecutor(processes, get_context(START_METHOD), partial(_start, prepare, *arguments))
    try:
        yield executor
    except BrokenProcessPool:
        raise UsageError("a worker process was killed, perhaps for want of memory; the run is incomplete") from None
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
