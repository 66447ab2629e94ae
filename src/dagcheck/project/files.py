"""One run's view of the project's files. Each is read once, so every part of the run sees the same content."""

from __future__ import annotations

import os
import stat
from collections.abc import Mapping
from hashlib import blake2b
from pathlib import Path
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import zipfile

MAX_FILE_SIZE = 4 * 1024 * 1024
Kind = Literal["file", "folder"] | None


class Files:
    def __init__(self, root: Path, buffers: Mapping[str, bytes]) -> None:
        self.root = str(root)
        self.buffers = dict(buffers)
        self._contents: dict[str, bytes | str] = dict(buffers)
        self._answers: dict[str, object] = {}

    def read(self, path: str) -> bytes | str:
        """The content, or why it cannot be had."""
        if path not in self._contents:
            try:
                content = self._read(path)
                is_small = len(content) <= MAX_FILE_SIZE
                self._contents[path] = content if is_small else f"it is larger than {MAX_FILE_SIZE >> 20} MB"
            except Exception as error:  # a damaged archive raises errors of many kinds
                self._contents[path] = f"it cannot be read: {getattr(error, 'strerror', None) or error}"
        return self._contents[path]

    def _read(self, path: str) -> bytes:
        if member := self._member(path):
            with member.open("rb") as zipped:
                return bytes(zipped.read(MAX_FILE_SIZE + 1))
        full = f"{self.root}/{path}"
        status = os.stat(full)
        if not stat.S_ISREG(status.st_mode):  # opening a pipe would wait for ever
            raise OSError("it is not a regular file")
        with open(full, "rb", buffering=0) as file:
            return file.read(min(status.st_size, MAX_FILE_SIZE) + 1)

    def _member(self, path: str) -> zipfile.Path | None:
        """A path that leads into a zip archive."""
        archive, is_zipped, inside = path.partition(".zip/")
        if not (is_zipped and os.path.isfile(f"{self.root}/{archive}.zip")):
            return None
        import zipfile

        return zipfile.Path(f"{self.root}/{archive}.zip") / inside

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

    def answer(self, question: str) -> object:
        """To `kind:PATH`, `names:PATH` or `data:PATH`. A cached result holds while its answers do."""
        if question not in self._answers:
            topic, _, path = question.partition(":")
            self._answers[question] = getattr(self, f"_{topic}")(path)
        return self._answers[question]

    def _data(self, path: str) -> bytes | str:
        content = self.read(path)
        return content if isinstance(content, str) else blake2b(content, digest_size=16).digest()

    def _kind(self, path: str) -> Kind:
        if path in self.buffers:
            return "file"
        try:
            if member := self._member(path):
                return None if not member.exists() else "folder" if member.is_dir() else "file"
            return "folder" if stat.S_ISDIR(os.stat(f"{self.root}/{path}").st_mode) else "file"
        except (OSError, ValueError):
            return None

    def _names(self, path: str) -> tuple[str, ...]:
        try:
            return tuple(sorted(set(os.listdir(f"{self.root}/{path}")) - {"__pycache__", ".dagcheck_cache", ".git"}))
        except (OSError, ValueError):
            return ()
