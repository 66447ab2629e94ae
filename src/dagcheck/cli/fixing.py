"""`--fix` and `--diff`."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from dagcheck.analysis import Analyser
from dagcheck.cli.console import tell
from dagcheck.findings import Finding, Report
from dagcheck.fix.diff import write_diff
from dagcheck.fix.fixer import Change, Fixer
from dagcheck.project.saving import save
from dagcheck.project.types import Project
from dagcheck.report import Context


class Fixing:
    """The fixes for the findings that a run would show. Given a buffer, no other file is fixed."""

    def __init__(
        self,
        project: Project,
        analyser: Analyser,
        buffers: Mapping[str, bytes],
        shown: Callable[[Report], Report],
        options: Namespace,
    ) -> None:
        def is_wanted(finding: Finding) -> bool:
            return (finding.fix == "safe" or options.unsafe_fixes) and (not buffers or finding.place.path in buffers)

        self._project = project
        self._changes, self._failed, self._report = Fixer(project, analyser).fix_all(buffers, shown, is_wanted)
        self.buffers = {path: self._changes[path].after if path in self._changes else buffers[path] for path in buffers}

    def failures(self) -> list[str]:
        why = "the new text would not parse; this is a fault in dagcheck, so please report it"
        return [f"{self._project.root / path} was not fixed: {why}" for path in sorted(self._failed)]

    def preview(self, before: Report, cwd: Path) -> bool:
        """Print the diff, and say whether there is any."""
        context = Context(self._project, cwd)
        for path, change in sorted(self._changes.items()):
            write_diff(context.path(path), change, before.lines(path), self._report.lines(path), sys.stdout)
        sys.stdout.flush()
        tell(_summary("would fix", list(self._changes.values())))
        left = (each for each in self._report.findings if not self.buffers or each.place.path in self.buffers)
        if unsafe := sum(finding.fix == "unsafe" and finding.place.path not in self._failed for finding in left):
            tell(f"--unsafe-fixes would fix {unsafe} more")
        return bool(self._changes)

    def save(self) -> Iterator[str]:
        """Write the files, or the buffer to standard output, and yield why any could not be written."""
        saved = []
        for content in self.buffers.values():
            sys.stdout.buffer.write(content)
        for path, change in sorted(self._changes.items()):
            try:
                if not self.buffers:  # a link to the file may have been fixed already
                    save(self._project.root / path, change.after, expected=(change.before, change.after))
                saved.append(change)
            except OSError as error:
                yield f"{self._project.root / path} was not fixed: {error.strerror}"
        if saved:
            tell(_summary("fixed", saved))


def _summary(verb: str, changes: list[Change]) -> str:
    count = sum(change.findings for change in changes)
    if not count:
        return "nothing to fix"
    return f"{verb} {count} finding{'s' * (count != 1)} in {len(changes)} file{'s' * (len(changes) != 1)}"
