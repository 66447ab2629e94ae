"""Work out the fixed text of files, in memory."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import count
from pathlib import Path

from dagcheck.analysis import Analyser
from dagcheck.findings import Finding, Report
from dagcheck.fix.borrowing import Borrowers
from dagcheck.fix.edits import Edit, MoveImport
from dagcheck.fix.heavy_imports import is_export
from dagcheck.fix.marks import candidates, mark
from dagcheck.fix.module import Module
from dagcheck.fix.plans import plan
from dagcheck.fix.rewrite import rewrite
from dagcheck.fix.sources import Sources
from dagcheck.project.files import Files
from dagcheck.project.safe_mode import might_contain_dag
from dagcheck.project.types import Project
from dagcheck.records import NamedTuple
from dagcheck.syntax.parse import compiles
from dagcheck.syntax.stack import on_deep_stack
from dagcheck.syntax.symbols import imported

MAX_ROUNDS = 10  # one fix can make way for another; each round removes findings, so few are ever needed


class Change(NamedTuple):
    before: bytes
    after: bytes
    findings: int  # how many it fixes
    partners: frozenset[str] = frozenset()  # the files that a fix changes together with this one


class Outcome(NamedTuple):
    changes: dict[str, Change]
    failed: set[str]  # the files whose new text did not parse, which are left as they were
    left: list[Finding]  # those that were not fixed


class Fixer(NamedTuple):
    project: Project
    analyser: Analyser

    def fix_all(
        self, buffers: Mapping[str, bytes], shown: Callable[[Report], Report], is_wanted: Callable[[Finding], bool]
    ) -> Outcome:
        """Apply the wanted fixes among the findings that are `shown`, until none is left. Buffers alone change."""
        changes: dict[str, Change] = {}
        failed: set[str] = set()
        for number in count():
            fixed = {path: change.after for path, change in changes.items()}
            report = mark(shown(self.analyser.run({**buffers, **fixed})), self.analyser)
            wanted = [each for each in report.findings if each.fix and is_wanted(each)]
            made, broken = self.fix(report, wanted, lambda path: path not in failed and path in (buffers or [path]))
            left = list(report.findings)
            if not (made or broken) or number == MAX_ROUNDS:
                break
            failed.update(broken)
            for path, change in made.items():
                before, _, so_far, partners = changes.get(path) or Change(change.before, b"", 0)
                changes[path] = Change(before, change.after, so_far + change.findings, partners | change.partners)
            # A moved import makes way for no other fix, and to look again would cost a whole check.
            if not broken and all(each.rule == "heavy-import" for each in wanted):
                left = [each for each in left if not (each.fix and each.place.path in made and is_wanted(each))]
                break
        return Outcome(changes, failed, left)

    def fix(
        self, report: Report, findings: Collection[Finding], may_change: Callable[[str], bool] = bool
    ) -> tuple[dict[str, Change], set[str]]:
        """The changes that fix these of the report's findings; or none, and the files that would not parse."""
        return on_deep_stack(lambda: self._fix(report, findings, may_change)) if findings else ({}, set())

    def _fix(
        self, report: Report, findings: Collection[Finding], may_change: Callable[[str], bool]
    ) -> tuple[dict[str, Change], set[str]]:
        sources = Sources(self.analyser, report.read_files, Borrowers(self.analyser, report.read_files))
        known, wanted = candidates(report.findings), {(each.rule, each.place, each.subject) for each in findings}
        edits: dict[str, list[Edit]] = defaultdict(list)
        partners: dict[str, frozenset[str]] = defaultdict(frozenset)
        counts = Counter[str]()
        for path in candidates(findings):
            for finding, fix in zip(known[path], plan(sources, known[path]), strict=True):
                if not fix or (finding.rule, finding.place, finding.subject) not in wanted:
                    continue
                placed = [*((path, edit) for edit in fix.edits), *fix.elsewhere]
                if all(map(may_change, paths := frozenset(dict(placed)))):
                    counts[path] += 1
                    for where, edit in placed:
                        edits[where].append(edit)
                        partners[where] |= paths - {where}
        texts = {path: self._rewritten(sources, path, edits[path]) for path in edits}
        if broken := {path for path, text in texts.items() if text is None}:
            return {}, broken
        source = self.analyser.files.source
        return {path: Change(source(path), texts[path] or b"", counts[path], partners[path]) for path in texts}, broken

    def _rewritten(self, sources: Sources, path: str, edits: list[Edit]) -> bytes | None:
        """One file's new text, or None if that would not parse."""
        before = self.analyser.files.source(path)
        after = rewrite(before, edits)
        if not path.endswith(".py"):  # a template
            return after
        if all(type(edit) is MoveImport for edit in edits) and compiles(after):  # it leaves no other import unused
            return after
        if not (new := self._module(path, after)).is_read:
            return None
        # Safe mode skips a file that has lost its last mention of Airflow.
        was_seen = might_contain_dag(before, self.project.airflow)
        if unused := list(_newly_unused(sources, sources.module(path), new)):
            tidied = rewrite(after, unused)
            if might_contain_dag(tidied, self.project.airflow) >= was_seen and self._module(path, tidied).is_read:
                return tidied
        return after

    def _module(self, path: str, content: bytes) -> Module:
        files = Files(Path(self.analyser.files.root), {path: content})
        return Module(path, self.analyser.forms.get(files, path), content)


def _newly_unused(sources: Sources, old: Module, new: Module) -> Iterator[MoveImport]:
    """The removal of each global import whose last use a fix has taken away."""
    for statement in new.imports:
        for name, _ in imported(statement.node) if statement.scope.is_module else ():
            is_freed = new.uses(name, new.top) == [] and old.uses(name, old.top)
            if not is_freed or not new.can_leave(statement) or is_export(new, statement, name):
                continue
            if not sources.borrowers(new.path, name):
                yield MoveImport(statement.start, name)
