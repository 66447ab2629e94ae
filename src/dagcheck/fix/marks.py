"""Say which findings have a fix. Every check does this, so the answers are cached and the planners loaded late."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from dagcheck.analysis import Analyser
from dagcheck.findings import Finding, Report
from dagcheck.fix.borrowing import borrowed

_FIXABLE = (
    "heavy-import",
    "parse-time-variable",
    "callable-called",
    "misplaced-argument",
    "removed-api",
    "conflicting-concurrency",
)


def mark(report: Report, analyser: Analyser) -> Report:
    """The analyser's last report, or a part of it, with `Finding.fix` set."""
    by_file = candidates(report.findings)
    if not by_file:
        return report
    verdicts = _verdicts(analyser, by_file)
    at_stake = {(finding.place.path, name) for finding, (_, names, _) in verdicts for name in names}
    taken = borrowed(analyser, report.read_files, at_stake)
    marked = {
        id(finding): finding._replace(fix=safety, help=help or finding.help)
        for finding, (safety, names, help) in verdicts
        if not any((finding.place.path, name) in taken for name in names)
    }
    findings = [marked.get(id(finding), finding) for finding in report.findings]
    return report._replace(findings=findings)


def candidates(findings: Iterable[Finding]) -> dict[str, list[Finding]]:
    """By file, the findings for which every DAG file has left evidence, and no route is suppressed."""
    by_file: dict[str, list[Finding]] = {}
    for finding in findings:
        if finding.rule in _FIXABLE and None not in finding.evidence and ".zip/" not in finding.place.path:
            by_file.setdefault(finding.place.path, []).append(finding)
    return by_file


def _verdicts(analyser: Analyser, by_file: dict[str, list[Finding]]) -> list[tuple[Finding, Any]]:
    """Each finding that its own file has a fix for, with all of the fix but its edits."""
    stored = analyser.cache.load("fix:verdicts", b"") or {}
    verdicts, is_changed = [], False
    for path, findings in by_file.items():
        question = analyser.files.digest(path), [(f.rule, f.place[:], f.subject, f.evidence) for f in findings]
        if path not in stored or stored[path][0] != question:
            from dagcheck.fix.plans import plan

            answers = [fix and (fix.safety, fix.changed_globals, fix.help) for fix in plan(analyser, path, findings)]
            stored[path], is_changed = (question, answers), True
        verdicts += [pair for pair in zip(findings, stored[path][1], strict=True) if pair[1]]
    if is_changed:
        analyser.cache.store("fix:verdicts", b"", stored)
    return verdicts
