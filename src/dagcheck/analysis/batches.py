"""Make the products of many files, in several processes if that pays."""

from __future__ import annotations

import gc
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from dagcheck.analysis import workers
from dagcheck.analysis.checker import Checker
from dagcheck.analysis.products import Product, Stock
from dagcheck.analysis.sharing import Pool
from dagcheck.project.files import Files

GARBAGE_LIMIT = 100_000  # objects
BATCHES_PER_PROCESS = 16  # more would even the load further, but only the files of one batch share what they keep


class Job(NamedTuple):
    checker: Checker
    products: Sequence[Product[Any]]
    files: Files


_job: Job  # of a worker process


def make_all(job: Job, paths: list[str]) -> Iterator[list[Stock]]:
    """For each batch of the files, a stock of each product."""
    processes = workers.processes_for(len(paths))
    size = max(2, len(paths) // (max(processes, 1) * BATCHES_PER_PROCESS))
    batches = [paths[start : start + size] for start in range(0, len(paths), size)]
    if processes < 2:
        pool = Pool()
        yield from (workers.on_deep_stack(_make, job, batch, pool) for batch in batches)
        return
    with workers.pool(processes, _adopt, job) as executor:
        yield from executor.map(_make_adopted, batches)


def _make(job: Job, paths: list[str], pool: Pool) -> list[Stock]:
    made = []
    for path in paths:
        made.append(job.checker.make(job.products, job.files, path, pool))
        if len(paths) > 1 and gc.get_count()[0] > GARBAGE_LIMIT:
            gc.collect(0)  # the collector is off for speed, but a finished evaluation is all cycles
    return [Stock.of(dict(zip(paths, column, strict=True)), job.files) for column in zip(*made, strict=True)]


def _adopt(job: Job) -> None:
    global _job
    _job = job


def _make_adopted(paths: list[str]) -> list[Stock]:
    return workers.on_deep_stack(_make, _job, paths, Pool())
