"""Each module's lowered form, parsed at most once for each content."""

from __future__ import annotations

import marshal
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from dagcheck.analysis.cache import Cache
from dagcheck.project.files import Files
from dagcheck.syntax.form import Form, Problem


class Forms:
    def __init__(self, cache: Cache, origin: Forms | None = None) -> None:
        """`origin` has those of another version of the project, which are mostly the same."""
        self._origin = origin
        self._cache = cache
        self._known: dict[str, tuple[bytes | str, Form]] = {}  # by path, with the digest of the content

    def __reduce__(self) -> tuple[Any, ...]:
        return Forms, (self._cache, self._origin)  # a spawned process reads what it needs from the disk

    def get(self, files: Files, path: str) -> Form:
        form = self.ready(files, path)
        if form is None:
            from dagcheck.syntax.parse import parse  # libcst takes long to import

            self.add(files, path, form := parse(path, files.source(path)))
        return form

    def ready(self, files: Files, path: str) -> Form | None:
        """The form, if it can be had without parsing."""
        digest = files.digest(path)
        if isinstance(digest, str):
            return Form(problem=Problem(digest))
        if self._known.get(path, (None,))[0] != digest:
            if not (plain := self._cache.read(self.name(path), digest)):
                return self._origin.ready(files, path) if self._origin else None
            self._known[path] = digest, Form.from_plain(marshal.loads(plain))
        return self._known[path][1]

    def add(self, files: Files, path: str, form: Form) -> None:
        digest = files.digest(path)
        self._known[path] = digest, form
        # Unsaved text stays off the disk.
        if self._cache.may_write and isinstance(digest, bytes) and path not in files.buffers:
            with suppress(ValueError):  # marshal refuses what nests very deeply
                self._cache.write(self.name(path), digest, marshal.dumps(form.plain()))

    def name(self, path: str) -> str:
        """Of its entry in the cache."""
        return f"form:{path}"

    def keep_only(self, paths: Iterable[str]) -> bool:
        """Delete the others from the cache, and say whether there were any."""
        return self._cache.keep_only([*map(self.name, paths)], self.name(""))
