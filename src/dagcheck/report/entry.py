"""Draws one cause: what happens, the code, the chain that reaches it, and what to do."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from sys import maxsize

from dagcheck.findings import Finding, Link, Report
from dagcheck.records import NamedTuple
from dagcheck.report.causes import Cause, neighbours
from dagcheck.report.context import Context
from dagcheck.report.frame import frame
from dagcheck.report.terminal import INDENT, LEVEL_STYLES, Line, padded, width
from dagcheck.report.wording import FIX_FLAGS, counted
from dagcheck.rules import RULES

MAX_VERBOSE_ROUTES = 10


class Detail(NamedTuple):
    """How much of a cause is shown. The places that are neither drawn nor listed are counted."""

    drawn: int  # places, with their code
    listed: int  # lines that name further places


BRIEF = Detail(0, 0)
SAMPLE = Detail(1, 2)
EVERY_PLACE = Detail(2, maxsize)
EVERYTHING = Detail(maxsize, maxsize)


def entry(cause: Cause, detail: Detail, report: Report, context: Context) -> list[Line]:
    body = _drawn(cause, detail, report, context) if detail.drawn else _brief(cause, context)
    heading = [*title(cause.first), (_message(cause), "bold"), (_extent(cause), "")]
    return [heading, *([INDENT, *line] for line in body), []]


def title(finding: Finding) -> Line:
    return [(f"{finding.level} {finding.code}", LEVEL_STYLES[finding.level]), (f" {finding.rule}: ", "bold")]


def _message(cause: Cause) -> str:
    first = cause.first
    if RULES[first.rule].is_cost and cause.reach > len(first.dag_files):  # the message counts one place's files
        return f"{first.message.rpartition(' of ')[0]} of {counted(cause.reach, 'DAG file')}"
    return first.message


def _extent(cause: Cause) -> str:
    places, files = len(cause.findings), len({finding.place.path for finding in cause.findings})
    spread = f" in {files:,} files" * (files > 1)
    if not RULES[cause.first.rule].is_cost and any(each.message != cause.first.message for each in cause.findings):
        return f" (one of {places:,} like it{spread})"
    return f" ({places:,} places{spread})" if places > 1 else ""


def _brief(cause: Cause, context: Context) -> Iterator[Line]:
    others = len(cause.findings) - 1
    yield [(context.position(cause.first.place), "cyan"), (f" and {others:,} more" if others else "", "")]
    yield from _helps([cause.first])


def _drawn(cause: Cause, detail: Detail, report: Report, context: Context) -> Iterator[Line]:
    examples = _examples(cause.findings, detail)
    groups = neighbours(examples)
    is_one_help = len({finding.help for finding in examples}) == 1
    for group in groups:
        yield from _places(group, _message(cause), report, context)
        yield from () if is_one_help else _helps(group)
    drawn = set(map(id, examples))
    yield from _others([finding for finding in cause.findings if id(finding) not in drawn], cause, detail, context)
    yield from _helps(examples) if is_one_help else ()
    yield from _fixes(cause.findings)


def _examples(findings: list[Finding], detail: Detail) -> list[Finding]:
    """The findings to draw. If there is no room for all, a second is drawn only for the sake of its advice."""
    if len(findings) <= detail.drawn:
        return findings
    by_help: dict[str, Finding] = {}
    for finding in findings:
        by_help.setdefault(finding.help, finding)
    return list(by_help.values())[: detail.drawn]


def _others(findings: list[Finding], cause: Cause, detail: Detail, context: Context) -> Iterator[Line]:
    """A line for each file, and for each message that the heading does not give."""
    is_cost = RULES[cause.first.rule].is_cost
    rows: dict[tuple[str, str], list[int]] = {}
    for finding in findings:
        message = "" if is_cost or finding.message == cause.first.message else finding.message
        rows.setdefault((finding.place.path, message), []).append(finding.place.line)
    word, left = "also ", len(findings)
    for (path, message), numbers in list(rows.items())[: detail.listed]:
        place = f"{context.path(path)}:{', '.join(map(str, sorted(set(numbers))))}"
        yield [(word, "dim"), (place, "cyan"), (f"   {message}" if message else "", "")]
        word, left = " " * len(word), left - len(numbers)
    if left:
        yield [(f"{word}and {left:,} more", "dim")]


def _places(group: list[Finding], heading: str, report: Report, context: Context) -> Iterator[Line]:
    source = report.lines(group[0].place.path)
    gutter = len(str(max(finding.place.end_line for finding in group)))
    # A chain is drawn under the findings that it leads to, so those that share one are drawn together.
    sections: dict[tuple[object, ...], list[Finding]] = {}
    for finding in sorted(group, key=lambda finding: finding.place):
        sections.setdefault((*_chains(finding, context), finding.related), []).append(finding)
    for section in sections.values():
        first = section[0]
        yield [(context.position(first.place), "cyan")]
        spans = [(each.place, _label(each, heading)) for each in section]
        yield from frame(source, spans, LEVEL_STYLES[first.level], gutter)
        for chain in _chains(first, context):
            yield from links("via ", chain, context)
        if context.verbose and len(first.routes) > MAX_VERBOSE_ROUTES:
            yield [(f"and {counted(len(first.routes) - MAX_VERBOSE_ROUTES, 'more route')}", "dim")]
        yield from links("see ", first.related, context)


def _label(finding: Finding, heading: str) -> str:
    """What holds at this place, where the heading says something else."""
    if finding.message == heading:
        return ""
    if RULES[finding.rule].is_cost:
        return f"reached from {finding.message.rpartition(' of ')[2]}" if len(finding.dag_files) > 1 else ""
    return finding.message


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


def links(word: str, links: Sequence[Link], context: Context) -> Iterator[Line]:
    places = [context.line(link.place) for link in links]
    cells = max(map(width, places), default=0) + 3
    for place, link in zip(places, links, strict=True):
        yield [(word, "dim"), (padded(place, cells), "cyan"), (link.note, "")]
        word = " " * len(word)
