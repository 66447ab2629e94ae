"""The format for people: worst first, with the code, the chain that reaches it, and what to do."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TextIO

from dagcheck.findings import Finding, Link, Report
from dagcheck.report.context import Context
from dagcheck.report.frame import frame
from dagcheck.report.terminal import LEVEL_STYLES, Line, draw, padded, width
from dagcheck.report.wording import FIX_FLAGS, counted, summary

Block = list[Finding]  # neighbours that break one rule, worst first

INDENT = ("   ", "")
NEARBY_LINES = 5
MAX_NOTE_BLOCKS = 2  # a rule with more has its notes folded into one line
MAX_FRAMES = 6  # in one block, unless verbose
MAX_VERBOSE_ROUTES = 10


def write(report: Report, out: TextIO, context: Context) -> None:
    draw(_lines(report, context), out)


def _lines(report: Report, context: Context) -> Iterator[Line]:
    blocks = _blocks(report.findings)
    folded = _rules_to_fold(blocks, context)
    for block in blocks:
        if block[0].rule not in folded:
            yield _heading(block)
            yield from ([INDENT, *line] for line in _body(block, report, context))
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


def _blocks(findings: Sequence[Finding]) -> list[Block]:
    """Gather neighbours. Each block stands where its worst finding stood."""
    by_place = sorted(range(len(findings)), key=lambda rank: (findings[rank].rule, findings[rank].place))
    groups: list[list[int]] = []
    for rank in by_place:
        if groups and _are_neighbours(findings[groups[-1][-1]], findings[rank]):
            groups[-1].append(rank)
        else:
            groups.append([rank])
    return [[findings[rank] for rank in sorted(group)] for group in sorted(groups, key=min)]


def _are_neighbours(first: Finding, second: Finding) -> bool:
    if (first.rule, first.level, first.place.path) != (second.rule, second.level, second.place.path):
        return False
    return first.place.scope == second.place.scope or second.place.line - first.place.end_line <= NEARBY_LINES


def _rules_to_fold(blocks: list[Block], context: Context) -> list[str]:
    if context.verbose or context.fails("note"):
        return []
    notes = Counter(block[0].rule for block in blocks if block[0].level == "note")
    return [rule for rule, number in notes.items() if number > MAX_NOTE_BLOCKS]


def _title(finding: Finding) -> Line:
    return [(f"{finding.level} {finding.code}", LEVEL_STYLES[finding.level]), (f" {finding.rule}: ", "bold")]


def _heading(block: Block) -> Line:
    more = f" (and {len(block) - 1} more here)" if len(block) > 1 else ""
    return [*_title(block[0]), (block[0].message, "bold"), (more, "")]


def _folded(notes: list[Finding], context: Context) -> Line:
    files = counted(len({note.place.path for note in notes}), "file")
    text = f"{counted(len(notes), 'place')} in {files}, such as {context.line(notes[0].place)}"
    return [*_title(notes[0]), (text, ""), (" (see --verbose)", "dim")]


def _body(block: Block, report: Report, context: Context) -> Iterator[Line]:
    worst = block[0]
    shown = block if context.verbose or len(block) <= MAX_FRAMES + 1 else block[:MAX_FRAMES]
    source = report.lines(worst.place.path)
    gutter = len(str(max(finding.place.end_line for finding in shown)))

    # A chain is drawn under the findings that it leads to, so those that share one are drawn together.
    sections: dict[tuple[object, ...], Block] = {}
    for finding in sorted(shown, key=lambda finding: finding.place):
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

    if rest := block[len(shown) :]:
        numbers = sorted({finding.place.line for finding in rest})
        yield [(f"and {len(rest)} more, at line{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}", "")]
    for advice in dict.fromkeys(finding.help for finding in shown if finding.help):
        yield [("help: ", "bold green"), (advice, "")]
    for kind, flags in FIX_FLAGS.items():
        if fixable := sum(finding.fix == kind for finding in block):
            share = "" if fixable == len(block) else f" ({fixable} of {len(block)})"
            yield [("fix: ", "bold green"), (f"available with {flags}{share}", "")]


def _chains(finding: Finding, context: Context) -> list[tuple[Link, ...]]:
    """The routes to draw: the shortest, by way of a named file if there is one."""
    if context.verbose:
        return [route.links for route in finding.routes[:MAX_VERBOSE_ROUTES]]
    if context.named and finding.place.path not in context.named:
        for route in finding.routes:
            if any(link.place.path in context.named for link in route.links):
                return [route.links]
    return [finding.chain]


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
