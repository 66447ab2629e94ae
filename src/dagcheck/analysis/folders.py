"""Keep one DAG folder's products up to date, evaluating only the files whose inputs have changed."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from dagcheck.analysis.bystanders import as_bystander
from dagcheck.analysis.forms import Forms
from dagcheck.analysis.products import Made, Product, Stock, changed
from dagcheck.analysis.sharing import Pool
from dagcheck.analysis.shelf import Shelf
from dagcheck.cache import Cache
from dagcheck.findings import Level
from dagcheck.project import disk
from dagcheck.project.files import Files
from dagcheck.project.types import DagFolder, Project
from dagcheck.records import NamedTuple

if TYPE_CHECKING:
    from dagcheck.analysis.checker import Checker

Progress = Callable[[str, int, int], None]  # is told what is being done, to how many files so far, and of how many
_NO_ANSWER = object()


class Workshop(NamedTuple):
    """What a project's DAG folders have in common."""

    project: Project
    cache: Cache
    forms: Forms
    needed_next: tuple[str, ...]
    progress: Progress


class Folder:
    def __init__(self, workshop: Workshop, folder: DagFolder, origin: Folder | None) -> None:
        """`origin` is the same folder in another version of the project."""
        self.has_lost_file = False  # the last update found that a file was deleted
        self._workshop = workshop
        self._folder = folder
        self._key = _key(workshop.project, folder)
        self._origin = origin if origin and origin._key == self._key else None
        self._shelves: dict[str, Shelf] = {}  # by product
        self._latest: dict[str, Stock] = {}
        self._checker: Checker | None = None

    def shelf(self, product: Product[Any]) -> Shelf:
        if product.name not in self._shelves:
            self._shelves[product.name] = Shelf(self._workshop.cache, f"{product.name}:{self._folder.path}", self._key)
        return self._shelves[product.name]

    def update(self, products: Sequence[Product[Any]], files: Files) -> list[Stock]:
        stocks = [self._holding(product, files) for product in products]
        stale = [path for path in self._folder.files if any(path not in stock.made for stock in stocks)]
        batches = list(self._make(products, files, stale)) if stale else []
        may_write = self._workshop.cache.may_write
        self.has_lost_file = may_write and any(self.shelf(product).has_lost_file(files) for product in products)
        for index, product in enumerate(products):
            stock, is_consistent = stocks[index].joined([batch[index] for batch in batches])
            # This process asks again what its workers did, so that its own looks at the disk cover the whole run.
            if not is_consistent or (batches and changed(stock.answers, files)):
                # A file was written meanwhile, so no answer can vouch for what was made.
                stock, self._checker = Stock(stock.made, dict.fromkeys(stock.answers, _NO_ANSWER)), None
                disk.dispute()
            elif may_write and not files.buffers:
                self.shelf(product).keep(stock, files)
            stocks[index] = self._latest[product.name] = stock
        return stocks

    def _known(self, product: Product[Any]) -> Iterator[Stock]:
        """Stocks of which some part may hold, the likeliest first."""
        if product.name in self._latest:
            yield self._latest[product.name]
        if self._workshop.cache.may_write or not self._origin:  # a passing version has only the origin's entries
            yield from self.shelf(product).stocks
        if self._origin:
            yield from self._origin._known(product)
            yield from self._origin.shelf(product).replaced  # often just the last commit

    def _holding(self, product: Product[Any], files: Files) -> Stock:
        stock, paths = Stock({}, {}), self._folder.files
        for other in self._known(product):
            stock, _ = stock.joined([other.holding(paths, files)])
            if not (paths := tuple(path for path in paths if path not in stock.made)):
                break
        return stock

    def _make(self, products: Sequence[Product[Any]], files: Files, paths: list[str]) -> Iterator[list[Stock]]:
        """Batches of these files, each with a stock for each product."""
        bystanders = self._bystanders(files, paths)
        yield [Stock.of(bystanders, files)] * len(products)
        if not (paths := [path for path in paths if path not in bystanders]):
            return
        before, quiet = Stock({}, {}), {}
        for other in self._known(products[0]):
            part = other.only(path for path in paths if path not in before.made)
            before, _ = before.joined([part])
            quiet.update(part.quiet_calls(files))
        wanted = {*paths, *(path for path in before.edited(files) if path.endswith(".py"))}
        forms, progress = self._workshop.forms, self._workshop.progress

        from dagcheck.analysis.prefetch import prefetch

        with prefetch(forms, files, wanted, self._folder, partial(progress, "reading")) as is_waiting:
            if is_waiting:
                from dagcheck.analysis.warming import warm_up

                warm_up(self._get_checker(files), products, files, before, self._workshop.needed_next)

        from dagcheck.analysis.batches import Job, make_all

        job = Job(checker := self._get_checker(files), products, files, quiet)
        for batch in make_all(job, paths, lambda done: progress("checking", done, len(paths))):
            checker.note(batch[0].answers)
            yield batch

    def _bystanders(self, files: Files, paths: list[str]) -> dict[str, Made]:
        if not self._workshop.project.cluster.safe_mode:
            return {}
        pool = Pool()
        found = ((path, as_bystander(files, path, self._folder)) for path in paths)
        return {path: Made.of(None, questions, path, pool) for path, questions in found if questions}

    def _get_checker(self, files: Files) -> Checker:
        from dagcheck.analysis.checker import Checker  # none of the evaluator is loaded when nothing has changed

        self._checker = self._checker or Checker(self._workshop.project, self._folder, self._workshop.forms)
        self._checker.catch_up(files)
        return self._checker


def _key(project: Project, folder: DagFolder) -> bytes:
    """What a product depends on besides the files. Levels are applied later, and only the rules that are on count."""
    levels: dict[str, Level] = dict.fromkeys(sorted(project.settings.levels), "note")
    settings = project.settings._replace(levels=levels, fail_on="note")
    layout = project.root.name, folder._replace(files=(), skipped=()), [other.path for other in project.folders]
    return ascii(
        (settings, project.airflow._replace(source=""), project.cluster, project.requirements, layout)
    ).encode()
