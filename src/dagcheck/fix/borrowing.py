"""Which files may import, read or patch a name of a module. Tests, scripts and notebooks count, so all are searched."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import accumulate

from dagcheck.analysis import Analyser
from dagcheck.project import disk
from dagcheck.project.discovery import ENVIRONMENT_MARKERS
from dagcheck.project.files import Files
from dagcheck.records import NamedTuple

_NOT_SOURCE = ("__pycache__", "node_modules", "site-packages")
_SCAN_COST = 0.15  # of a file, beside its check

Question = tuple[str, str]  # a module's path and a name in it; or nothing, and a library's submodule


class _Answer(NamedTuple):
    spellings: frozenset[bytes]
    paths: frozenset[str]  # of the files that have any of them


class _Stored(NamedTuple):
    stamps: dict[str, object]
    answers: dict[Question, _Answer]


class Borrowers:
    """For the files as the analyser's last run saw them. The answers are cached, and amended when a file is edited."""

    def __init__(self, analyser: Analyser, read_files: Collection[str]) -> None:
        self._files, self._cache = analyser.files, analyser.cache
        self._read_files = read_files
        self._has_news = False

    def of(self, question: Question) -> frozenset[str]:
        if question not in self._answers:
            spellings = frozenset(self._spellings(*question))
            paths = frozenset(path for word in spellings for path in self._index.get(word, ()))
            self._answers[question], self._has_news = _Answer(spellings, paths), True
        return self._answers[question].paths

    def prepare(self) -> None:
        """Search the files now. Once a proof is under way, that can no longer be shared among processes."""
        self._index  # noqa: B018

    def save(self) -> None:
        if self._has_news:
            self._cache.store("fix:borrowers", b"", _Stored(self._stamps, self._answers))

    @cached_property
    def _answers(self) -> dict[Question, _Answer]:
        stored: _Stored | None = self._cache.load("fix:borrowers", b"")
        if not stored or stored.stamps.keys() != self._stamps.keys():
            return {}
        stamps, answers = stored
        for path in (path for path, stamp in self._stamps.items() if stamps[path] != stamp):
            from dagcheck.fix.references import references

            words, self._has_news = references(self._files.source(path)), True
            for question, (spellings, paths) in answers.items():
                if words.isdisjoint(spellings) == (path in paths):
                    answers[question] = _Answer(spellings, paths ^ {path})
        return answers

    @cached_property
    def _stamps(self) -> dict[str, object]:
        """For each file, something that changes when it does."""
        return {**dict(self._on_disk()), **{path: self._files.digest(path) for path in self._read_files}}

    def _on_disk(self) -> Iterator[tuple[str, object]]:
        folders = [""]
        for folder in folders:
            with suppress(OSError):
                entries = disk.entries(f"{self._files.root}/{folder}")
                if folder and not ENVIRONMENT_MARKERS.isdisjoint(entries):
                    continue
                for name, entry in entries.items():
                    if not name.endswith((".py", ".ipynb")):
                        if name[0] != "." and name not in _NOT_SOURCE and entry.is_dir() and not entry.is_link:
                            folders.append(f"{folder}{name}/")
                    elif folder + name in self._files.buffers:
                        yield folder + name, self._files.digest(folder + name)
                    elif folder + name not in self._read_files and entry.is_file():
                        yield folder + name, disk.stamp(f"{self._files.root}/{folder}{name}")

    @cached_property
    def _index(self) -> dict[bytes, list[str]]:
        """The files that make each reference."""
        from dagcheck.analysis.workers import spread

        stored = self._cache.load("fix:references", b"") or {}
        stale = [path for path, stamp in self._stamps.items() if path not in stored or stored[path][0] != stamp]
        for batch in spread(_scan, self._files, stale, _SCAN_COST):
            stored |= {path: (self._stamps[path], words) for path, words in batch.items()}
        index: dict[bytes, list[str]] = {}
        for path in self._stamps:
            for word in stored[path][1].split():
                index.setdefault(word, []).append(path)
        self._cache.store("fix:references", b"", {path: stored[path] for path in self._stamps})
        return index

    def _spellings(self, path: str, name: str) -> Iterator[bytes]:
        from dagcheck.fix.references import ANY_MODULE, ANY_NAME, UNIMPORTED

        if not path:
            yield from (UNIMPORTED + each.encode() for each in accumulate(name.split("."), "{}.{}".format))
            return
        yield ANY_MODULE + b"." + name.encode()
        for file in {path, self._files.tree.real_path(path)}:
            parts = os.fsencode(file.removesuffix(".py").removesuffix("/__init__")).split(b"/")
            yield parts[-1] + b"." + name.encode()
            yield from (part + b"." + ANY_NAME for part in parts)  # a package leads to its modules


def _scan(files: Files, paths: list[str]) -> dict[str, bytes]:
    from dagcheck.fix.references import references

    return {path: b" ".join(references(files.source(path))) for path in paths}
