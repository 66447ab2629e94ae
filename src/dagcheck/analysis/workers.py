"""Where the checking runs: on a thread with a deep stack, and in several processes when there is enough of it."""

from __future__ import annotations

import gc
import os
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

from dagcheck.analysis.checker import Checker, check_all
from dagcheck.project.files import Files

STACK_SIZE = 255 * 1024 * 1024  # the most that Windows allows; only what is used is committed
RECURSION_LIMIT = 30_000
FILES_PER_PROCESS = 12  # with fewer, starting a process costs more than it saves
T = TypeVar("T")
Batch = tuple[Mapping[str, Any], dict[str, object]]

_work: tuple[Checker, Files]


def on_deep_stack(work: Callable[[], T]) -> T:
    """libcst's parser and the evaluator both recurse as deep as the user's code nests."""
    outcome: list[Any] = []

    def run() -> None:
        try:
            outcome.extend((work(), None))
        except BaseException as error:
            outcome.extend((None, error))

    sys.setrecursionlimit(max(sys.getrecursionlimit(), RECURSION_LIMIT))
    usual = threading.stack_size(STACK_SIZE)
    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    threading.stack_size(usual)
    thread.join()
    if outcome[1]:
        raise outcome[1]
    return outcome[0]  # type: ignore[no-any-return]


def check_files(checker: Checker, files: Files, paths: list[str]) -> Iterator[Batch]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    processes = min(cores, len(paths) // FILES_PER_PROCESS, 16)
    if processes < 2 or threading.active_count() > 1:  # a process with threads cannot fork safely
        yield on_deep_stack(lambda: check_all(checker, files, paths))
        return

    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    size = max(2, len(paths) // (processes * 16))
    context = get_context("fork" if sys.platform == "linux" else "spawn")
    with ProcessPoolExecutor(processes, context, _start, (checker, files)) as pool:
        yield from pool.map(_check, (paths[start : start + size] for start in range(0, len(paths), size)))


def _start(checker: Checker, files: Files) -> None:
    global _work
    _work = checker, files
    gc.disable()


def _check(paths: list[str]) -> Batch:
    return on_deep_stack(lambda: check_all(*_work, paths))
