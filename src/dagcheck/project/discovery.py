"""The files that Airflow finds in a DAG folder."""

from __future__ import annotations

from collections.abc import Container
from contextlib import suppress
from posixpath import basename, join

from dagcheck.project.files import NOT_THE_PROJECTS
from dagcheck.project.ignore import IGNORE_FILE, Ignores
from dagcheck.project.tree import MAX_HINT_SIZE, Entry, Tree, open_archive
from dagcheck.project.types import DagFolder, Skipped

ENVIRONMENT_MARKERS = frozenset({"pyvenv.cfg", "conda-meta"})


class Discovery:
    """One walk of a DAG folder, which follows symbolic links and enters hidden folders as Airflow's does."""

    def __init__(self, tree: Tree, folder: str, ignores: Ignores, others: Container[str] = ()) -> None:
        """`others` are the subfolders to leave out, as they belong with another DAG folder."""
        self.files: list[str] = []
        self.skipped: list[Skipped] = []
        self._tree, self._folder, self._others = tree, folder, others
        self._seen: dict[str, str] = {}  # each folder's real path, to the name that it was first reached by
        self._pending = [("", tree.real_path(folder), ignores)]
        self._links: list[tuple[str, str, Ignores]] = []
        # Links wait until last, so that a folder with two names is known by its real one.
        while self._pending or self._links:
            self._visit(*(self._pending or self._links).pop())

    def result(self) -> DagFolder:
        """With no import root but itself."""
        return DagFolder(self._folder, (self._folder,), tuple(sorted(self.files)), tuple(sorted(self.skipped)))

    def _visit(self, folder: str, real_path: str, ignores: Ignores) -> None:
        if folder in self._others:
            return
        if real_path in self._seen:
            first = self._name(self._seen[real_path]) or "."
            self._skip(folder, f"leads to `{first}` a second time, which stops Airflow's search for DAG files")
            return
        self._seen[real_path] = folder
        culprit = folder
        try:
            entries = self._tree.entries(real_path)
            if IGNORE_FILE in entries and entries[IGNORE_FILE].is_file():
                culprit = join(folder, IGNORE_FILE)
                ignores = ignores.extended(_ignore_text(self._tree, real_path), folder)
        except OSError as error:
            self._skip(culprit, f"cannot be read: {error.strerror or error}")
            return
        if folder and not ENVIRONMENT_MARKERS.isdisjoint(entries):
            # In a checkout it is nearly always the developer's own, and git does not carry it to the cluster.
            return
        for name in sorted(entries, reverse=True):
            if (entry := entries[name]).is_dir():
                if name in NOT_THE_PROJECTS or ignores.match(path := join(folder, name), is_folder=True):
                    continue
                if entry.is_symlink():
                    self._links.append((path, self._tree.real_path(join(real_path, name)), ignores))
                else:
                    self._pending.append((path, join(real_path, name), ignores))
            elif name.endswith((".py", ".zip")) and not ignores.match(path := join(folder, name), is_folder=False):
                self._add(path, entry)

    def _add(self, path: str, entry: Entry) -> None:
        if not entry.is_file():
            if not basename(path).startswith(".#"):  # how Emacs locks a file that is being edited
                self._skip(path, "is a broken link" if entry.is_symlink() else "is not a regular file")
        elif path.endswith(".py"):
            self.files.append(self._name(path))
        else:
            self._add_archive(path)

    def _add_archive(self, path: str) -> None:
        try:
            members = set(open_archive(self._tree, self._name(path)).namelist())
        except Exception as error:  # a damaged archive raises errors of many kinds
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


def _ignore_text(tree: Tree, folder: str) -> str:
    # Not utf-8-sig: to Airflow, a byte order mark is part of the first pattern.
    return tree.read(join(folder, IGNORE_FILE), MAX_HINT_SIZE).decode("utf-8", "replace")


def is_ignored(tree: Tree, dag_folder: str, path: str, ignores: Ignores) -> bool:
    """Whether the ignore files hide this file, which need not exist, or a folder above it."""
    folder = ""
    for part in path.split("/"):
        with suppress(OSError):
            ignores = ignores.extended(_ignore_text(tree, join(dag_folder, folder)), folder)
        folder = join(folder, part)
        if ignores.match(folder, is_folder=folder != path):
            return True
    return False
