"""Listing the project's folders. What the checkout lacks may be made at deployment, so it is unknown."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from functools import partial
from pathlib import PurePosixPath

from dagcheck.evaluate import files
from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.calls import opaque_result
from dagcheck.evaluate.foreign import Foreign
from dagcheck.evaluate.iterating import EXACT, LOOSE, lazily
from dagcheck.evaluate.library.open_files import check_exists, inside
from dagcheck.evaluate.library.registry import models
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.values import UNKNOWN, Bound, Outside, Take, Value
from dagcheck.snapshot.sites import Span

MAX_FOLDER_DEPTH = 20


def _testing(*kinds: str) -> Callable[[Machine, Call], Value]:
    def test(m: Machine, call: Call) -> Value:
        path = inside(m, call.get(0))
        kind = None if path is None else files.kind(m, path)
        return UNKNOWN if kind is None else kind in kinds

    return test


models("os.path.exists", "pathlib.Path.exists")(_testing("file", "folder"))
models("os.path.isfile", "pathlib.Path.is_file")(_testing("file"))
models("os.path.isdir", "pathlib.Path.is_dir")(_testing("folder"))


def _names(m: Machine, folder: str) -> tuple[str, ...]:
    path = inside(m, folder)
    m.spend(10)
    return () if path is None else files.names(m, path)


def _matches(m: Machine, folder: str, parts: list[str], hidden: bool, depth: int = 0) -> Iterator[str]:
    if not parts or depth > MAX_FOLDER_DEPTH:
        yield folder
        return
    pattern, *rest = parts
    if not set(pattern) & set("*?["):
        path = posixpath.join(folder, pattern)
        if rest or pattern in _names(m, folder):
            yield from _matches(m, path, rest, hidden, depth)
        return
    if pattern == "**":
        yield from _matches(m, folder, rest, hidden, depth)
    for name in _names(m, folder):
        if fnmatchcase(name, pattern) and (hidden or name[0] != "." or pattern[0] == "."):
            yield from _matches(m, posixpath.join(folder, name), parts if pattern == "**" else rest, hidden, depth + 1)


def _listing(m: Machine, call: Call, found: list[Value], origin: str) -> Value:
    return m.new_list(found) if found else opaque_result(m, Outside(origin), call)


def _path_glob(m: Machine, call: Call, pattern: Value, subject: str = "Path.glob") -> Value:
    if type(pattern) is str and "**" in pattern:
        m.host.cost(m, "data-load", subject, call.span)
    is_known = type(pattern) is str and call.kwargs.keys() <= {"pattern"} and inside(m, call.get(0)) is not None
    found = _matches(m, str(call.get(0)), pattern.split("/"), hidden=True) if is_known else ()
    return _listing(m, call, list(map(PurePosixPath, found)), "pathlib.Path().glob")


def _recursively(pattern: Value) -> str:
    return f"**/{pattern if type(pattern) is str else '<unknown>'}"


models("pathlib.Path.glob")(lambda m, call: _path_glob(m, call, call.get(1, "pattern")))
models("pathlib.Path().glob")(lambda m, call: _path_glob(m, call.with_args([UNKNOWN]), call.get(0, "pattern")))
models("pathlib.Path.iterdir")(lambda m, call: _path_glob(m, call, "*"))
models("pathlib.Path.rglob")(lambda m, call: _path_glob(m, call, _recursively(call.get(1, "pattern")), "Path.rglob"))


class FolderEntry(Foreign):
    """What `os.scandir` gives."""

    def __init__(self, path: str) -> None:
        self.path = path

    def get(self, m: Machine, name: str, span: Span) -> Value:
        if name in ("is_file", "is_dir"):
            return Bound(Outside(f"pathlib.Path.{name}"), self.path)
        return self.path if name == "path" else posixpath.basename(self.path) if name == "name" else UNKNOWN


@models("os.scandir")
def scan_folder(m: Machine, call: Call) -> Value:
    check_exists(m, folder := call.get(0, "path"), call.span)
    names = _names(m, str(folder)) if inside(m, folder) is not None else ()
    return _listing(m, call, [FolderEntry(posixpath.join(folder, name)) for name in names], "os.scandir")


@models("os.walk")
def walk(m: Machine, call: Call) -> Value:
    m.host.cost(m, "data-load", "os.walk", call.span)
    if len(call.args) > 1 or call.kwargs.keys() - {"top", "followlinks"}:
        return opaque_result(m, Outside("os.walk"), call)
    top = call.get(0, "top")

    def descend(folder: str, depth: int, take: Take) -> None:
        """The loop may take folders out of the list, so that they are not walked."""
        names = _names(m, folder)
        inner = m.new_list(name for name in names if files.kind(m, inside(m, f"{folder}/{name}") or "") == "folder")
        take((folder, inner, m.new_list(name for name in names if name not in inner.data)), EXACT)
        if inner.data.is_loose or not all(type(name) is str for name in inner.data):
            take(UNKNOWN, LOOSE)
        elif depth < MAX_FOLDER_DEPTH:
            for name in list(inner.data):
                descend(posixpath.join(folder, name), depth + 1, take)

    if inside(m, top) is None or not _names(m, str(top)):
        return opaque_result(m, Outside("os.walk"), call)
    return lazily(m, partial(descend, str(top), 0), can_resume=False)


@models("os.listdir")
def list_folder(m: Machine, call: Call) -> Value:
    check_exists(m, folder := call.get(0, "path"), call.span)
    return _listing(m, call, list(_names(m, str(folder)) if inside(m, folder) is not None else ()), "os.listdir")


@models("glob.glob", "glob.iglob")
def glob(m: Machine, call: Call) -> Value:
    pattern, is_recursive = call.get(0, "pathname"), call.kwargs.get("recursive") is True
    if is_recursive and (type(pattern) is not str or "**" in pattern):
        m.host.cost(m, "data-load", "glob.glob", call.span)
    if type(pattern) is not str or inside(m, pattern) is None or call.kwargs.keys() - {"pathname", "recursive"}:
        return opaque_result(m, Outside("glob.glob"), call)
    parts = (pattern if is_recursive else pattern.replace("**", "*")).split("/")[1:]
    return _listing(m, call, list(_matches(m, "/", parts, hidden=False)), "glob.glob")
