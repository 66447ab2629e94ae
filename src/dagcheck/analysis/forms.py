"""Each module's lowered form, parsed at most once for each content."""

from __future__ import annotations

import marshal
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from dagcheck.cache import Cache
from dagcheck.project.files import Files
from dagcheck.records import NamedTuple
from dagcheck.syntax.ahead import Ahead, Parsed, can_go_ahead

if TYPE_CHECKING:
    from dagcheck.syntax.form import Form


class _Known(NamedTuple):
    digest: bytes | str  # of the content
    form: Form | bytes  # marshalled, until it is first needed


class Forms:
    def __init__(self, cache: Cache, origin: Forms | None = None, ahead: Ahead | None = None) -> None:
        """`origin` has those of another version of the project, which are mostly the same."""
        self.has_news = ahead is not None  # some file was saved since the cache last listed the sources
        self._origin = origin
        self.cache = cache
        self._given: Ahead | None = ahead or (origin._given if origin else None)  # whoever gave it will close it
        self._ahead = self._given
        self._known: dict[str, _Known] = {}  # by path

    def __reduce__(self) -> tuple[Any, ...]:
        """For a spawned process, which reads what it needs from the disk if it can."""
        stored = {path: known for path, known in self._known.items() if isinstance(known.form, bytes)}
        return Forms, (self.cache, self._origin), {"_known": {} if self.cache.may_write else stored}

    def get(self, files: Files, path: str) -> Form:
        digest = files.digest(path)
        known = self._known.get(path)
        if known and known.digest == digest and not isinstance(known.form, bytes):
            return known.form
        from dagcheck.syntax.form import Form, Problem

        if isinstance(digest, str):
            return Form(problem=Problem(digest))
        if (form := self._find(path, digest)) is None and self._fetch(files, [path]):
            form = self._find(path, digest)
        if form is None:
            from dagcheck.syntax.parse import parse  # libcst takes long to import

            form = parse(path, files.source(path))
            if self._is_kept(files, path):
                with suppress(ValueError):  # marshal refuses what nests very deeply
                    self.add(files, Parsed(path, marshal.dumps(form.plain()), ()))
        elif isinstance(form, bytes):
            form = Form.from_plain(marshal.loads(form))
        self._known[path] = _Known(digest, form)
        return form

    def earlier(self, path: str, digest: object) -> Form | None:
        """Of a content that the file no longer has, if the cache still holds it."""
        from dagcheck.syntax.form import Form

        stored = self.cache.read(self.name(path), digest) if isinstance(digest, bytes) else None
        return Form.from_plain(marshal.loads(stored)) if stored else None

    def has(self, files: Files, path: str) -> bool:
        """Whether the form can be had without parsing."""
        digest = files.digest(path)
        return isinstance(digest, str) or self._find(path, digest) is not None

    def add(self, files: Files, parsed: Parsed) -> None:
        digest = files.digest(parsed.path)
        self._known[parsed.path] = _Known(digest, parsed.form)
        if isinstance(digest, bytes) and self._is_kept(files, parsed.path):
            self.cache.write(self.name(parsed.path), digest, parsed.form)
            self.has_news = True

    def start(self, files: Files, paths: Collection[str]) -> None:
        """Have another process parse these files, unless there is one already."""
        if can_go_ahead() and not (self._ahead and self._ahead.is_open):
            with suppress(OSError):
                self._ahead = Ahead({path: files.source(path) for path in paths})

    @property
    def is_awaited(self) -> bool:
        """Whether to ask for a new form now would mean waiting for the other process."""
        return bool(self._ahead and self._ahead.is_busy)

    def finish(self, files: Files, paths: Collection[str]) -> None:
        self._fetch(files, paths)
        if self._ahead and self._ahead is not self._given:
            self._ahead.close()

    def name(self, path: str) -> str:
        """Of its entry in the cache."""
        return f"form:{path}"

    def keep_only(self, paths: Iterable[str]) -> bool:
        """Delete the others from the cache, and say whether there were any."""
        return self.cache.keep_only([*map(self.name, paths)], self.name(""))

    def _find(self, path: str, digest: bytes) -> Form | bytes | None:
        known = self._known.get(path)
        if known and known.digest == digest:
            return known.form
        if stored := self.cache.read(self.name(path), digest):
            self._known[path] = _Known(digest, stored)
        return stored or (self._origin._find(path, digest) if self._origin else None)

    def _fetch(self, files: Files, paths: Collection[str]) -> bool:
        """From the other process, if there is one."""
        if not (paths and self._ahead and self._ahead.is_open):
            return False
        for parsed in self._ahead.parse({path: files.source(path) for path in paths}):
            self.add(files, parsed)
        return True

    def _is_kept(self, files: Files, path: str) -> bool:
        return self.cache.may_write and path not in files.buffers  # unsaved text stays off the disk
