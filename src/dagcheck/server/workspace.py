"""The projects of the open files, kept in memory from one check to the next."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import reduce
from pathlib import Path

from dagcheck.analysis import BASELINE_NAME, Analyser, baseline, select
from dagcheck.findings import Report
from dagcheck.fix import mark
from dagcheck.fix.fixer import Fixer
from dagcheck.project.load import load_project, with_file
from dagcheck.project.paths import relative
from dagcheck.project.root import group_by_root
from dagcheck.project.tree import read_hint
from dagcheck.project.types import Project
from dagcheck.rules import RULES
from dagcheck.server.buffers import Buffer


class Workspace:
    def __init__(self, cwd: Path) -> None:
        self.cwd = cwd
        self._projects: dict[Path, Project] = {}  # by root, as they are on disk
        self._analysers: dict[Path, tuple[Project, Analyser]] = {}

    def reload(self) -> None:
        """Settings or the set of files may have changed on disk. An analyser is kept if they turn out not to have."""
        self._projects.clear()

    def group(self, buffers: Iterable[Buffer]) -> dict[Path, dict[str, Buffer]]:
        """The buffers of each project, by their root-relative paths."""
        by_path = {buffer.path: buffer for buffer in buffers}
        groups = group_by_root(self.cwd, by_path)
        return {root: {relative(root, path): by_path[path] for path in paths} for root, paths in groups.items()}

    def check(self, root: Path, buffers: Mapping[str, Buffer]) -> tuple[Project, Report]:
        """The new findings that bear on the buffers, with each broken buffer read as it last parsed."""
        if root not in self._projects:
            self._projects[root] = load_project(self.cwd, [buffer.path for buffer in buffers.values()], rules=RULES)
        contents = {path: buffer.last_good for path, buffer in buffers.items() if buffer.last_good is not None}
        project = reduce(with_file, contents, self._projects[root])
        if root not in self._analysers or self._analysers[root][0] != project:
            # A file that is merely looked at, in some other Python project or far from this one, gets no cache folder.
            is_at_home = root.is_relative_to(self.cwd) or self.cwd.is_relative_to(root)
            self._analysers[root] = project, Analyser(project, use_cache=is_at_home and bool(project.folders))
        # Only what is saved may reach the cache, so a file that is merely open is not a buffer.
        unsaved = {path: content for path, content in contents.items() if not _is_saved(project, path, content)}
        report = self._analysers[root][1].run(unsaved)
        if (accepted := root / BASELINE_NAME).exists():
            report, _ = baseline.apply(report, accepted)
        # Proving fixes takes time, so only for the files that an open one leads to. Each is proved as a whole.
        paths = {finding.place.path for finding in select(report, buffers).findings}
        findings = report.by_way_of([finding for finding in report.findings if finding.place.path in paths], buffers)
        return project, mark(report._replace(findings=findings), self._analysers[root][1])

    def fixer(self, root: Path) -> Fixer:
        """For a project as it was last checked."""
        return Fixer(*self._analysers[root])


def _is_saved(project: Project, path: str, content: bytes) -> bool:
    return bool(content) and content == read_hint(project.tree, path)
