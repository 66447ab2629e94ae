"""Check many files, in several processes if that pays."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from typing import Any

from dagcheck.analysis import workers
from dagcheck.analysis.checker import Checker
from dagcheck.project.files import Files

GARBAGE_LIMIT = 100_000  # objects
# The results by path, and the answers that they rest on as one process read them.
Batch = tuple[dict[str, Any], dict[str, object]]

_work: tuple[Checker, Files]  # of a worker process


def check_files(checker: Checker, files: Files, paths: list[str]) -> Iterator[Batch]:
    processes = workers.processes_for(len(paths))
    if processes < 2:
        yield workers.on_deep_stack(_check, checker, files, paths)
        return
    size = max(2, len(paths) // (processes * 32))
    with workers.pool(processes, _adopt, checker, files) as pool:
        yield from pool.map(_check_adopted, (paths[start : start + size] for start in range(0, len(paths), size)))


def _check(checker: Checker, files: Files, paths: list[str]) -> Batch:
    results = {}
    for path in paths:
        results[path] = checker.check(files, path)
        if len(paths) > 1 and gc.get_count()[0] > GARBAGE_LIMIT:
            gc.collect(0)  # the collector is off for speed, but a finished model is all cycles
    answers = {question: files.answer(question) for result in results.values() for question in result.questions}
    return {path: tuple(result) for path, result in results.items()}, answers


def _adopt(checker: Checker, files: Files) -> None:
    global _work
    _work = checker, files


def _check_adopted(paths: list[str]) -> Batch:
    return workers.on_deep_stack(_check, *_work, paths)
