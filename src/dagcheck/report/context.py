"""What a format needs to know about the run, beyond its findings."""

from __future__ import annotations

import os
from functools import cache
from pathlib import Path
from posixpath import join

from dagcheck.findings import LEVELS, Level, Place
from dagcheck.project.paths import is_within, repository_of
from dagcheck.project.types import Project
from dagcheck.records import NamedTuple


class Context(NamedTuple):
    project: Project
    cwd: Path
    named: frozenset[str] = frozenset()  # the files named on the command line, relative to the root
    verbose: bool = False
    baselined: int = 0  # how many findings the baseline hid
    show_all: bool = False
    arguments: tuple[str, ...] = ()  # those that make another run look at the same code in the same way

    def path(self, path: str) -> str:
        """A root-relative path as seen from the working directory."""
        return _relative(self.project.root, path, self.cwd)

    def stored(self, place: Place) -> Place:
        """A place in the file that git really holds, as CI services follow no link and open no archive."""
        tree, path = self.project.tree, place.path
        stem, is_zipped, _ = path.partition(".zip/")
        if is_zipped and tree.kind(f"{stem}.zip") == "file":
            place = Place(path := f"{stem}.zip", 1, 1, 1, 1)
        folder, _, name = path.rpartition("/")
        real = self.path(tree.real_path(path) if tree.kind(path) else join(tree.real_path(folder), name))
        return place._replace(path=self.path(path) if is_within(real, "..") else real)

    def line(self, place: Place) -> str:
        return f"{self.path(place.path)}:{place.line}"

    def position(self, place: Place) -> str:
        return f"{self.line(place)}:{place.column}"

    def fails(self, level: Level) -> bool:
        return LEVELS.index(level) <= LEVELS.index(self.project.settings.fail_on)

    def for_repository(self) -> Context:
        """The same run seen from the top of its git repository, which is how CI services name files."""
        return self._replace(cwd=repository_of(self.project.root) or self.cwd)


@cache
def _relative(root: Path, path: str, start: Path) -> str:
    absolute = os.path.join(root, path)
    # Windows has no relative path from one drive to another.
    shown = os.path.relpath(absolute, start) if root.drive == start.drive else absolute
    return shown.replace(os.sep, "/")
