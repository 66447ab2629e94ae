"""Listing and reading small data files inside the project, so that DAGs built from configuration are known.

A file that the checkout lacks may be generated at deployment, so absence is always unknown.
"""

from __future__ import annotations

import io
import json
import posixpath
import sys
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from importlib import import_module
from pathlib import PurePosixPath
from typing import Any

from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.calls import opaque_result
from dagcheck.evaluate.contents import marks_of
from dagcheck.evaluate.foreign import Foreign, Native
from dagcheck.evaluate.library.pure import from_python
from dagcheck.evaluate.library.registry import models
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.values import TEXT, UNKNOWN, Bound, Items, Outside, Unknown, Value, loose
from dagcheck.model import Span

MAX_DATA_SIZE = 256 * 1024
MAX_FOLDER_DEPTH = 20


def _inside(m: Machine, path: Value) -> str | None:
    return m.importer.world.locate(str(path)) if type(path) in (str, PurePosixPath) and str(path)[:1] == "/" else None


def _text(m: Machine, path: Value) -> Value:
    inside = _inside(m, path)
    content = None if inside is None else m.importer.data(m, inside)
    if content is None or len(content) > MAX_DATA_SIZE:
        m.doubts += 1
        return Unknown(marks_of(path), "text")
    return content.decode("utf-8-sig", "replace").replace("\r\n", "\n")


class OpenFile(Foreign):
    def __init__(self, path: Value) -> None:
        self.path = path

    def get(self, m: Machine, name: str, span: Span) -> Value:
        methods: dict[str, Callable[[Machine, Call], Value]] = {
            "__enter__": lambda m, call: self,
            "__exit__": lambda m, call: None,
            "close": lambda m, call: None,
            "read": lambda m, call: TEXT if call.args else _text(m, self.path),
            "readlines": lambda m, call: m.new_list(self.items(m)),
        }
        return Native(methods[name]) if name in methods else UNKNOWN

    def items(self, m: Machine) -> Items:
        text = _text(m, self.path)
        return Items(text.splitlines(keepends=True)) if type(text) is str else loose(text)


@models("open", "io.open", "pathlib.Path.open")
def open_file(m: Machine, call: Call) -> Value:
    path, inside = call.get(0, "file"), _inside(m, call.get(0, "file"))
    if call.get(1, "mode", "r") in ("r", "rt", "rb") and inside is not None and m.importer.kind(m, inside) == "file":
        return OpenFile(path)
    return opaque_result(m, Outside("builtins.open"), call)


models("pathlib.Path.read_text")(lambda m, call: _text(m, call.get(0)))


def _loader(origin: str, load: Callable[[str], Any]) -> None:
    @models(origin)
    def modelled(m: Machine, call: Call) -> Value:
        source = call.get(0, "stream")
        text = _text(m, source.path) if type(source) is OpenFile else UNKNOWN if origin.startswith("csv") else source
        if type(text) is str and len(text) <= MAX_DATA_SIZE and not call.kwargs.keys() - {"Loader", "stream"}:
            try:
                loaded = load(text)
            except Exception:  # a custom tag, a template or a mistake: each leaves the content unknown
                pass
            else:
                return from_python(m, loaded)
        m.doubts += 1
        m.note_use(marks_of(text), "code", "")
        return Unknown(marks_of(text))


def _yaml(text: str, function: str) -> Any:
    import yaml

    if text.count("[") + text.count("{") > 20_000 or "- " * 200 in text:  # its C parser recurses without a check
        raise ValueError("too deep")
    return getattr(yaml, function)(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))


for _origin in ("json.load", "json.loads"):
    _loader(_origin, json.loads)
for _origin in ("yaml.safe_load", "yaml.load", "yaml.full_load"):
    _loader(_origin, lambda text: _yaml(text, "load"))
for _origin in ("yaml.safe_load_all", "yaml.load_all"):
    _loader(_origin, lambda text: list(_yaml(text, "load_all")))
for _origin in ("tomllib.load", "tomllib.loads", "tomli.load", "tomli.loads", "toml.load", "toml.loads"):
    _loader(_origin, lambda text: import_module("tomllib" if sys.version_info >= (3, 11) else "tomli").loads(text))
_loader("csv.reader", lambda text: list(import_module("csv").reader(io.StringIO(text))))
_loader("csv.DictReader", lambda text: list(import_module("csv").DictReader(io.StringIO(text))))


def _testing(*kinds: str) -> Callable[[Machine, Call], Value]:
    def test(m: Machine, call: Call) -> Value:
        inside = _inside(m, call.get(0))
        kind = None if inside is None else m.importer.kind(m, inside)
        return UNKNOWN if kind is None else kind in kinds

    return test


models("os.path.exists", "pathlib.Path.exists")(_testing("file", "folder"))
models("os.path.isfile", "pathlib.Path.is_file")(_testing("file"))
models("os.path.isdir", "pathlib.Path.is_dir")(_testing("folder"))


def _names(m: Machine, folder: str) -> tuple[str, ...]:
    inside = _inside(m, folder)
    m.spend(10)
    return () if inside is None else m.importer.names(m, inside)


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
    is_known = type(pattern) is str and _inside(m, call.get(0)) is not None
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
    folder = call.get(0, "path")
    names = _names(m, str(folder)) if _inside(m, folder) is not None else ()
    return _listing(m, call, [FolderEntry(posixpath.join(folder, name)) for name in names], "os.scandir")


@models("os.walk")
def walk(m: Machine, call: Call) -> Value:
    m.host.cost(m, "data-load", "os.walk", call.span)
    top, levels = call.get(0, "top"), []
    for folder in _matches(m, str(top), ["**"], hidden=True) if _inside(m, top) is not None else ():
        if names := _names(m, folder):
            inner = [name for name in names if m.importer.kind(m, _inside(m, f"{folder}/{name}") or "") == "folder"]
            levels.append((folder, m.new_list(inner), m.new_list(name for name in names if name not in inner)))
    return _listing(m, call, levels, "os.walk")


@models("os.listdir")
def list_folder(m: Machine, call: Call) -> Value:
    folder = call.get(0, "path")
    return _listing(m, call, list(_names(m, str(folder)) if _inside(m, folder) is not None else ()), "os.listdir")


@models("glob.glob", "glob.iglob")
def glob(m: Machine, call: Call) -> Value:
    pattern, is_recursive = call.get(0, "pathname"), call.kwargs.get("recursive") is True
    if is_recursive and (type(pattern) is not str or "**" in pattern):
        m.host.cost(m, "data-load", "glob.glob", call.span)
    if type(pattern) is not str or _inside(m, pattern) is None or "root_dir" in call.kwargs:
        return opaque_result(m, Outside("glob.glob"), call)
    parts = (pattern if is_recursive else pattern.replace("**", "*")).split("/")[1:]
    return _listing(m, call, list(_matches(m, "/", parts, hidden=False)), "glob.glob")
