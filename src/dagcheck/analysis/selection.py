"""Narrowing a report to the paths that were asked about, or to what a change has caused."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache

from dagcheck.findings import Finding, Report
from dagcheck.rules import RULES


def select(
    report: Report,
    paths: Iterable[str],
    readers: Collection[str] = (),
    before: Callable[[], Iterable[Finding]] | None = None,
) -> Report:
    """Keep the findings that are at, or have a route through, one of these files or folders.

    A constant or a data file is on no route, yet it can give a DAG a duplicate id. So the errors in how DAGs are built
    are kept too for the DAG files in `readers`. And given a way to the findings `before` a change, all that are new.
    A finding in the settings is about the whole project, and is kept if all of that is asked about.
    """
    wanted = set(paths)

    @cache
    def is_wanted(path: str) -> bool:
        return path in wanted or (path != "" and is_wanted(path.rpartition("/")[0]))

    def is_touched(finding: Finding) -> bool:
        if finding.level == "error" and not RULES[finding.rule].is_cost and any(map(is_reader, finding.dag_files)):
            return True
        if finding.place.path.endswith(".toml") and all(map(is_wanted, report.parsed_files)):
            return True
        return is_wanted(finding.place.path) or any(
            is_wanted(route.dag_file) or any(is_wanted(link.place.path) for link in route.links)
            for route in finding.routes
        )

    @cache
    def old_faults() -> set[object]:
        return {fault for finding in before() for fault in _faults(finding)} if before else set()

    def is_caused(finding: Finding) -> bool:
        return before is not None and not old_faults().issuperset(_faults(finding))

    is_reader = frozenset(readers).__contains__
    between = {path for path in report.read_files if (path in wanted if "" in wanted else is_wanted(path))}
    findings = report.by_way_of(report.findings, between)
    return report._replace(findings=[each for each in findings if is_touched(each) or is_caused(each)])


def _faults(finding: Finding) -> Iterator[object]:
    """Each thing that a finding stands for. It is on no changed file's route, so its lines have not moved."""
    rule = RULES[finding.rule]
    for claim in finding.claims:
        detail = claim.data if rule.counts_dags else claim.message if rule.level == "error" else None
        yield rule.name, claim.dag_file, claim.span, claim.calls, claim.subject, claim.identity, claim.level, detail
