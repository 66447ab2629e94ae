"""The format for people: one entry for each cause, the most urgent first."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import TextIO

from dagcheck.findings import Finding, Report
from dagcheck.report.causes import Cause, causes
from dagcheck.report.context import Context
from dagcheck.report.entry import EVERY_PLACE, EVERYTHING, entry, links, title
from dagcheck.report.statistics import by_rule
from dagcheck.report.terminal import INDENT, SCREEN_ROWS, Line, draw, rows, screen_width
from dagcheck.report.wording import FIX_FLAGS, counted, summary

FEW = 10  # findings, which are always shown whole
UNCHECKED = {
    "factory": "DAGs that a library makes, which were not seen:",
    "policy": "Values that a policy tests, which are known only when the code runs:",
}


def write(report: Report, out: TextIO, context: Context) -> None:
    found = causes(report)
    is_whole = context.show_all or context.verbose or len(report.findings) <= FEW
    lines = _whole(found, report, context) if is_whole else _every_place(found, report, context)
    if not is_whole and (columns := screen_width(out)):
        start = list(islice(lines, SCREEN_ROWS + 1))
        if rows(start, columns) > SCREEN_ROWS:
            from dagcheck.report.overview import overview

            start = overview(found, report, context, columns)
        lines = iter(start)
    draw(lines, out)


def _whole(found: list[Cause], report: Report, context: Context) -> Iterator[Line]:
    for cause in found:
        yield from entry(cause, EVERYTHING, report, context)
    if context.verbose:
        yield from _not_checked(report, context)
    yield from _ending(report, context)


def _every_place(found: list[Cause], report: Report, context: Context) -> Iterator[Line]:
    """Each place that can fail the run is named, since a log cannot be asked for more. Many notes are only counted."""
    notes: dict[str, list[Finding]] = {}
    for finding in () if context.fails("note") else report.findings:
        if finding.level == "note":
            notes.setdefault(finding.rule, []).append(finding)
    folded = {rule: same for rule, same in notes.items() if len(same) > 2}
    shown = [cause for cause in found if cause.first.level != "note" or cause.first.rule not in folded]
    detail = EVERYTHING if sum(len(cause.findings) for cause in shown) <= FEW else EVERY_PLACE
    for cause in shown:
        yield from entry(cause, detail, report, context)
    yield from (_folded(same, context) for same in folded.values())
    if folded:
        yield []
    if any(len(cause.findings) > detail.drawn for cause in shown):
        yield from by_rule(report)  # a log is read from its end
        yield from ([], [("--all shows the code and the advice for every place.", "")])
    yield from _ending(report, context)


def _folded(notes: list[Finding], context: Context) -> Line:
    files = counted(len({note.place.path for note in notes}), "file")
    text = f"{counted(len(notes), 'place')} in {files}, such as {context.line(notes[0].place)}"
    return [*title(notes[0]), (text, ""), (" (see --all)", "dim")]


def _not_checked(report: Report, context: Context) -> Iterator[Line]:
    lists = {"Imports that could not be followed:": report.unresolved}
    for kind, heading in UNCHECKED.items():
        lists[heading] = [each.link for each in report.unchecked if each.kind == kind]
    for heading, listed in lists.items():
        if listed:
            yield [(heading, "bold")]
            yield from ([INDENT, *line] for line in links("", listed, context))
            yield []


def _ending(report: Report, context: Context) -> Iterator[Line]:
    counts = Counter[str](finding.fix for finding in report.findings if finding.fix)
    if hints := [f"{counts[kind]:,} with {flags}" for kind, flags in FIX_FLAGS.items() if kind in counts]:
        yield [(f"Fixable: {', and '.join(hints)}. Preview with --diff.", "")]
    yield [(summary(report, context), "bold")]
