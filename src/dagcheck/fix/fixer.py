"""Work out the fixed text of files, in memory."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import count
from pathlib import Path
from typing import NamedTuple

from dagcheck.analysis import Analyser
from dagcheck.analysis.workers import on_deep_stack
from dagcheck.findings import Finding, Report
from dagcheck.fix.borrowing import Borrowers
from dagcheck.fix.edits import MoveImport
from dagcheck.fix.heavy_imports import is_export
from dagcheck.fix.marks import candidates, mark
from dagcheck.fix.module import Module
from dagcheck.fix.plans import plan
from dagcheck.fix.rewrite import rewrite
from dagcheck.fix.sources import Sources
from dagcheck.project.files import Files
from dagcheck.project.safe_mode import might_contain_dag
from dagcheck.project.types import Project
from dagcheck.syntax.symbols import imported

MAX_ROUNDS = 10  # one fix can make way for another; each round removes findings, so few are ever needed


class Change(NamedTuple):
    before: bytes
    after: bytes
    findings: int  # how many it fixes


class Outcome(NamedTuple):
    changes: dict[str, Change]
    failed: set[str]  # the files whose new text did not parse, which are left as they were
    report: Report  # of what is left


class Fixer(NamedTuple):
    project: Project
    analyser: Analyser

    def fix_all(
        self, buffers: Mapping[str, bytes], shown: Callable[[Report], Report], is_wanted: Callable[[Finding], bool]
    ) -> Outcome:
        """Apply the wanted fixes among the findings that are `shown`, until none is left."""
        changes: dict[str, Change] = {}
        failed: set[str] = set()
        for number in count():
            fixed = {path: change.after for path, change in changes.items()}
            report = mark(shown(self.analyser.run({**buffers, **fixed})), self.analyser)
            wanted = [
                each for each in report.findings if each.fix and each.place.path not in failed and is_wanted(each)
            ]
            if not wanted or number == MAX_ROUNDS:
                break
            for path, findings in candidates(wanted).items():
                before, _, so_far = changes.get(path) or Change(self.analyser.files.source(path), b"", 0)
                if (after := self.fix_file(report, findings)) is None:
                    failed.add(path)
                else:
                    changes[path] = Change(before, after, so_far + len(findings))
        return Outcome(changes, failed, report)

    def fix_file(self, report: Report, findings: Collection[Finding]) -> bytes | None:
        """One file's text with these of the report's findings fixed, or None if that would not parse."""
        return on_deep_stack(lambda: self._fix_file(report, findings))

    def _fix_file(self, report: Report, findings: Collection[Finding]) -> bytes | None:
        path = next(iter(findings)).place.path
        before, known = self.analyser.files.source(path), candidates(report.findings)[path]
        sources = Sources(self.analyser, report.read_files, Borrowers(self.analyser, report.read_files))
        fixes = (fix for each, fix in zip(known, plan(sources, known), strict=True) if each in findings)
        after = rewrite(before, (edit for fix in fixes if fix for edit in fix.edits))
        if not path.endswith(".py"):
            return after
        if not self._parses(path, before, after):
            return None
        if unused := list(self._newly_unused(sources, path, before, after)):
            tidied = rewrite(after, unused)
            # Safe mode skips a file that has lost its last mention of Airflow.
            is_still_seen = might_contain_dag(tidied, self.project.airflow) >= might_contain_dag(
                before, self.project.airflow
            )
            if is_still_seen and self._parses(path, before, tidied):
                return tidied
        return after

    def _module(self, path: str, content: bytes) -> Module:
        files = Files(Path(self.analyser.files.root), {path: content})
        return Module(path, self.analyser.forms.get(files, path), content)

    def _parses(self, path: str, before: bytes, after: bytes) -> bool:
        """This Python's compiler is the stricter judge, unless the file's syntax is too new for it."""
        if _compiles(before):
            return _compiles(after)
        return not self.analyser.forms.get(Files(Path(self.analyser.files.root), {path: after}), path).problem

    def _newly_unused(self, sources: Sources, path: str, before: bytes, after: bytes) -> Iterator[MoveImport]:
        """The removal of each global import whose last use a fix has taken away."""
        old, new = self._module(path, before), self._module(path, after)
        for statement in new.imports:
            for name, _ in imported(statement.node) if statement.scope.is_module else ():
                is_freed = new.uses(name, new.top) == [] and old.uses(name, old.top)
                if not is_freed or not new.can_leave(statement) or is_export(new, statement, name):
                    continue
                if not sources.borrowers(path, name):
                    yield MoveImport(statement.start, name)


def _compiles(content: bytes) -> bool:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            compile(content, "", "exec", dont_inherit=True)
    except (SyntaxError, ValueError):
        return False
    return True
