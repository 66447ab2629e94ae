"""The project as the evaluated code sees it."""

from __future__ import annotations

import os
import posixpath
from typing import Any

from dagcheck.analysis.forms import Forms
from dagcheck.evaluate.machine import MAX_STEPS
from dagcheck.project.files import TOO_LARGE, Files
from dagcheck.project.paths import is_within, mounted_at
from dagcheck.project.types import DagFolder
from dagcheck.syntax.form import Form


class ProjectWorld:
    max_steps = MAX_STEPS

    def __init__(self, files: Files, folder: DagFolder, forms: Forms) -> None:
        # A made-up parent, so that no result depends on where the project is checked out.
        self.root = f"/checkout/{os.path.basename(files.root) or 'project'}"
        self.packages = dict(folder.packages)  # by dotted name, the folders that no import root gives that name
        self.dag_folder = folder
        self.quiet_before = self.quiet_now = frozenset[bytes]()
        self.kind = files.kind
        self.names = files.names
        self.source = files.source
        # These ask git, so they are for a path that has been found missing.
        self.is_ignored = files.is_ignored
        self.was_in_head = files.was_in_head
        self.is_in_submodule = files.is_in_submodule
        self._files = files
        self._mounts = folder.mounts
        self._forms = forms

    def form(self, path: str) -> Form:
        return self._forms.get(self._files, path)

    def recall(self, name: str) -> Any:
        return self._forms.cache.load(name, b"")

    def remember(self, name: str, value: object) -> None:
        if not self._files.buffers:  # unsaved text stays off the disk
            self._forms.cache.store(name, b"", value)

    def data(self, path: str) -> bytes | None:
        """A data file's content. A link that leads out of the project is not followed."""
        content = None if is_within(self._files.tree.real_path(path), "..") else self._files.read(path)
        return content if isinstance(content, bytes) else None

    def is_too_large(self, path: str) -> bool:
        return self._files.read(path) == TOO_LARGE

    def locate(self, absolute: str) -> str | None:
        """The path from the root of a path that the code has computed, if it is inside the project."""
        if "\0" in absolute or "\\" in absolute:
            return None
        path = posixpath.normpath(posixpath.join(self.root, absolute))
        if f"{path}/".startswith(f"{self.root}/"):
            return path[len(self.root) + 1 :]
        return next(mounted_at(self._mounts, path), None)

    def is_installed(self, package: str) -> bool:
        """Airflow appends the project's folders to `sys.path`, so a folder of this name cannot hide it."""
        return package == "airflow"
