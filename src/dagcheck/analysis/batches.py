"""Make the products of many files, in several processes if that pays."""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from dagcheck.analysis import workers
from dagcheck.analysis.checker import Checker
from dagcheck.analysis.products import Made, Product, Stock
from dagcheck.analysis.sharing import Pool
from dagcheck.project.files import Files
from dagcheck.records import NamedTuple

# A finished evaluation is all cycles, but freeing it takes a tenth of its time. So a process first uses up this many
# objects, about 100 MB. From then on it collects after each file, which is cheapest while that is in the CPU's cache.
ALLOWANCE = 1_000_000


class Job(NamedTuple):
    checker: Checker
    products: Sequence[Product[Any]]
    files: Files

    def do(self, paths: Iterable[str]) -> list[Stock]:
        """A stock of each product."""
        pool = Pool()
        made: dict[str, list[Made]] = {}
        is_collecting = False
        for path in paths:
            if is_collecting := is_collecting or gc.get_count()[0] > ALLOWANCE:
                gc.collect(0)
            made[path] = self.checker.make(self.products, self.files, path, pool)
        columns = ({path: each[index] for path, each in made.items()} for index in range(len(self.products)))
        return [Stock.of(column, self.files) for column in columns]


def make_all(job: Job, paths: list[str], progress: Callable[[int], object]) -> list[list[Stock]]:
    """The stocks that each process made. Large files go first, so that the processes tend to finish together."""
    largest_first = sorted(paths, key=lambda path: -len(job.files.source(path)))
    return workers.spread(job.do, largest_first, workers.processes_for(len(paths)), progress)
