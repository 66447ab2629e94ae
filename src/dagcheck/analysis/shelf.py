"""One product of one DAG folder in the cache, kept so that an edit costs no more to store than it changed."""

from __future__ import annotations

from functools import cached_property

from dagcheck.analysis.products import Stock
from dagcheck.analysis.results import Result
from dagcheck.cache import Cache, pack, unpack
from dagcheck.project.files import Files

MAX_ADDITIONS = 6  # each makes every run a little slower, until the whole is written again


class Shelf:
    """One stock of the whole folder, and what later runs have added. Each has its own answers to vouch for it."""

    def __init__(self, cache: Cache, name: str, key: bytes) -> None:
        self._cache = cache
        self._key = key
        self.names = self._whole, self._added = name, f"{name}:added"  # of its entries
        self.replaced: list[Stock] = []  # those that it held before the whole was last written

    @cached_property
    def stocks(self) -> list[Stock]:
        """The newest first."""
        whole = self._cache.load(self._whole, self._key)
        return [*map(unpack, self._additions), whole or Stock({}, {})]

    @cached_property
    def _additions(self) -> list[bytes]:
        return self._cache.load(self._added, self._key) or []

    def has_lost_file(self, files: Files) -> bool:
        """Whether it holds anything that was learnt from a file that is now deleted."""
        read = (path for stock in self.stocks for path in stock.read() if type(stock.answers[f"data:{path}"]) is bytes)
        return any(type(files.digest(path)) is not bytes for path in read)

    def keep(self, stock: Stock, files: Files) -> None:
        """Store a stock of the whole folder."""
        kept = {id(made) for each in self.stocks for made in each.made.values()}
        news = stock.only([path for path, made in stock.made.items() if id(made) not in kept])
        is_full = len(self._additions) == MAX_ADDITIONS or len(news.made) > len(stock.made) // 4
        must_forget = self.has_lost_file(files) or not _traces(stock).issuperset(
            set().union(*map(_traces, self.stocks))
        )
        if must_forget or (news.made and is_full):
            self._cache.store(self._whole, self._key, stock)
            self.replaced, self.stocks, self._additions = self.stocks, [stock], []
        elif news.made:
            self.stocks, self._additions = [news, *self.stocks], [pack(news), *self._additions]
        else:
            return
        self._cache.store(self._added, self._key, self._additions)


def _traces(stock: Stock) -> set[str]:
    """The files that it has read and the credentials that it has seen, which must not outlast their use."""
    results = (made.value for made in stock.made.values() if isinstance(made.value, Result))
    return {*stock.read(), *(secret for result in results for secret in result.secrets)}
