"""Every look at the disk that a check's outcome may depend on. A run can remember them, and a later one repeat them."""

from __future__ import annotations

import marshal
import os
import stat
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from hashlib import sha256
from typing import TYPE_CHECKING, Any, Literal, TypeVar, cast

from dagcheck.project import CACHE_FOLDER
from dagcheck.records import NamedTuple

if TYPE_CHECKING:
    from pathlib import Path

Kind = Literal["file", "folder"] | None
Question = tuple[Any, ...]  # the name and the arguments of a look
Notes = dict[Question, object]  # a digest of each answer, in the order of asking
Look = TypeVar("Look", bound=Callable[..., Any])

_DISPUTED: Question = ()
_looks: dict[str, Callable[..., object]] = {}
_digests: dict[str, Callable[[Any], object]] = {}
_memories: list[dict[Question, object]] = []  # the answer or the error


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
def remembering() -> Iterator[None]:
    """Meanwhile each look is taken once, so this is for a run that changes no file."""
    _memories.append({})
    try:
        yield
    finally:
        _memories.pop()


def dispute() -> None:
    """Another process of this run has had a different answer."""
    for memory in _memories:
        memory[_DISPUTED] = None


def notes() -> Notes | None:
    """On what this process remembers, unless that is disputed."""
    if _DISPUTED in _memories[-1]:
        return None
    return {question: _note(question, answer) for question, answer in _memories[-1].items()}


def is_as_noted(notes: Notes) -> bool:
    return all(_note(question, _ask(question)) == note for question, note in notes.items())


def _ask(question: Question) -> object:
    try:
        return _looks[question[0]](*question[1:])
    except (OSError, ValueError) as error:
        return error


def _note(question: Question, answer: object) -> object:
    return str(answer) if isinstance(answer, Exception) else _digests[question[0]](answer)


def _look(digest: Callable[[Any], object] = lambda answer: answer) -> Callable[[Look], Look]:
    def decorate(look: Look) -> Look:
        def remembered(path: str | Path, *more: object) -> object:
            if not _memories:
                return look(path, *more)
            memory, question = _memories[-1], (look.__name__, str(path), *more)
            if question not in memory:
                memory[question] = _ask(question)
            if isinstance(answer := memory[question], Exception):
                raise answer
            return answer

        _looks[look.__name__], _digests[look.__name__] = look, digest
        return cast("Look", remembered)

    return decorate


def _digest(content: bytes) -> bytes:
    return sha256(content).digest()[:16]


@_look()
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


@_look()
def is_link(path: str | Path) -> bool:
    return os.path.islink(path)


def is_taken(path: str | Path) -> bool:
    """If only by a link that leads nowhere."""
    return exists(path) or is_link(path)


@_look()
def real_path(path: str | Path) -> str:
    return os.path.realpath(path)


@_look()
def stamp(path: str | Path) -> tuple[int, ...]:
    """It changes when the file does."""
    status = os.stat(path)
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


@_look(lambda listed: _digest(marshal.dumps([(name, *entry) for name, entry in listed.items()], 2)))
def entries(folder: str | Path) -> Mapping[str, Listed]:
    """Less the cache, which a run itself makes."""
    with os.scandir(folder) as scan:
        return {entry.name: _listed(entry) for entry in scan if entry.name != CACHE_FOLDER}


def _listed(entry: os.DirEntry[str]) -> Listed:
    if entry.is_symlink():  # a `DirEntry` raises when it is asked about a loop of links
        return Listed("folder" if os.path.isdir(entry) else "file" if os.path.isfile(entry) else None, is_link=True)
    return _FILE if entry.is_file() else _FOLDER if entry.is_dir() else Listed(None)


@_look(_digest)
def start_of(path: str | Path, limit: int) -> bytes:
    """The first `limit` bytes of a regular file."""
    status = os.stat(path)
    if not stat.S_ISREG(status.st_mode):  # opening a pipe would wait for ever
        raise OSError("it is not a regular file")
    with open(path, "rb", buffering=0) as file:
        return file.read(min(status.st_size + 1, limit))


@_look(_digest)
def content(path: str | Path) -> bytes:
    """Of a file that the user has named, which may be a pipe."""
    with open(path, "rb") as file:
        return file.read()
