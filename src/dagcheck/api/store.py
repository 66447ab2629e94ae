"""Reads the files that `scripts/generate_index.py` writes, one line at a time and only on demand.

A file holds every release of one package. Its lines are sorted, and each is a key, a tab and JSON. The empty key lists
the releases. Any other is a namespace, `module` or `module:Class`, and maps each name to its entries, newest first.
The entries of the empty name are facts about the namespace itself.
"""

from __future__ import annotations

import json
import mmap
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from dagcheck.records import NamedTuple

DATA = Path(__file__).parent / "data"


class Entry(NamedTuple):
    """What a name is in a run of releases, which are numbered from 0."""

    first: int
    last: int
    kind: str
    detail: Any = None  # its form depends on the kind

    @property
    def releases(self) -> int:
        """With one bit for each."""
        return (2 << self.last) - (1 << self.first)


class Release(NamedTuple):
    version: str
    needs: str = ""  # of a provider: the oldest Airflow that it allows
    beside: str = ""  # and the newest Airflow on whose day it was the latest


class _Line(NamedTuple):
    key: bytes
    start: int
    end: int  # where the next one starts


class Table:
    def __init__(self, name: str) -> None:
        with open(DATA / f"{name}.tsv", "rb") as file:
            self._text = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self._line = cache(self._read_line)
        self._probe = cache(self._line_at)  # all searches begin alike
        self.releases = [Release(*row) for row in self._line("")]

    def names(self, key: str) -> list[str]:
        return [name for name in self._line(key) if name]

    def entries(self, key: str, name: str) -> list[Entry]:
        return [Entry(*row) for row in self._line(key).get(name, ())]

    def keys_from(self, prefix: str) -> Iterator[str]:
        offset = self._seek(prefix)
        while offset < len(self._text) and (line := self._line_at(offset)).key.startswith(prefix.encode()):
            yield line.key.decode()
            offset = line.end

    def keys_holding(self, name: str) -> Iterator[str]:
        text, offset = self._text[:], 0  # bytes are searched many times faster than a map
        while (offset := text.find(f'"{name}":[['.encode(), offset + 1)) > 0:
            yield self._line_at(offset).key.decode()

    def _read_line(self, key: str) -> Any:
        offset = self._seek(key)
        if offset == len(self._text) or (line := self._probe(offset)).key != key.encode():
            return {}
        return json.loads(self._text[offset + len(key) + 1 : line.end].decode())

    def _seek(self, key: str) -> int:
        """Where the first line starts whose key is not less than this one."""
        wanted, low, high = key.encode(), 0, len(self._text)
        while low < high:
            found, start, end = self._probe((low + high) // 2)
            low, high = (end, high) if found < wanted else (low, start)
        return low

    def _line_at(self, offset: int) -> _Line:
        start = self._text.rfind(b"\n", 0, offset) + 1
        return _Line(self._text[start : self._text.find(b"\t", start)], start, self._text.find(b"\n", offset) + 1)


table = cache(Table)


@cache
def provider_names() -> frozenset[str]:
    """Such as `apache.hive`."""
    return frozenset(path.stem for path in (DATA / "providers").iterdir())
