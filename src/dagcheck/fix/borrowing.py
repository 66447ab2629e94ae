"""Which global names of a module other files import, read or patch. Tests and scripts count, so all files are searched.

The search is by spelling and errs towards finding a use: a module is known by the last part of its name alone.
"""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from dagcheck.analysis import Analyser
from dagcheck.project.discovery import ENVIRONMENT_MARKERS
from dagcheck.project.files import Files

Global = tuple[str, str]  # the path of a module, and a name in it

_NOT_SOURCE = ("__pycache__", "node_modules", "site-packages")
_ANY = b"?"  # a module that is not spelt out
_ONLY_DOTTED_WORDS = bytes(c if c > 127 or chr(c).isalnum() or chr(c) in "._" else 32 for c in range(256))
_FROM_IMPORT = rb"from[ \t]+([\w.\x80-\xff]+)[ \t\\\r\n]+import\b[ \t]*(\((?:#[^\r\n]*|[^)#])*|(?:\\\r?\n|[^\r\n])*)"
_BY_NAME = (
    rb"""attr\(\s*[^,]{1,200},\s*["'](\w+)["']""",  # getattr(module, "name"), monkeypatch.setattr
    rb"""\.object\(\s*[^,]{1,200},\s*(?:\w+=)?["'](\w+)["']""",
    rb"""\.multiple\(([^)]*)""",
    rb"""\}\.(\w+)""",  # f"{MODULE}.name"
    rb"""\+\s*["']\.(\w+)""",
    rb"""\]\.(\w+)""",  # sys.modules["module"].name
)


def borrowed(analyser: Analyser, read_files: Collection[str], wanted: Collection[Global]) -> set[Global]:
    if not wanted:
        return set()
    files, cache = analyser.files, analyser.cache
    stamps: dict[str, object] = {path: files.digest(path) for path in sorted(read_files)}
    stamps.update(_other_files(files.root, read_files))
    question = stamps, set(wanted)
    asked, answer = cache.load("fix:borrowed", b"") or (None, set())
    if asked != question:
        stored = cache.load("fix:references", b"") or {}
        on_disk = Files(Path(files.root), {})
        for path, stamp in stamps.items():
            if path not in stored or stored[path][0] != stamp:
                content = (files if path in read_files else on_disk).source(path)
                stored[path] = stamp, b" ".join(_references(content))
        cache.store("fix:references", b"", {path: stored[path] for path in stamps})
        references = set(b" ".join(stored[path][1] for path in stamps).split())
        answer = {each for each in wanted if not references.isdisjoint(_spellings(files.root, *each))}
        cache.store("fix:borrowed", b"", (question, answer))
    return set(answer)


def _other_files(root: str, read_files: Collection[str]) -> Iterator[tuple[str, object]]:
    """The project's Python files that the analysis did not read, each with a stamp that changes when it does."""
    folders = [""]
    for folder in folders:
        with suppress(OSError):
            entries = {entry.name: entry for entry in os.scandir(f"{root}/{folder}")}
            if folder and not ENVIRONMENT_MARKERS.isdisjoint(entries):
                continue
            for name, entry in entries.items():
                if not name.endswith(".py"):
                    if name[0] != "." and name not in _NOT_SOURCE and entry.is_dir(follow_symlinks=False):
                        folders.append(f"{folder}{name}/")
                elif folder + name not in read_files and entry.is_file():
                    status = entry.stat()
                    yield folder + name, (status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def _spellings(root: str, path: str, name: str) -> Iterator[bytes]:
    target = os.path.realpath(f"{root}/{path}") if os.path.islink(f"{root}/{path}") else path
    for file in {path, target}:
        module = os.fsencode(os.path.basename(file.removesuffix(".py").removesuffix("/__init__")))
        yield from (module + b".*", module + b"." + name.encode(), _ANY + b"." + name.encode())


def _references(content: bytes) -> set[bytes]:
    """Each `module.name` that the code may reach."""
    between_dots = pairwise(content.translate(_ONLY_DOTTED_WORDS).split(b"."))  # code has far fewer dots than words
    pairs = {(before.rpartition(b" ")[2], after.partition(b" ")[0]) for before, after in between_dots}
    for module, alias in set(_renamings(content)):
        pairs |= {(module, name) for owner, name in pairs if owner == alias}
    for module, names in re.findall(_FROM_IMPORT, content):
        owner = module.rpartition(b".")[2] or _ANY
        pairs.update((owner, name) for name in names.translate(_ONLY_DOTTED_WORDS).split())
        if names.startswith(b"*"):
            pairs.add((owner, b"*"))
    for pattern in _BY_NAME:
        pairs.update((_ANY, name) for found in re.findall(pattern, content) for name in re.findall(rb"\w+", found))
    return set(map(b".".join, pairs))


def _renamings(content: bytes) -> Iterator[tuple[bytes, bytes]]:
    """`import module as alias`, and `alias = import_module("module")` or the like."""
    for match in re.finditer(rb" as +(\w+)", content):
        before = content[max(match.start() - 100, 0) : match.start()]
        yield re.split(rb"[\s.,(]", before.rstrip())[-1], match[1]
    if b"import_module(" in content or b"importorskip(" in content or b"reload(" in content:
        for alias, argument in re.findall(rb"(\w+) *= *[\w.]*(?:import_module|importorskip|reload)\(([^)]*)", content):
            yield from ((word, alias) for word in re.findall(rb"\w+", argument))
