"""Each module's lowered form, parsed at most once for each content."""

from __future__ import annotations

from dagcheck.analysis.cache import Cache
from dagcheck.project.files import Files
from dagcheck.syntax.form import Form, Problem


class Forms:
    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._known: dict[str, tuple[bytes, Form]] = {}  # by path, with the digest of the content

    def get(self, files: Files, path: str) -> Form:
        digest = files.digest(path)
        if isinstance(digest, str):
            return Form(problem=Problem(digest))
        if self._known.get(path, (None,))[0] != digest:
            if plain := self._cache.load(f"form:{path}", digest):
                form = Form.from_plain(plain)
            else:
                from dagcheck.syntax.parse import parse  # libcst takes long to import

                form = parse(path, files.source(path))
                self._cache.store(f"form:{path}", digest, form.plain())
            self._known[path] = digest, form
        return self._known[path][1]
