"""Where to start: findings by rule, and the places to edit ranked by the DAG files that reach them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import TextIO

from dagcheck.findings import LEVELS, Report
from dagcheck.report.causes import reach, worst_level
from dagcheck.report.context import Context
from dagcheck.report.terminal import LEVEL_STYLES, Line, draw, padded, width
from dagcheck.report.wording import counted, summary

MAX_PLACES = 15  # without --all


def write(report: Report, out: TextIO, context: Context) -> None:
    lines = [*by_rule(report), [], *_by_place(report, context), []] if report.findings else []
    draw([*lines, [(summary(report, context), "bold")]], out)


def by_rule(report: Report) -> Iterator[Line]:
    dag_files = frozenset(report.dag_files)
    groups = defaultdict(list)
    for finding in report.findings:
        groups[finding.code].append(finding)
    rows = [
        [
            (f"{len(group):,}", ""),
            (f"{reach(group, dag_files):,}", ""),
            (f"{sum(finding.fix is not None for finding in group):,}", ""),
            (worst_level(group), LEVEL_STYLES[worst_level(group)]),
            (f"{group[0].code} {group[0].rule}", ""),
        ]
        for group in sorted(groups.values(), key=lambda group: (LEVELS.index(worst_level(group)), -len(group)))
    ]
    return _table(["Findings", "DAG files", "Fixable"], ["Level", "Rule"], rows)


def _by_place(report: Report, context: Context) -> Iterator[Line]:
    """A place is a function, or a file's top level: what one would edit in one go."""
    dag_files = frozenset(report.dag_files)
    groups = defaultdict(list)
    for finding in report.findings:
        groups[finding.place.path, finding.place.scope].append(finding)
    ranked = sorted(
        groups.values(), key=lambda group: (-reach(group, dag_files), LEVELS.index(worst_level(group)), -len(group))
    )
    shown = ranked if context.show_all or context.verbose else ranked[:MAX_PLACES]
    rows = []
    for group in shown:
        first = min(finding.place for finding in group)
        rows.append(
            [
                (f"{reach(group, dag_files):,}", ""),
                (f"{len(group):,}", ""),
                (" ".join(sorted({finding.code for finding in group})), LEVEL_STYLES[worst_level(group)]),
                (context.line(first) + (f" in {first.scope}" if first.scope else ""), "cyan"),
            ]
        )
    yield from _table(["DAG files", "Findings"], ["Rules", "Place to edit"], rows)
    if len(ranked) > len(shown):
        yield [(f"and {counted(len(ranked) - len(shown), 'more place')} (see --all)", "dim")]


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
