"""Make the products of many files, in several processes if that pays."""

from __future__ import annotations

import gc
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

from dagcheck.analysis import workers
from dagcheck.analysis.checker import Checker
from dagcheck.analysis.products import Made, Product, Stock
from dagcheck.analysis.sharing import Pool
from dagcheck.project.files import Files
from dagcheck.syntax.stack import on_deep_stack

# A finished evaluation is all cycles, but freeing it takes a tenth of its time. So a process first uses up this many
# objects, about 100 MB. From then on it collects after each file, which is cheapest while that is in the CPU's cache.
ALLOWANCE = 1_000_000


class Job:
    """One process's part of the work."""

    def __init__(self, checker: Checker, products: Sequence[Product[Any]], files: Files) -> None:
        self.files = files
        self._checker = checker
        self._products = products
        self._pool = Pool()
        self._made: dict[str, list[Made]] = {}
        self._is_collecting = False

    def do(self, paths: list[str]) -> None:
        for path in paths:
            self._is_collecting |= gc.get_count()[0] > ALLOWANCE
            if self._is_collecting:
                gc.collect(0)
            self._made[path] = self._checker.make(self._products, self.files, path, self._pool)

    def stocks(self) -> list[Stock]:
        """One of each product. They are sent only at the end, so that what files have in common is sent once."""
        columns = ({path: each[index] for path, each in self._made.items()} for index in range(len(self._products)))
        return [Stock.of(column, self.files) for column in columns]


def make_all(job: Job, paths: list[str], progress: Callable[[int], object]) -> list[list[Stock]]:
    """The stocks that each process made. Large files go first, so that the processes tend to finish together."""
    largest_first = sorted(paths, key=lambda path: -len(job.files.source(path)))
    if (processes := workers.processes_for(len(paths))) < 2:
        return [on_deep_stack(_alone, job, largest_first, progress)]
    with workers.crew(processes, job) as crew:
        for done, _ in enumerate(crew.deal(Job.do, deque(largest_first), most=1), 1):
            progress(done)
        return crew.ask_all(Job.stocks)


def _alone(job: Job, paths: list[str], progress: Callable[[int], object]) -> list[Stock]:
    for done, path in enumerate(paths, 1):
        job.do([path])
        progress(done)
    return job.stocks()
