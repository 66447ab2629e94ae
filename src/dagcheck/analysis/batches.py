"""Make the products of many files, in several processes if that pays."""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterator, Mapping, Sequence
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

    def __init__(
        self, checker: Checker, products: Sequence[Product[Any]], files: Files, quiet: Mapping[str, frozenset[bytes]]
    ) -> None:
        self.files = files
        self._checker = checker
        self._products = products
        self._quiet = quiet
        self._pool = Pool()
        self._made: dict[str, list[Made]] = {}
        self._is_collecting = False

    def do(self, paths: list[str]) -> None:
        for path in paths:
            self._is_collecting |= gc.get_count()[0] > ALLOWANCE
            if self._is_collecting:
                gc.collect(0)
            quiet = self._quiet.get(path, ())
            self._made[path] = self._checker.make(self._products, self.files, path, self._pool, quiet)

    def stocks(self) -> list[Stock]:
        """One of each product. They are sent only at the end, so that what files have in common is sent once."""
        columns = ({path: each[index] for path, each in self._made.items()} for index in range(len(self._products)))
        return [Stock.of(column, self.files) for column in columns]


def make_all(job: Job, paths: list[str], progress: Callable[[int], object]) -> list[list[Stock]]:
    """The stocks that each process made."""
    if (processes := workers.processes_for(len(paths))) < 2:
        return [on_deep_stack(_alone, job, paths, progress)]
    with workers.crew(processes, job) as crew:
        for done, _ in enumerate(crew.share_out(Job.do, _shares(job.files, paths, processes)), 1):
            progress(done)
        return crew.ask_all(Job.stocks)


def _shares(files: Files, paths: list[str], count: int) -> Iterator[list[str]]:
    """Neighbours stay together, as they import the same modules. Large files go first, so that all finish together."""
    paths = sorted(paths)
    for number in range(count):
        share = paths[number * len(paths) // count : (number + 1) * len(paths) // count]
        yield sorted(share, key=lambda path: -len(files.source(path)))


def _alone(job: Job, paths: list[str], progress: Callable[[int], object]) -> list[Stock]:
    for done, path in enumerate(paths, 1):
        job.do([path])
        progress(done)
    return job.stocks()
