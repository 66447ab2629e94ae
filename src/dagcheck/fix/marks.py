"""Say which findings have a fix. Every check does this, so the answers are cached and the planners loaded late."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal

from dagcheck.analysis import Analyser
from dagcheck.findings import Finding, Report
from dagcheck.fix.borrowing import Borrowers, Question
from dagcheck.records import NamedTuple

if TYPE_CHECKING:
    from dagcheck.fix.sources import Sources


class Verdict(NamedTuple):
    """A fix without its edits."""

    safety: Literal["safe", "unsafe"]
    help: str


class Verdicts(NamedTuple):
    """On the findings of one file, with all that the proofs relied on."""

    findings: list[Any]
    digests: dict[str, bytes | str]
    answers: dict[Question, frozenset[str]]
    verdicts: list[Verdict | None]


def mark(report: Report, analyser: Analyser) -> Report:
    """The analyser's last report, or a part of it, with `Finding.fix` set."""
    by_file = candidates(report.findings)
    if not by_file:
        return report
    verdicts = _verdicts(analyser, report, by_file)
    marked = {
        id(finding): finding._replace(fix=verdict.safety, help=verdict.help or finding.help)
        for path, findings in by_file.items()
        for finding, verdict in zip(findings, verdicts[path].verdicts, strict=True)
        if verdict
    }
    return report._replace(findings=[marked.get(id(finding), finding) for finding in report.findings])


def candidates(findings: Iterable[Finding]) -> dict[str, list[Finding]]:
    """By file, the findings for which every DAG file has left evidence, and no route is suppressed."""
    by_file: dict[str, list[Finding]] = {}
    for finding in findings:
        if finding.evidence and None not in finding.evidence and ".zip/" not in finding.place.path:
            by_file.setdefault(finding.place.path, []).append(finding)
    return by_file


def _verdicts(analyser: Analyser, report: Report, by_file: dict[str, list[Finding]]) -> dict[str, Verdicts]:
    stored: dict[str, Verdicts] = analyser.cache.load("fix:verdicts", b"") or {}
    borrowers = Borrowers(analyser, report.read_files)

    def holds(path: str) -> bool:
        return (
            path in stored
            and stored[path].findings == _essence(by_file[path])
            and all(analyser.files.digest(each) == digest for each, digest in stored[path].digests.items())
            and all(borrowers.of(question) == answer for question, answer in stored[path].answers.items())
        )

    if stale := [path for path in by_file if not holds(path)]:
        stored |= _prove(analyser, report, borrowers, {path: by_file[path] for path in stale}, is_first=not stored)
        analyser.cache.store("fix:verdicts", b"", stored)
    borrowers.save()
    return stored


def _prove(
    analyser: Analyser, report: Report, borrowers: Borrowers, by_file: dict[str, list[Finding]], is_first: bool
) -> dict[str, Verdicts]:
    from dagcheck.analysis.workers import spread
    from dagcheck.fix.plans import CROSS_MODULES, PLANNERS
    from dagcheck.fix.sources import Sources

    rules = {path: {finding.rule for finding in findings} for path, findings in by_file.items()}
    planned = [path for path in by_file if not rules[path].isdisjoint(PLANNERS)]
    if is_first and any(rules[path] & CROSS_MODULES for path in planned):
        borrowers.prepare()
    proved = {path: Verdicts(_essence(each), {}, {}, [None] * len(each)) for path, each in by_file.items()}
    for batch in spread(_plan_each, (Sources(analyser, report.read_files, borrowers), by_file), planned):
        proved |= batch
    # What another process has asked is asked here too, so that the next run knows what this one relied on.
    for verdicts in proved.values():
        for path in verdicts.digests:
            analyser.files.digest(path)
        for question in verdicts.answers:
            borrowers.of(question)
    return proved


def _plan_each(given: tuple[Sources, dict[str, list[Finding]]], paths: list[str]) -> dict[str, Verdicts]:
    from dagcheck.fix.plans import plan

    (sources, by_file), proved = given, {}
    for path in paths:
        sources.digests, sources.answers = {}, {}
        verdicts = [fix and Verdict(fix.safety, fix.help) for fix in plan(sources, by_file[path])]
        proved[path] = Verdicts(_essence(by_file[path]), sources.digests, sources.answers, verdicts)
    return proved


def _essence(findings: list[Finding]) -> list[Any]:
    return [(finding.rule, finding.place, finding.subject, finding.evidence) for finding in findings]
