"""Plain data on disk. Whatever is damaged, from another build, or cannot be written is simply done again."""

from __future__ import annotations

import marshal
import os
import sys
from contextlib import suppress
from functools import cache
from hashlib import blake2b
from typing import Any

import dagcheck

FOLDER = ".dagcheck_cache"
_PARTS = ". syntax evaluate evaluate/library airflow api api/data catalogue catalogue/data rules analysis project fix"


@cache
def _build() -> bytes:
    """Identifies the code that is running. The version would not do, since people install from git."""
    folders = (f"{dagcheck.__path__[0]}/{part}" for part in _PARTS.split())
    entries = (entry for folder in folders for entry in os.scandir(folder) if entry.is_file())
    stamps = sorted((entry.name, (status := entry.stat()).st_size, status.st_mtime_ns) for entry in entries)
    return blake2b(repr((sys.version, stamps)).encode(), digest_size=32).digest()


class Cache:
    def __init__(self, root: str, is_on: bool) -> None:
        self._folder = f"{root}/{FOLDER}" if is_on else None

    def load(self, name: str, key: bytes) -> Any:
        """What was stored under this name and key, or None."""
        if self._folder:
            with suppress(OSError), open(self._path(name), "rb") as file:
                seal, content = file.read(16), file.read()
                if seal == _seal(key, content):
                    return marshal.loads(content)
        return None

    def store(self, name: str, key: bytes, value: Any) -> None:
        if not self._folder:
            return
        path = self._path(name)
        with suppress(OSError, ValueError):  # marshal refuses what nests very deeply
            content = marshal.dumps(value)
            if not os.path.exists(f"{self._folder}/.gitignore"):
                os.makedirs(self._folder, exist_ok=True)
                with open(f"{self._folder}/.gitignore", "w") as ignore:
                    ignore.write("*\n")
            with open(f"{path}.{os.getpid()}", "wb") as file:
                file.write(_seal(key, content) + content)
            os.replace(file.name, path)

    def _path(self, name: str) -> str:
        return f"{self._folder}/{blake2b(os.fsencode(name), digest_size=12).hexdigest()}"


def _seal(key: bytes, content: bytes) -> bytes:
    seal = blake2b(key, digest_size=16, key=_build())
    seal.update(content)
    return seal.digest()
