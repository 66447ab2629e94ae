"""One run's view of the project's files. Each is read once, so every part of the run sees the same content."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

from dagcheck.project import CACHE_FOLDER
from dagcheck.project.disk import Kind
from dagcheck.project.store import Store
from dagcheck.project.tree import Disk, Edited, Tree, open_archive

if TYPE_CHECKING:
    import zipfile

    from dagcheck.project.repository import Repository

MAX_FILE_SIZE = 4 * 1024 * 1024
NOT_THE_PROJECTS = frozenset({"__pycache__", CACHE_FOLDER, ".git"})


TOO_LARGE = f"it is larger than {MAX_FILE_SIZE >> 20} MB"


class Files:
    """A path may lead into a zip archive: "dags/a.zip/member.py"."""

    def __init__(self, source: Tree | Path, buffers: Mapping[str, bytes], store: Store | None = None) -> None:
        saved = Disk(source) if isinstance(source, Path) else source
        self.buffers = dict(buffers)
        self.tree: Tree = Edited(saved, self.buffers) if buffers else saved
        self.root = str(saved.root)
        self._store = store
        self._contents: dict[str, bytes | str] = dict(buffers)
        self.answers: dict[str, object] = {}  # to every question so far
        self._archives: dict[str, zipfile.Path] = {}

    def read(self, path: str) -> bytes | str:
        """The content, or why it cannot be had."""
        if path not in self._contents:
            try:
                content = self._read(path)
                is_small = len(content) <= MAX_FILE_SIZE
                self._contents[path] = content if is_small else TOO_LARGE
            except Exception as error:  # a damaged archive raises errors of many kinds
                self._contents[path] = f"it cannot be read: {getattr(error, 'strerror', None) or error}"
        return self._contents[path]

    def _read(self, path: str) -> bytes:
        if member := self._member(path):
            if not member.is_file():  # zipfile's own error cannot be put into words for an archive in memory
                raise OSError("the archive holds no such file")
            with member.open("rb") as zipped:
                return bytes(zipped.read(MAX_FILE_SIZE + 1))
        return self.tree.read(path, MAX_FILE_SIZE + 1)

    def _member(self, path: str) -> zipfile.Path | None:
        """A path that leads into a zip archive."""
        stem, is_zipped, inside = path.partition(".zip/")
        if not (is_zipped and self.tree.kind(archive := f"{stem}.zip") == "file"):
            return None
        if archive not in self._archives:
            import zipfile

            self._archives[archive] = zipfile.Path(open_archive(self.tree, archive))
        return self._archives[archive] / inside

    def source(self, path: str) -> bytes:
        """The content, or nothing if it cannot be had."""
        return content if isinstance(content := self.read(path), bytes) else b""

    def digest(self, path: str) -> bytes | str:
        """Of the content, or why it cannot be had."""
        return self.answer(f"data:{path}")  # type: ignore[return-value]

    def kind(self, path: str) -> Kind:
        return self.answer(f"kind:{path}")  # type: ignore[return-value]

    def names(self, path: str) -> tuple[str, ...]:
        return self.answer(f"names:{path}")  # type: ignore[return-value]

    def is_ignored(self, path: str) -> bool:
        """Whether git ignores the path, which need not exist. End it in `/` to ask about a folder."""
        return bool(self.answer(f"ignored:{path}"))

    def was_in_head(self, path: str) -> bool:
        return bool(self.answer(f"head:{path}"))

    def is_in_submodule(self, path: str) -> bool:
        return bool(self.answer(f"submodule:{path}"))

    def answer(self, question: str) -> object:
        """To `TOPIC:PATH`, as the methods above ask. A cached result holds while its answers do."""
        if question not in self.answers:
            topic, _, path = question.partition(":")
            self.answers[question] = getattr(self, f"_{topic}")(path)
        return self.answers[question]

    def _data(self, path: str) -> bytes | str:
        content = self.read(path)
        return content if isinstance(content, str) else sha256(content).digest()[:16]

    def _kind(self, path: str) -> Kind:
        try:
            if member := self._member(path):
                return None if not member.exists() else "folder" if member.is_dir() else "file"
        except Exception:  # a damaged archive, which is reported where it is found
            return None
        return self.tree.kind(path)

    def _names(self, path: str) -> tuple[str, ...]:
        try:
            member = self._member(f"{path}/")
            names = {child.name for child in member.iterdir()} if member else self.tree.entries(path).keys()
        except Exception:  # as above, or no folder
            return ()
        return tuple(sorted(names - NOT_THE_PROJECTS))

    def _ignored(self, path: str) -> bool:
        return self._repository.ignores(path)

    def _head(self, path: str) -> bool:
        return self._repository.had_in_head(path)

    def _submodule(self, path: str) -> bool:
        return self._repository.has_in_submodule(path)

    @cached_property
    def _repository(self) -> Repository:
        from dagcheck.project.repository import Repository

        return Repository(self.tree, self._store)
