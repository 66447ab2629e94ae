"""A commit's files in a temporary folder, for Airflow to import. The repository is not touched."""

from __future__ import annotations

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from posixpath import join

from dagcheck.project.git import git
from dagcheck.project.paths import is_within, repository_of
from dagcheck.project.tree import Tree


@contextmanager
def checked_out(tree: Tree) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="dagcheck-base-") as temporary:
        copy = Path(temporary).resolve() / tree.root.name  # a project may be imported under its folder's name
        _write(tree, "", copy, frozenset())
        _link_ignored(tree.root, copy)
        yield copy


def _write(tree: Tree, folder: str, copy: Path, entered: frozenset[str]) -> None:
    (copy / folder).mkdir()
    for name, entry in tree.entries(folder).items():
        path = join(folder, name)
        real = tree.real_path(path) if entry.is_symlink() else path
        if name in ("", ".", "..") or "/" in name:  # git would not check these out either
            continue
        if entry.is_symlink() and not is_within(real, ".."):
            (copy / path).symlink_to(copy / real)
        elif entry.is_dir() and real not in entered:
            _write(tree, path, copy, entered | {real})
        elif entry.is_file():
            (copy / path).write_bytes(tree.read(path, sys.maxsize))


def _link_ignored(root: Path, copy: Path) -> None:
    """What git ignores is in no commit, yet the DAGs may need it: a built manifest, or local settings."""
    top = repository_of(root) or root
    listed = git(root, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory") or ""
    for path in (top / name for name in (*filter(None, listed.split("\0")), ".git")):
        if path.is_relative_to(root) and path.name != "__pycache__":
            with suppress(FileExistsError, FileNotFoundError, NotADirectoryError):
                os.symlink(path, copy / path.relative_to(root))
