"""Each module's lowered form, parsed at most once for each content."""

from __future__ import annotations

from typing import Any

from dagcheck.analysis.cache import Cache
from dagcheck.project.files import Files
from dagcheck.syntax.form import Form, Problem


class Forms:
    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._known: dict[str, tuple[bytes | str, Form]] = {}  # by path, with the digest of the content

    def __reduce__(self) -> tuple[Any, ...]:
        return Forms, (self._cache,)  # a spawned process reads what it needs from the disk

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
            if not (plain := self._cache.load(f"form:{path}", digest)):
                return None
            self._known[path] = digest, Form.from_plain(plain)
        return self._known[path][1]

    def add(self, files: Files, path: str, form: Form) -> None:
        digest = files.digest(path)
        self._known[path] = digest, form
        if isinstance(digest, bytes) and path not in files.buffers:  # unsaved text stays off the disk
            self._cache.store(f"form:{path}", digest, form.plain())
