"""`--fix` and `--diff`."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from dagcheck.analysis import Analyser
from dagcheck.analysis.lines import masked_lines
from dagcheck.cli.console import tell
from dagcheck.findings import Finding, Report
from dagcheck.fix.diff import write_diff
from dagcheck.fix.fixer import Change, Fixer
from dagcheck.project.files import Files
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
            return finding.fix == "safe" or bool(options.unsafe_fixes)

        self._project = project
        self._changes, self._failed, self._left = Fixer(project, analyser).fix_all(buffers, shown, is_wanted)
        self.buffers = {path: self._changes[path].after if path in self._changes else buffers[path] for path in buffers}

    def failures(self) -> list[str]:
        why = "the new text would not parse; this is a fault in dagcheck, so please report it"
        return [f"{self._project.root / path} was not fixed: {why}" for path in sorted(self._failed)]

    def preview(self, before: Report, cwd: Path) -> bool:
        """Print the diff, and say whether there is any."""
        context = Context(self._project, cwd)
        texts = {path: change.after for path, change in self._changes.items()}
        after = masked_lines(Files(self._project.tree, texts), set(before.secrets))
        for path, change in sorted(self._changes.items()):
            write_diff(context.path(path), change, before.lines(path), after(path), sys.stdout)
        sys.stdout.flush()
        tell(_summary("would fix", list(self._changes.values())))
        left = (each for each in self._left if not self.buffers or each.place.path in self.buffers)
        if unsafe := sum(finding.fix == "unsafe" and finding.place.path not in self._failed for finding in left):
            tell(f"--unsafe-fixes would fix {unsafe} more")
        return bool(self._changes)

    def save(self) -> Iterator[str]:
        """Write the files, or the buffer to standard output, and yield why any could not be written."""
        for content in self.buffers.values():
            sys.stdout.buffer.write(content)
        saved, root = dict(self._changes), self._project.root
        for path, change in sorted(self._changes.items()) if not self.buffers else ():
            try:  # a link to the file may have been fixed already
                save(root / path, change.after, expected=(change.before, change.after))
            except OSError as error:
                del saved[path]
                yield f"{root / path} was not fixed: {error.strerror}"
        # Half of a fix that spans files would break them.
        while halves := [path for path, change in saved.items() if not change.partners <= saved.keys()]:
            for path in halves:
                change = saved.pop(path)
                save(root / path, change.before, expected=(change.after, change.before))
                yield f"{root / path} was not fixed: its fix needs another file that could not be"
        if saved:
            tell(_summary("fixed", list(saved.values())))


def _summary(verb: str, changes: list[Change]) -> str:
    count = sum(change.findings for change in changes)
    if not count:
        return "nothing to fix"
    return f"{verb} {count} finding{'s' * (count != 1)} in {len(changes)} file{'s' * (len(changes) != 1)}"
