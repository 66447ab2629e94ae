"""The format for people: worst first, with the code, the chain that reaches it, and what to do."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TextIO

from dagcheck.findings import Finding, Link, Report
from dagcheck.report.blocks import Block, Neighbours, blocks
from dagcheck.report.context import Context
from dagcheck.report.frame import frame
from dagcheck.report.terminal import LEVEL_STYLES, Line, draw, padded, width
from dagcheck.report.wording import FIX_FLAGS, counted, summary
from dagcheck.rules import RULES

INDENT = ("   ", "")
MAX_NOTE_GROUPS = 2  # a rule with more groups of neighbours has its notes folded into one line
MAX_FRAMES = 6  # for one group of neighbours, unless verbose
MAX_VERBOSE_ROUTES = 10


def write(report: Report, out: TextIO, context: Context) -> None:
    draw(_lines(report, context), out)


def _lines(report: Report, context: Context) -> Iterator[Line]:
    every_block = blocks(report.findings)
    folded = _rules_to_fold(every_block, context)
    for block in every_block:
        if block[0][0].rule not in folded:
            yield from _block(block, report, context)
            yield []
    for rule in folded:
        yield _folded([finding for finding in report.findings if finding.rule == rule], context)
    if folded:
        yield []
    if context.verbose and report.unresolved:
        yield [("Imports that could not be followed:", "bold")]
        yield from ([INDENT, *line] for line in _links("", report.unresolved, context))
        yield []
    yield from _fix_hints(report.findings)
    yield [(summary(report, context), "bold")]


def _rules_to_fold(every_block: list[Block], context: Context) -> list[str]:
    if context.verbose or context.fails("note"):
        return []
    notes = Counter(group[0].rule for block in every_block for group in block if group[0].level == "note")
    return [rule for rule, number in notes.items() if number > MAX_NOTE_GROUPS]


def _title(finding: Finding) -> Line:
    return [(f"{finding.level} {finding.code}", LEVEL_STYLES[finding.level]), (f" {finding.rule}: ", "bold")]


def _folded(notes: list[Finding], context: Context) -> Line:
    files = counted(len({note.place.path for note in notes}), "file")
    text = f"{counted(len(notes), 'place')} in {files}, such as {context.line(notes[0].place)}"
    return [*_title(notes[0]), (text, ""), (" (see --verbose)", "dim")]


def _block(block: Block, report: Report, context: Context) -> Iterator[Line]:
    findings = [finding for group in block for finding in group]
    worst = findings[0]
    yield [*_title(worst), (worst.message, "bold"), (_how_many(block), "")]
    body: list[Line] = []
    drawn: list[Finding] = []
    for group in block:
        shown = group if context.verbose or len(group) <= MAX_FRAMES + 1 else group[:MAX_FRAMES]
        body += _places(shown, report, context)
        if rest := group[len(shown) :]:
            body.append([(f"and {len(rest)} more, at {_line_numbers(rest)}", "")])
        drawn += shown
    yield from ([INDENT, *line] for line in (*body, *_helps(drawn), *_fixes(findings)))


def _how_many(block: Block) -> str:
    count = sum(map(len, block))
    # The heading of a cost counts the DAG files of one place, and places in several files each have their own.
    is_of_each = RULES[block[0][0].rule].is_cost and len({group[0].place.path for group in block}) > 1
    return f" ({'at each of ' * is_of_each}{count} places)" if count > 1 else ""


def _places(group: Neighbours, report: Report, context: Context) -> Iterator[Line]:
    worst = group[0]
    source = report.lines(worst.place.path)
    gutter = len(str(max(finding.place.end_line for finding in group)))
    # A chain is drawn under the findings that it leads to, so those that share one are drawn together.
    sections: dict[tuple[object, ...], list[Finding]] = {}
    for finding in sorted(group, key=lambda finding: finding.place):
        sections.setdefault((*_chains(finding, context), finding.related), []).append(finding)
    for section in sections.values():
        first = section[0]
        yield [(context.position(first.place), "cyan")]
        spans = [(each.place, "" if each.message == worst.message else each.message) for each in section]
        yield from frame(source, spans, LEVEL_STYLES[worst.level], gutter)
        for chain in _chains(first, context):
            yield from _links("via ", chain, context)
        if context.verbose and len(first.routes) > MAX_VERBOSE_ROUTES:
            yield [(f"and {counted(len(first.routes) - MAX_VERBOSE_ROUTES, 'more route')}", "dim")]
        yield from _links("see ", first.related, context)


def _helps(findings: list[Finding]) -> Iterator[Line]:
    """Each piece of advice once, with the lines that it is for unless it is for all."""
    by_help: dict[str, list[Finding]] = {}
    for finding in sorted(findings, key=lambda finding: finding.place):
        by_help.setdefault(finding.help, []).append(finding)
    for advice, advised in by_help.items():
        if advice:
            label = "help: " if len(by_help) == 1 else f"help for {_line_numbers(advised)}: "
            yield [(label, "bold green"), (advice, "")]


def _fixes(findings: list[Finding]) -> Iterator[Line]:
    for kind, flags in FIX_FLAGS.items():
        if fixable := sum(finding.fix == kind for finding in findings):
            share = "" if fixable == len(findings) else f" ({fixable} of {len(findings)})"
            yield [("fix: ", "bold green"), (f"available with {flags}{share}", "")]


def _line_numbers(findings: list[Finding]) -> str:
    numbers = sorted({finding.place.line for finding in findings})
    return f"line{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}"


def _chains(finding: Finding, context: Context) -> list[tuple[Link, ...]]:
    """The routes to draw: the shortest, by way of a named file if there is one."""
    if context.verbose:
        return [route.links for route in finding.routes[:MAX_VERBOSE_ROUTES]]
    if context.named and finding.place.path not in context.named:
        for route in finding.routes:
            if any(link.place.path in context.named for link in route.links):
                return [route.links]
    return [finding.chain, *_main_route(finding)]


def _main_route(finding: Finding) -> list[tuple[Link, ...]]:
    """The way by which most DAG files call a shared helper, if the shortest route is an exception to it."""
    if not finding.chain or finding.chain[-1].is_import:
        return []
    calls = Counter(call for call, _ in {(route.links[-1], route.dag_file) for route in finding.routes if route.links})
    half = len(finding.dag_files) / 2
    if calls[finding.chain[-1]] > half:
        return []
    return [route.links for route in finding.routes if route.links and calls[route.links[-1]] > half][:1]


def _links(word: str, links: Sequence[Link], context: Context) -> Iterator[Line]:
    places = [context.line(link.place) for link in links]
    cells = max(map(width, places), default=0) + 3
    for place, link in zip(places, links, strict=True):
        yield [(word, "dim"), (padded(place, cells), "cyan"), (link.note, "")]
        word = " " * len(word)


def _fix_hints(findings: Sequence[Finding]) -> Iterator[Line]:
    counts = Counter[str](finding.fix for finding in findings if finding.fix)
    hints = [f"{counts[kind]:,} with {flags}" for kind, flags in FIX_FLAGS.items() if kind in counts]
    if hints:
        yield [(f"Fixable: {', and '.join(hints)}. Preview with --diff.", "")]
