"""Which findings have one cause, and in what order causes are shown."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from enum import IntEnum

from dagcheck.findings import LEVELS, Finding, Level, Report
from dagcheck.records import NamedTuple

NEARBY_LINES = 5


class Section(IntEnum):
    """Most urgent first."""

    BROKEN = 1
    WILL_FAIL = 2
    TEAM = 3
    COST = 4
    OTHER = 5


_SECTIONS = {  # by the start of a code
    "DAG2": Section.BROKEN,
    "DAG901": Section.BROKEN,
    "DAG4": Section.WILL_FAIL,
    "DAG5": Section.TEAM,
    "DAG1": Section.COST,
}


class Cause(NamedTuple):
    """One mistake, slow call or broken policy, at every place where it is found."""

    findings: list[Finding]  # widest reach first
    section: Section
    reach: int  # how many DAG files lead to any of them

    @property
    def first(self) -> Finding:
        return self.findings[0]


def causes(report: Report) -> list[Cause]:
    """Worst level first."""
    alike: dict[object, list[Finding]] = {}
    for finding in report.findings:
        alike.setdefault((finding.rule, finding.level, _gist(finding)), []).append(finding)
    dag_files = frozenset(report.dag_files)
    return sorted((Cause(same, _section(same[0]), reach(same, dag_files)) for same in alike.values()), key=_urgency)


def reach(findings: Iterable[Finding], dag_files: frozenset[str]) -> int:
    return len(dag_files.intersection(route.dag_file for finding in findings for route in finding.routes))


def worst_level(findings: Iterable[Finding]) -> Level:
    return min((finding.level for finding in findings), key=LEVELS.index)


def neighbours(findings: Sequence[Finding]) -> list[list[Finding]]:
    """Those in one function or a few lines apart, which are drawn together. The order is kept."""
    groups: list[list[int]] = []
    for rank in sorted(range(len(findings)), key=lambda rank: findings[rank].place):
        if groups and _are_neighbours(findings[groups[-1][-1]], findings[rank]):
            groups[-1].append(rank)
        else:
            groups.append([rank])
    return [[findings[rank] for rank in sorted(group)] for group in sorted(groups, key=min)]


def _are_neighbours(first: Finding, second: Finding) -> bool:
    before, after = first.place, second.place
    return before.path == after.path and (before.scope == after.scope or after.line - before.end_line <= NEARBY_LINES)


def _gist(finding: Finding) -> object:
    """What the findings of one rule must share to have one cause."""
    if finding.code.startswith(("DAG1", "DAG5")):
        return finding.subject  # the call, library, policy or banned name
    if finding.code.startswith("DAG3"):
        return None  # each of these rules is about one habit
    if f"`{finding.subject}`" in finding.message:  # one typo, whichever operator it is given to
        return finding.subject, finding.help, re.sub(r"`[^`]*`", "", finding.message)
    return finding.message, finding.help


def _section(finding: Finding) -> Section:
    found = (section for start, section in _SECTIONS.items() if finding.code.startswith(start))
    return Section.OTHER if finding.level == "note" else next(found, Section.OTHER)


def _urgency(cause: Cause) -> tuple[int, ...]:
    return LEVELS.index(cause.first.level), cause.section, -cause.reach
