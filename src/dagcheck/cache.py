"""Data on disk. Whatever is damaged, from another build, or cannot be written is simply done again.

It holds the project's string literals, credentials included, so only its owner may read it.
"""

from __future__ import annotations

import io
import marshal
import os
import pickle
import stat
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from enum import Enum
from functools import cache
from hashlib import sha256
from typing import Any

import dagcheck
from dagcheck.project import CACHE_FOLDER, SOURCES
from dagcheck.project.paths import is_installed

_SEAL_SIZE = 32


class Cache:
    """Each entry has a name such as `form:dags/a.py`, and holds one value, which is good only for its key."""

    def __init__(self, root: str, is_on: bool, part: str = "", is_read_only: bool = False) -> None:
        """Each part has names of its own. The one with no name holds the others, and so can delete them."""
        self._prefix = part and f"{part}."
        self._folder = f"{root}/{CACHE_FOLDER}"
        # A link could lead anywhere, and a repository can hold one under this name.
        self.is_on = is_on and not os.path.islink(self._folder) and not is_installed(root)
        self.may_write = self.is_on and not is_read_only
        self._is_prepared = False

    def read(self, name: str, key: bytes) -> bytes | None:
        if self.is_on:
            with suppress(OSError), open(f"{self._folder}/{self._file_name(name)}", "rb") as file:
                seal, content = file.read(_SEAL_SIZE), file.read()
                if seal == _seal(key, content):
                    return content
        return None

    def write(self, name: str, key: bytes, content: bytes) -> None:
        if self.may_write:
            self._replace(self._file_name(name), _seal(key, content) + content)

    def load(self, name: str, key: bytes) -> Any:
        """What `store` was given under this name and key, or None."""
        content = self.read(name, key)
        return None if content is None else unpack(content)

    def store(self, name: str, key: bytes, value: object) -> None:
        """The value may hold built-in data, dates and times, and dagcheck's named tuples and enumerations."""
        if self.may_write:
            self.write(name, key, pack(value))

    def note_sources(self, paths: Iterable[str]) -> None:
        """For the next run's `head_start`."""
        if self.may_write and not self._prefix:
            self._replace(SOURCES, os.fsencode("\0".join(paths)))

    def keep_only(self, names: Collection[str], kind: str = "") -> bool:
        """Delete the other entries whose names start with `kind`, and say whether there were any."""
        if not (self.may_write and os.path.isdir(self._folder)):
            return False
        others: set[str] = set()
        with suppress(OSError):
            start = self._prefix + kind.replace(":", "-")
            # Release 0.1 gave its entries no kind.
            others = {file for file in os.listdir(self._folder) if file.startswith(start) or "-" not in file}
            others -= {".gitignore", *map(self._file_name, names)}
            for file in others:
                os.unlink(f"{self._folder}/{file}")
        return bool(others)

    def _file_name(self, name: str) -> str:
        return f"{self._prefix}{name.partition(':')[0]}-{sha256(os.fsencode(name)).hexdigest()[:24]}"

    def _replace(self, file: str, content: bytes) -> None:
        with suppress(OSError):
            self._prepare()
            _create(draft := f"{self._folder}/{file}.{os.getpid()}", content)
            with suppress(FileNotFoundError):
                os.unlink(f"{self._folder}/{file}")  # ext4 writes a file out at once if it is renamed over another
            os.replace(draft, f"{self._folder}/{file}")

    def _prepare(self) -> None:
        if self._is_prepared:
            return
        with suppress(FileExistsError):
            os.mkdir(self._folder, 0o700)
        mode = os.lstat(self._folder).st_mode
        if stat.S_ISDIR(mode) and mode & 0o077:  # as a copy, or an earlier release, may have left it
            with suppress(PermissionError):  # some file systems have no modes
                os.chmod(self._folder, 0o700)
        with suppress(FileExistsError):
            _create(f"{self._folder}/.gitignore", b"*\n")
        self._is_prepared = True


def pack(value: object) -> bytes:
    return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)


def unpack(content: bytes) -> Any:
    return _Unpickler(io.BytesIO(content)).load()


class _Unpickler(pickle.Unpickler):
    """Builds data and calls nothing else, so that a cache that came with a repository cannot run code."""

    def find_class(self, module: str, name: str) -> type:
        if module == "datetime" or module.startswith("dagcheck."):
            found = super().find_class(module, name)
            if isinstance(found, type) and (found.__module__ == "datetime" or issubclass(found, (tuple, Enum))):
                return found
        raise pickle.UnpicklingError(f"the cache may not hold {module}.{name}")


def _create(path: str, content: bytes) -> None:
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(content)


def _seal(key: bytes, content: bytes) -> bytes:
    seal = sha256(_build() + sha256(key).digest())
    seal.update(content)
    return seal.digest()


@cache
def _build() -> bytes:
    """Identifies the code that is running. The version would not do, since people install from git."""
    facts = sys.version, sorted(_stamps(dagcheck.__path__[0])), sorted(_installed())
    return sha256(marshal.dumps(facts, 2)).digest()  # later formats depend on what is interned


def _installed() -> set[str]:
    """The name and version of each package, since libcst, Jinja and croniter are among the judges."""
    names: set[str] = set()
    for folder in sys.path:
        with suppress(OSError):
            names.update(name for name in os.listdir(folder) if name.endswith(".dist-info"))
    return names


def _stamps(folder: str) -> Iterator[tuple[str, int, int]]:
    for entry in os.scandir(folder):
        if entry.is_file():
            status = entry.stat()
            yield entry.name, status.st_size, status.st_mtime_ns
        elif entry.name != "__pycache__":
            yield from _stamps(entry.path)
