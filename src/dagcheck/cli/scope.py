"""What the paths on the command line ask about, and which of them the analysis did not cover."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from posixpath import basename, dirname

from dagcheck.analysis import BASELINE_NAME, Analyser, select
from dagcheck.findings import Finding, Report
from dagcheck.project import disk
from dagcheck.project.discovery import ENVIRONMENT_MARKERS
from dagcheck.project.ignore import IGNORE_FILE
from dagcheck.project.load import with_only
from dagcheck.project.paths import is_within, parents
from dagcheck.project.safe_mode import builds_dag
from dagcheck.project.settings_file import find_settings_file
from dagcheck.project.sources import format_of
from dagcheck.project.tree import read_hint
from dagcheck.project.types import DagFolder, Project
from dagcheck.project.walking import TEST_FOLDERS


class Scope:
    """Paths are relative to the root, and no path at all means the whole project."""

    def __init__(
        self,
        project: Project,
        report: Report,
        names: Sequence[str],
        buffers: Mapping[str, bytes],
        compared: Collection[str] | None = None,
        before: Callable[[], Sequence[Finding]] | None = None,
    ) -> None:
        """`compared` is given if the names are a change: those whose effects show against the findings `before` it."""
        self._before = before
        self.project = project
        self._buffers = buffers
        self._report = report
        self._is_change = compared is not None
        self._read = {*report.parsed_files, *report.read_files, *(finding.place.path for finding in report.findings)}
        aliases = self._aliases(names)
        names = [*names, *(alias for others in aliases.values() for alias in others)]
        self._folders = [name for name in names or [""] if disk.is_folder(project.root / name)]
        self.files = frozenset(names).difference(self._folders)
        unknown = [name for name in names if name not in (compared or ())]
        affected = {name: self._affected_by(name, name in (compared or ())) for name in sorted(self.files)}
        self._unread = [name for name, path in affected.items() if path is None and name not in aliases]
        self._folders = [name for name in self._folders if name not in aliases]
        self.selection = [*filter(self._covers, self._folders), *(p for p in affected.values() if p is not None)]
        # What a changed file does to those that read it cannot be told without a comparison.
        inside = [
            path for path in report.read_files if self._is_change and any(is_within(path, f) for f in self._folders)
        ]
        self._readers = report.readers([*unknown, *inside])
        data = [name for name in unknown if not name.endswith(".py")]
        self.selection += self._readers if self._is_change else report.readers(data)

    def touched(self, report: Report) -> Report:
        return select(report, self.selection, self._readers)

    def select(self, report: Report) -> Report:
        """The findings that the paths touch, and those that a change causes anywhere else."""
        return select(report, self.selection, self._readers, self._before)

    def gaps(self) -> Iterator[str]:
        """Why this run cannot count as a pass."""
        searched = ", ".join(f"{folder.path or '.'}/" for folder in self.project.folders)
        how = f" (searched {searched} as Airflow does, with safe mode and {IGNORE_FILE})" if searched else ""
        for name in self._folders:
            if not (self._covers(name) or self._is_change):
                yield (
                    f"no DAG file found in {self.project.root / name}{how}; "
                    "name the folder that Airflow scans, or list it in the `dag-folders` setting"
                )
        for name in filter(self._is_stray_dag, self._unread):
            yield (
                f"{name} makes a DAG but was not checked, as it is outside every DAG folder ({searched or 'none'}); "
                "move it, or list its folder in the `dag-folders` setting"
            )

    def remarks(self, verbose: bool) -> Iterator[str]:
        """The named files that were rightly left unread. Most are of no interest."""
        for name in self._unread:
            folder = self._dag_folder_of(name)
            if folder and name not in folder.files and builds_dag(self._content(name)):
                yield f"{name} was not checked: {self._why_hidden(name)}"
            elif verbose:
                yield f"{name} was not checked: Airflow does not parse it, and no DAG file imports it"

    def _why_hidden(self, name: str) -> str:
        folders = [self.project.root / folder for folder in Path(name).parents[:-1]]
        if any(disk.exists(folder / marker) for folder in folders for marker in ENVIRONMENT_MARKERS):
            return "it is in a virtual environment"
        return f"{IGNORE_FILE} hides it from Airflow"

    def _aliases(self, names: Sequence[str]) -> dict[str, list[str]]:
        """For each file or folder that Airflow reaches through a link, the names by which it does."""
        tree = self.project.tree
        reached = {step for path in self._read if names for step in (path, *parents(path))}
        links = {path: tree.real_path(path) for path in reached if disk.is_link(f"{tree.root}/{path}")}
        found = {
            name: [link + name.removeprefix(real) for link, real in links.items() if real and is_within(name, real)]
            for name in names
        }
        return {name: others for name, others in found.items() if others}

    def _affected_by(self, name: str, is_compared: bool) -> str | None:
        """The file or folder whose findings depend on this file, if any do."""
        everything = "" if self._report.parsed_files else None
        if basename(name) == IGNORE_FILE:
            return dirname(name) if self._dag_folder_of(name) else None
        if name in self._read or (name.endswith(".zip") and self._covers(name)):
            return name
        if self._is_configuration(name):
            return everything
        if is_compared:
            return None
        if name in self.project.inputs or (format_of(name) and not self.project.tree.kind(name)):
            return everything
        if name in self._buffers or disk.is_taken(self.project.root / name):
            return name if not name.endswith(".py") and self._report.readers([name]) else None
        # It was deleted, and what used it can no longer be told.
        is_near_code = self._dag_folder_of(name) or (dirname(name) and self._covers(dirname(name)))
        return everything if is_near_code else None

    def _is_configuration(self, name: str) -> bool:
        root = self.project.root
        return basename(name) in ("airflow.cfg", BASELINE_NAME) or (
            name.endswith(".toml") and root / name == find_settings_file(root)
        )

    def _is_stray_dag(self, name: str) -> bool:
        is_test = not TEST_FOLDERS.isdisjoint(name.split("/")) or basename(name).startswith(("test_", "conftest"))
        if self._dag_folder_of(name) or (is_test and self._is_change) or not builds_dag(self._content(name)):
            return False
        # A factory that nothing calls yet reads much like a DAG file; only evaluation tells them apart.
        return bool(Analyser(with_only(self.project, name), use_cache=False).run(self._buffers).dags)

    def _covers(self, folder: str) -> bool:
        return any(is_within(path, folder) for path in self._read)

    def _dag_folder_of(self, name: str) -> DagFolder | None:
        return next((folder for folder in self.project.folders if is_within(name, folder.path)), None)

    def _content(self, name: str) -> bytes:
        if name in self._buffers:
            return self._buffers[name]
        return read_hint(self.project.tree, name) if name.endswith(".py") else b""
