"""Every look at the disk that a check's outcome may depend on. Each can be noted, and asked again by a later run."""

from __future__ import annotations

import marshal
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from typing import TYPE_CHECKING, Any, Literal, TypeVar, cast

from dagcheck.project import CACHE_FOLDER
from dagcheck.records import NamedTuple

if TYPE_CHECKING:
    from pathlib import Path

Kind = Literal["file", "folder"] | None
Notes = dict[tuple[Any, ...], object]  # a digest of the answer, by the name and arguments of each look; in their order
Look = TypeVar("Look", bound=Callable[..., Any])

_CHANGED = ...  # meanwhile; no answer equals this
_looks: dict[str, Callable[..., object]] = {}
_open_notes: list[Notes] = []


class Listed(NamedTuple):
    """One name in a folder. A link has the kind of its target, and a pipe or a device has none."""

    kind: Kind
    is_link: bool = False

    def is_dir(self) -> bool:
        return self.kind == "folder"

    def is_file(self) -> bool:
        return self.kind == "file"

    def is_symlink(self) -> bool:
        return self.is_link


_FILE, _FOLDER = Listed("file"), Listed("folder")


@contextmanager
def noting() -> Iterator[Notes]:
    """Of this process's looks."""
    _open_notes.append({})
    try:
        yield _open_notes[-1]
    finally:
        _open_notes.pop()


def is_as_noted(notes: Notes) -> bool:
    with noting() as now:
        for question, answer in notes.items():
            with suppress(OSError, ValueError):
                _looks[question[0]](*question[1:])
            if now[question] != answer:
                return False
    return True


def _noted(digest: Callable[[Any], object] = lambda answer: answer) -> Callable[[Look], Look]:
    def decorate(look: Look) -> Look:
        def noted(path: str | Path, *more: object) -> object:
            if not _open_notes:
                return look(path, *more)
            summary: object = _CHANGED
            try:
                summary = digest(answer := look(path, *more))
            except (OSError, ValueError) as error:
                summary = str(error)
                raise
            finally:
                if _open_notes[-1].setdefault(question := (look.__name__, str(path), *more), summary) != summary:
                    _open_notes[-1][question] = _CHANGED
            return answer

        _looks[look.__name__] = noted
        return cast("Look", noted)

    return decorate


def _digest(content: bytes) -> bytes:
    return sha256(content).digest()[:16]


@_noted()
def mode(path: str | Path) -> int:
    """Of what a link leads to. 0 if nothing is there."""
    try:
        return os.stat(path).st_mode
    except (OSError, ValueError):
        return 0


def is_folder(path: str | Path) -> bool:
    return stat.S_ISDIR(mode(path))


def is_file(path: str | Path) -> bool:
    return stat.S_ISREG(mode(path))


def exists(path: str | Path) -> bool:
    return bool(mode(path))


@_noted()
def is_link(path: str | Path) -> bool:
    return os.path.islink(path)


def is_taken(path: str | Path) -> bool:
    """If only by a link that leads nowhere."""
    return exists(path) or is_link(path)


@_noted()
def real_path(path: str | Path) -> str:
    return os.path.realpath(path)


@_noted()
def stamp(path: str | Path) -> tuple[int, ...]:
    """It changes when the file does."""
    status = os.stat(path)
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


@_noted(lambda listed: _digest(marshal.dumps([(name, *entry) for name, entry in listed.items()], 2)))
def entries(folder: str | Path) -> dict[str, Listed]:
    """Less the cache, which a run itself makes."""
    with os.scandir(folder) as scan:
        return {entry.name: _listed(entry) for entry in scan if entry.name != CACHE_FOLDER}


def _listed(entry: os.DirEntry[str]) -> Listed:
    if entry.is_symlink():  # a `DirEntry` raises when it is asked about a loop of links
        return Listed("folder" if os.path.isdir(entry) else "file" if os.path.isfile(entry) else None, is_link=True)
    return _FILE if entry.is_file() else _FOLDER if entry.is_dir() else Listed(None)


@_noted(_digest)
def start_of(path: str | Path, limit: int) -> bytes:
    """The first `limit` bytes of a regular file."""
    status = os.stat(path)
    if not stat.S_ISREG(status.st_mode):  # opening a pipe would wait for ever
        raise OSError("it is not a regular file")
    with open(path, "rb", buffering=0) as file:
        return file.read(min(status.st_size + 1, limit))


@_noted(_digest)
def content(path: str | Path) -> bytes:
    """Of a file that the user has named, which may be a pipe."""
    with open(path, "rb") as file:
        return file.read()
