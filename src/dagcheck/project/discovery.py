"""The files that Airflow finds in a DAG folder."""

from __future__ import annotations

import os
from pathlib import Path
from posixpath import join

from dagcheck.project.ignore import IGNORE_FILE, Ignores
from dagcheck.project.types import Skipped

ENVIRONMENT_MARKERS = frozenset({"pyvenv.cfg", "conda-meta"})


class Discovery:
    """One walk of a DAG folder, which follows symbolic links and enters hidden folders as Airflow's does."""

    def __init__(self, root: Path, folder: str, ignores: Ignores) -> None:
        self.files: list[str] = []
        self.skipped: list[Skipped] = []
        self._root, self._folder = root, folder
        self._seen: dict[str, str] = {}  # each folder's real path, to the name that it was first reached by
        self._pending = [("", os.path.realpath(root / folder), ignores)]
        self._links: list[tuple[str, str, Ignores]] = []
        # Links wait until last, so that a folder with two names is known by its real one.
        while self._pending or self._links:
            self._visit(*(self._pending or self._links).pop())

    def _visit(self, folder: str, real_path: str, ignores: Ignores) -> None:
        if real_path in self._seen:
            first = self._name(self._seen[real_path]) or "."
            self._skip(folder, f"leads to `{first}` a second time, which stops Airflow's search for DAG files")
            return
        self._seen[real_path] = folder
        try:
            with os.scandir(real_path) as scan:
                entries = {entry.name: entry for entry in scan}
            if IGNORE_FILE in entries:
                ignores = extend_ignores(ignores, Path(real_path), folder)
        except OSError as error:
            culprit = join(folder, IGNORE_FILE) if str(error.filename).endswith(IGNORE_FILE) else folder
            self._skip(culprit, f"cannot be read: {error.strerror}")
            return
        if folder and not ENVIRONMENT_MARKERS.isdisjoint(entries):
            # In a checkout it is nearly always the developer's own, and git does not carry it to the cluster.
            return
        for name, entry in sorted(entries.items(), reverse=True):
            if entry.is_dir(follow_symlinks=False) or (entry.is_symlink() and os.path.isdir(entry)):
                if name == ".git" or ignores.match(path := join(folder, name), is_folder=True):
                    continue
                if entry.is_symlink():
                    self._links.append((path, os.path.realpath(entry), ignores))
                else:
                    self._pending.append((path, entry.path, ignores))
            elif name.endswith((".py", ".zip")) and not ignores.match(path := join(folder, name), is_folder=False):
                self._add(path, entry)

    def _add(self, path: str, entry: os.DirEntry[str]) -> None:
        if not (entry.is_file(follow_symlinks=False) or os.path.isfile(entry)):
            if not entry.name.startswith(".#"):  # how Emacs locks a file that is being edited
                self._skip(path, "is a broken link" if entry.is_symlink() else "is not a regular file")
        elif path.endswith(".py"):
            self.files.append(self._name(path))
        else:
            self._add_archive(path, entry.path)

    def _add_archive(self, path: str, location: str) -> None:
        import zipfile

        try:
            with zipfile.ZipFile(location) as archive:
                members = set(archive.namelist())
        except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile) as error:
            self._skip(path, f"cannot be read as a zip archive: {error}")
            return
        for member in members:
            if "/" not in member and member.endswith(".py"):
                self.files.append(self._name(join(path, member)))
            elif "/" not in member and member.endswith(".pyc") and member[:-1] not in members:
                self._skip(join(path, member), "is compiled, and has no source to read")

    def _name(self, path: str) -> str:
        return join(self._folder, path).rstrip("/")

    def _skip(self, path: str, reason: str) -> None:
        self.skipped.append(Skipped(self._name(path), reason))


def extend_ignores(ignores: Ignores, location: Path, folder: str) -> Ignores:
    if not os.path.isfile(file := location / IGNORE_FILE):
        return ignores
    # Not utf-8-sig: to Airflow, a byte order mark is part of the first pattern.
    return ignores.extended(file.read_text(encoding="utf-8", errors="replace"), folder)


def is_ignored(dag_folder: Path, path: str, ignores: Ignores) -> bool:
    """Whether the ignore files hide this file, which need not exist, or a folder above it."""
    folder = ""
    for part in path.split("/"):
        ignores = extend_ignores(ignores, dag_folder / folder, folder)
        folder = join(folder, part)
        if ignores.match(folder, is_folder=folder != path):
            return True
    return False
