"""What git says of a path that is missing, which may explain why it is."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from posixpath import join, normpath
from typing import TYPE_CHECKING

from dagcheck.project import disk
from dagcheck.project.paths import is_within, parents, relative, repository_of
from dagcheck.project.store import Store
from dagcheck.project.tree import Disk, Tree, as_text, names_in, read_hint
from dagcheck.records import NamedTuple

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

# In pathspec a pattern matches all that is below a match too, and in git it does not. So both are given one last part.
END = "\0"


class Pattern(NamedTuple):
    glob: str
    pieces: list[str]  # all that it matches holds these, which spares most runs the import of pathspec
    ignores: bool  # False after `!`
    is_for_folders: bool

    def matches(self, subject: str) -> bool:
        return all(map(subject.__contains__, self.pieces)) and _spec(self.glob).match_file(subject)


class Repository:
    """With no repository, as in a copy or an archive of one, its `.gitignore` and `.gitmodules` still count."""

    def __init__(self, tree: Tree, store: Store | None) -> None:
        self._tree, self._store = tree, store
        self._top = repository_of(tree.root)
        self._prefix = relative(self._top or tree.root, tree.root)
        self._ignore_files: dict[str, list[Pattern]] = {}

    def ignores(self, path: str) -> bool:
        """Whether a `.gitignore` hides the path, or a folder above it. A path that ends in `/` is a folder."""
        whole = join(self._prefix, path)
        folders = [f"{folder}/" for folder in parents(whole.rstrip("/")) if folder]
        return any(map(self._is_listed, (*reversed(folders), whole)))

    def _is_listed(self, path: str) -> bool:
        name = path.rstrip("/")
        for folder in parents(name):  # the last pattern of the nearest file that has a say decides
            subject = f"{name.removeprefix(folder).lstrip('/')}/{END}"
            for pattern in reversed(self._ignore_file(folder)):
                if (path.endswith("/") or not pattern.is_for_folders) and pattern.matches(subject):
                    return pattern.ignores
        return False

    def _ignore_file(self, folder: str) -> list[Pattern]:
        if folder not in self._ignore_files:
            self._ignore_files[folder] = list(_patterns(self._text(join(folder, ".gitignore"))))
        return self._ignore_files[folder]

    def has_in_submodule(self, path: str) -> bool:
        """Whether the path is a submodule or lies in one, checked out or not."""
        listed = re.findall(r'(?m)^\s*path\s*=\s*"?([^"\r\n]*[^"\s])', self._text(".gitmodules"))
        return any(is_within(join(self._prefix, path), normpath(folder)) for folder in listed)

    def had_in_head(self, path: str) -> bool:
        """Whether the last commit has a file or a folder at the path."""
        if self._top is None:
            return False
        folder, _, name = path.rpartition("/")
        if folder not in self._names_in_head:
            self._names_in_head[folder] = frozenset(names_in(self._head, folder))
            if self._store:
                self._store.store("head:", self._head_stamp, self._names_in_head)
        return name in self._names_in_head[folder]

    @cached_property
    def _names_in_head(self) -> dict[str, frozenset[str]]:
        """By folder. They are cached, as every import of an installed package asks, and git is slow to start."""
        return (self._store.load("head:", self._head_stamp) if self._store else None) or {}

    @cached_property
    def _head_stamp(self) -> bytes:
        """It changes whenever HEAD comes to mean another commit."""

        def text(path: Path) -> str:
            return os.fsdecode(read_hint(Disk(path.parent), path.name, 4096)).strip()

        dot_git = (self._top or self._tree.root) / ".git"
        own = dot_git if disk.is_folder(dot_git) else dot_git.parent / text(dot_git).removeprefix("gitdir: ")
        shared, head = own / text(own / "commondir"), text(own / "HEAD")
        stamps: list[object] = [head, text(shared / head.removeprefix("ref: "))]
        for path in (shared / "packed-refs", shared / "reftable/tables.list", own / "reftable/tables.list"):
            with suppress(OSError):
                stamps.append(disk.stamp(path))
        return ascii(stamps).encode()

    @cached_property
    def _head(self) -> Tree:
        from dagcheck.project.commit import Commit

        return Commit(self._tree.root, "HEAD")

    def _text(self, path: str) -> str:
        """Of a file named from the top of the repository."""
        return as_text(read_hint(self._tree, "../" * len(list(parents(self._prefix))) + path))


def _patterns(text: str) -> Iterator[Pattern]:
    for line in map(str.rstrip, text.splitlines()):
        glob = line.removeprefix("!").removesuffix("/")
        if glob and not line.startswith("#"):
            anchored = f"**/{glob}" if "/" not in glob else f"{glob}/*" if glob.endswith("/**") else glob
            pieces = re.split(r"\[.*\]|[*?/\\\s]", glob)
            yield Pattern(f"{anchored}/{END}", pieces, line[0] != "!", line.endswith("/"))


@cache
def _spec(glob: str) -> GitIgnoreSpec:
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines([glob])
    except (ValueError, re.error):  # git lets such a line match nothing
        return GitIgnoreSpec.from_lines([])
