"""Narrowing a report to the paths that were asked about."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

from dagcheck.findings import Finding, Report
from dagcheck.rules import RULES


def select(report: Report, paths: Iterable[str]) -> Report:
    """Keep the findings that are at, or have a route through, one of these files or folders.

    A constant or a data file is on no route, yet it can give a DAG a duplicate id. So the errors in how DAGs are built
    are kept too, for each DAG file that reads a named file; and for a data file, all the findings of its readers.
    """
    wanted = set(paths)
    if "" in wanted:
        return report
    readers = report.readers(wanted)
    wanted |= report.readers(wanted - report.read_files)

    @cache
    def is_wanted(path: str) -> bool:
        return path in wanted or ("/" in path and is_wanted(path.rpartition("/")[0]))

    def is_touched(finding: Finding) -> bool:
        if finding.level == "error" and not RULES[finding.rule].is_cost and readers.intersection(finding.dag_files):
            return True
        return is_wanted(finding.place.path) or any(
            is_wanted(route.dag_file) or any(is_wanted(link.place.path) for link in route.links)
            for route in finding.routes
        )

    findings = report.by_way_of(report.findings, set(filter(is_wanted, report.read_files)))
    return report._replace(findings=list(filter(is_touched, findings)))
