"""Many findings on one screen: the most urgent causes, a count by rule, and what to type next."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from shlex import join

from dagcheck.findings import Report
from dagcheck.report.causes import Cause, Section
from dagcheck.report.context import Context
from dagcheck.report.entry import BRIEF, SAMPLE, Detail, entry
from dagcheck.report.statistics import by_rule
from dagcheck.report.terminal import INDENT, SCREEN_ROWS, Line, padded, rows, width
from dagcheck.report.wording import counted, summary

TITLES = {
    Section.BROKEN: "Broken now",
    Section.WILL_FAIL: "Will fail when it runs",
    Section.TEAM: "Against your team's rules",
    Section.COST: "Slows Airflow down, by the DAG files affected",
    Section.OTHER: "Other findings",
}


def overview(found: list[Cause], report: Report, context: Context, columns: int) -> list[Line]:
    # Notes that do not fail the run are left to the count by rule.
    wanted = [cause for cause in found if cause.first.level != "note" or context.fails("note")] or found
    wanted = sorted(wanted, key=lambda cause: (cause.section, -cause.reach if cause.section == Section.COST else 0))
    totals = Counter(cause.section for cause in wanted)
    ending = [*by_rule(report), [], *_next_commands(found, report, context), [], [(summary(report, context), "bold")]]
    longest_titles = [_title(section, total - 1, total) for section, total in totals.items()]
    room = SCREEN_ROWS - rows([*longest_titles, *ending], columns)

    entries: list[list[Line]] = [[] for _ in wanted]
    for index, detail in _claims_to_room(wanted):
        lines = entry(wanted[index], detail, report, context)
        if (growth := rows(lines, columns) - rows(entries[index], columns)) <= room:
            entries[index], room = lines, room - growth

    lines = []
    for section, indexes in groupby(range(len(wanted)), key=lambda index: wanted[index].section):
        shown = [entries[index] for index in indexes if entries[index]]
        lines += [_title(section, len(shown), totals[section]), *(line for each in shown for line in each)]
    return lines + ending


def _claims_to_room(wanted: list[Cause]) -> Iterator[tuple[int, Detail]]:
    """Positions in `wanted`, in the order in which they get a place on the screen, or more of one."""
    sections = [
        list(indexes)[:SCREEN_ROWS] for _, indexes in groupby(range(len(wanted)), lambda index: wanted[index].section)
    ]
    every = [index for indexes in sections for index in indexes]
    urgent = [index for index in every if wanted[index].section < Section.COST or wanted[index].first.level == "error"]
    # No section goes unseen, and a second of each shows that there is a choice.
    leading = [indexes[rank] for rank in range(2) for indexes in sections if rank < len(indexes)]
    yield from ((index, BRIEF) for index in dict.fromkeys([*leading, *urgent]))
    yield from ((index, SAMPLE) for index in urgent)
    yield from ((index, BRIEF) for index in every if index not in leading and index not in urgent)
    yield from ((index, SAMPLE) for index in every if index not in urgent)


def _title(section: Section, shown: int, total: int) -> Line:
    return [(TITLES[section], "bold underline"), (f" ({shown:,} of {counted(total, 'cause')})" * (shown < total), "")]


def _next_commands(found: list[Cause], report: Report, context: Context) -> Iterator[Line]:
    first = found[0].first
    advice: dict[tuple[str, ...], str] = {}
    if any(cause.first.rule != first.rule for cause in found):
        advice["--all", "--select", first.code] = f"start with {first.rule}"
    advice["--all",] = f"show all {len(report.findings):,} findings"
    if fixable := sum(finding.fix == "safe" for finding in report.findings):
        advice["--diff",] = f"preview the {fixable:,} that --fix can correct"
    # Where there is a baseline these findings are new, and a commit is no time to accept them.
    if not (context.baselined or context.named) and any(context.fails(cause.first.level) for cause in found):
        advice["--write-baseline",] = "accept these for now; only new ones will fail"
    commands = {join(["dagcheck", *context.arguments, *flags]): purpose for flags, purpose in advice.items()}
    cells = max(map(width, commands)) + 3
    yield [("Next", "bold underline")]
    yield from (
        [INDENT, (padded(command, cells), "bold green"), (purpose, "")] for command, purpose in commands.items()
    )
