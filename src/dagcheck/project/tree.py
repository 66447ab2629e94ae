"""Where a project's files come from: the disk, or an editor's buffers over it. `commit.py` has the third source."""

from __future__ import annotations

import os
import stat
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Mapping
from errno import ENOENT
from io import BytesIO
from pathlib import Path
from posixpath import join
from typing import TYPE_CHECKING, Protocol

from dagcheck.project import disk
from dagcheck.project.disk import Kind, Listed
from dagcheck.project.paths import relative
from dagcheck.records import NamedTuple

if TYPE_CHECKING:
    from zipfile import ZipFile

MAX_HINT_SIZE = 32 * 1024 * 1024
MAX_ARCHIVE_SIZE = 512 * 1024 * 1024


class Entry(Protocol):
    """One name in a folder, as `os.DirEntry` tells of it: the first two follow a link."""

    def is_dir(self) -> bool: ...
    def is_file(self) -> bool: ...
    def is_symlink(self) -> bool: ...


class Tree(Protocol):
    """Files by their paths from the root. Links are followed, and `entries` and `read` raise OSError as a disk does."""

    @property
    def root(self) -> Path:
        """Where the files are, or would be if they were checked out."""

    @property
    def commit(self) -> str | None:
        """The id of the commit that the files come from, or None for the disk."""

    def kind(self, path: str) -> Kind: ...

    def entries(self, folder: str) -> Mapping[str, Entry]: ...

    def read(self, path: str, limit: int) -> bytes:
        """The first `limit` bytes."""

    def real_path(self, path: str) -> str:
        """With no link left in it. It starts with `..` if a link leads out of the root."""


class Disk(NamedTuple):
    root: Path

    @property
    def commit(self) -> None:
        return None

    def kind(self, path: str) -> Kind:
        mode = disk.mode(f"{self.root}/{path}")
        return "folder" if stat.S_ISDIR(mode) else "file" if mode else None

    def entries(self, folder: str) -> Mapping[str, Entry]:
        return disk.entries(f"{self.root}/{folder}")

    def read(self, path: str, limit: int) -> bytes:
        return disk.start_of(f"{self.root}/{path}", limit)

    def real_path(self, path: str) -> str:
        return relative(Path(disk.real_path(self.root)), Path(disk.real_path(self.root / path)))


class Edited:
    """A tree with some files changed, such as by an editor's buffers. None stands for a file that is gone."""

    def __init__(self, saved: Tree, changes: Mapping[str, bytes | None]) -> None:
        self.root, self.commit = saved.root, saved.commit
        self._saved, self._changes = saved, changes
        self._changed_names: dict[str, set[str]] = {}  # by folder
        for path in changes:
            while path:
                path, _, name = path.rpartition("/")
                self._changed_names.setdefault(path, set()).add(name)

    def kind(self, path: str) -> Kind:
        if self._changes.get(path) is not None:
            return "file"
        if path and path in self._changed_names:
            return "folder" if self.entries(path) else None  # as in git, a folder goes with its last file
        return None if path in self._changes else self._saved.kind(path)

    def entries(self, folder: str) -> Mapping[str, Entry]:
        if folder not in self._changed_names:
            return self._saved.entries(folder)
        entries = dict(names_in(self._saved, folder))
        for name in self._changed_names[folder]:
            saved, kind = entries.pop(name, None), self.kind(join(folder, name))
            if kind:
                entries[name] = Listed(kind, is_link=saved is not None and saved.is_symlink())
        return entries

    def read(self, path: str, limit: int) -> bytes:
        if path not in self._changes:
            return self._saved.read(path, limit)
        if (content := self._changes[path]) is None:
            raise OSError(ENOENT, os.strerror(ENOENT))
        return content[:limit]

    def real_path(self, path: str) -> str:
        return self._saved.real_path(path)


def names_in(tree: Tree, folder: str) -> Mapping[str, Entry]:
    """The entries of a folder that only serves as a hint; none if it cannot be listed."""
    try:
        return tree.entries(folder)
    except OSError:
        return {}


def read_hint(tree: Tree, path: str, limit: int = MAX_HINT_SIZE) -> bytes:
    """The content of a file that only serves as a hint; empty if it is absent, unreadable or a pipe."""
    try:
        return tree.read(path, limit)
    except (OSError, ValueError):
        return b""


def as_text(content: bytes) -> str:
    """PowerShell's `>` writes UTF-16, and pip reads it."""
    return content.decode("utf-16" if content.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else "utf-8-sig", "replace")


def open_archive(tree: Tree, path: str) -> ZipFile:
    """Raises errors of many kinds if the archive is damaged."""
    from zipfile import ZipFile

    content = tree.read(path, MAX_ARCHIVE_SIZE + 1)
    if len(content) > MAX_ARCHIVE_SIZE:
        raise OSError(f"it is larger than {MAX_ARCHIVE_SIZE >> 20} MB")
    return ZipFile(BytesIO(content))
