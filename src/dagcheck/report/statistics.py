"""Where to start: findings by rule, and the places to edit ranked by the DAG files that reach them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import TextIO

from dagcheck.findings import LEVELS, Finding, Level, Report
from dagcheck.report.context import Context
from dagcheck.report.terminal import LEVEL_STYLES, Line, draw, padded, width
from dagcheck.report.wording import counted, summary

MAX_PLACES = 15  # unless verbose

Reach = Callable[[Sequence[Finding]], int]  # how many DAG files lead to any of these


def write(report: Report, out: TextIO, context: Context) -> None:
    dag_files = frozenset(report.dag_files)

    def reach(findings: Sequence[Finding]) -> int:
        return len(dag_files.intersection(route.dag_file for finding in findings for route in finding.routes))

    findings = report.findings
    lines = [*_by_rule(findings, reach), [], *_by_place(findings, reach, context), []] if findings else []
    draw([*lines, [(summary(report, context), "bold")]], out)


def _by_rule(findings: Sequence[Finding], reach: Reach) -> Iterator[Line]:
    groups = defaultdict(list)
    for finding in findings:
        groups[finding.code].append(finding)
    rows = [
        [
            (f"{len(group):,}", ""),
            (f"{reach(group):,}", ""),
            (f"{sum(finding.fix is not None for finding in group):,}", ""),
            (_worst(group), LEVEL_STYLES[_worst(group)]),
            (f"{group[0].code} {group[0].rule}", ""),
        ]
        for group in sorted(groups.values(), key=lambda group: (LEVELS.index(_worst(group)), -len(group)))
    ]
    return _table(["Findings", "DAG files", "Fixable"], ["Level", "Rule"], rows)


def _by_place(findings: Sequence[Finding], reach: Reach, context: Context) -> Iterator[Line]:
    """A place is a function, or a file's top level: what one would edit in one go."""
    groups = defaultdict(list)
    for finding in findings:
        groups[finding.place.path, finding.place.scope].append(finding)
    ranked = sorted(groups.values(), key=lambda group: (-reach(group), LEVELS.index(_worst(group)), -len(group)))
    shown = ranked if context.verbose else ranked[:MAX_PLACES]
    rows = []
    for group in shown:
        first = min(finding.place for finding in group)
        rows.append(
            [
                (f"{reach(group):,}", ""),
                (f"{len(group):,}", ""),
                (" ".join(sorted({finding.code for finding in group})), LEVEL_STYLES[_worst(group)]),
                (context.line(first) + (f" in {first.scope}" if first.scope else ""), "cyan"),
            ]
        )
    yield from _table(["DAG files", "Findings"], ["Rules", "Place to edit"], rows)
    if len(ranked) > len(shown):
        yield [(f"and {counted(len(ranked) - len(shown), 'more place')} (see --verbose)", "dim")]


def _worst(findings: Sequence[Finding]) -> Level:
    return min((finding.level for finding in findings), key=LEVELS.index)


def _table(numbers: list[str], words: list[str], rows: list[Line]) -> Iterator[Line]:
    """Columns of numbers, aligned right, and then columns of words."""
    table = [[(title, "bold") for title in numbers + words], *rows]
    widths = [max(width(text) for text, _ in column) for column in zip(*table, strict=True)]
    for *cells, last in table:
        line = [
            ((text.rjust(widths[column]) if column < len(numbers) else padded(text, widths[column])) + "  ", style)
            for column, (text, style) in enumerate(cells)
        ]
        yield [*line, last]
