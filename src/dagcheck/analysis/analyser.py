"""The way in: a project's report, or any other product of its files."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, TypeVar, cast

from dagcheck.analysis.claims import CHECK
from dagcheck.analysis.folders import Folder, Progress, Workshop
from dagcheck.analysis.forms import Forms
from dagcheck.analysis.merging import merge
from dagcheck.analysis.products import Product, Stock
from dagcheck.cache import Cache
from dagcheck.findings import Report
from dagcheck.project.files import Files
from dagcheck.project.types import Project
from dagcheck.syntax.ahead import Ahead

T = TypeVar("T")


class Analyser:
    """It may be run many times, and keeps in memory what it has parsed and found."""

    def __init__(
        self,
        project: Project,
        use_cache: bool = True,
        needed_next: Iterable[str] = (),
        progress: Progress = lambda stage, done, total: None,
        origin: Analyser | None = None,
        ahead: Ahead | None = None,
    ) -> None:
        """`needed_next` names modules that the caller will use, to be imported if there is time to spare."""
        self.project = project
        # The working tree and a commit each have their part of the cache. Any other tree is a passing one.
        is_passing = project.source is not None and not project.commit
        self.cache: Cache = Cache(str(project.root), use_cache, "commit" if project.commit else "", is_passing)
        self.forms: Forms = Forms(self.cache, origin.forms if origin else None, ahead)
        self.files = Files(project.tree, {}, self.cache)  # as the last run saw them
        self._workshop = Workshop(project, self.cache, self.forms, tuple(needed_next), progress)
        origins = origin._folders if origin else {}
        self._folders: dict[str, Folder] = {
            folder.path: Folder(self._workshop, folder, origins.get(folder.path)) for folder in project.folders
        }

    def at(self, project: Project) -> Analyser:
        """For another version of this project, such as a commit. What holds for both is not worked out again."""
        return Analyser(project, self.cache.is_on, progress=self._workshop.progress, origin=self)

    def run(self, buffers: Mapping[str, bytes] = MappingProxyType({}), also: Sequence[Product[Any]] = ()) -> Report:
        """Check the files as they are now. The products in `also` are made from the same evaluations, for `made`."""
        self.files = Files(self.project.tree, buffers, self.cache)
        stocks = self._update([CHECK, *also])
        results = [_values(CHECK, stock) for stock in stocks]
        return merge(self.project, self.files, results, lambda asked: {p for s in stocks for p in s.askers(asked)})

    def made(self, product: Product[T]) -> dict[str, T]:
        """The product of each file that Airflow parses or that may make a DAG, as any last run saw the files."""
        return {path: value for stock in self._update([product]) for path, value in _values(product, stock).items()}

    def _update(self, products: Sequence[Product[Any]]) -> list[Stock]:
        """Each folder's stock of the first product."""
        folders = self._folders.values()
        stocks = [folder.update(products, self.files)[0] for folder in folders]
        if self.cache.may_write:  # once a file is deleted or no longer used, nothing that was learnt from it may stay
            read = [path for stock in stocks for path in stock.read()]
            has_lost = self.forms.keep_only(read) or any(folder.has_lost_file for folder in folders)
            if has_lost:
                names = [name for folder in folders for product in products for name in folder.shelf(product).names]
                self.cache.keep_only([*names, *map(self.forms.name, read)])
            if has_lost or self.forms.has_news:
                self.cache.note_sources(sorted({path for path in read if path.endswith(".py")}))
                self.forms.has_news = False
        return stocks


def _values(product: Product[T], stock: Stock) -> dict[str, T]:
    return {path: cast("T", value) for path in sorted(stock.made) if (value := stock.made[path].value) is not None}
