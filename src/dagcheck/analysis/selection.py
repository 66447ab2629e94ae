"""Narrowing a report to the paths that were asked about."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

from dagcheck.findings import Finding, Report


def select(report: Report, paths: Iterable[str]) -> Report:
    """Keep the findings that are at, or have a route through, one of these files or folders."""
    wanted = set(paths)
    if "" in wanted:
        return report

    @cache
    def is_wanted(path: str) -> bool:
        return path in wanted or ("/" in path and is_wanted(path.rpartition("/")[0]))

    def is_touched(finding: Finding) -> bool:
        return is_wanted(finding.place.path) or any(
            is_wanted(route.dag_file) or any(is_wanted(link.place.path) for link in route.links)
            for route in finding.routes
        )

    return report._replace(findings=list(filter(is_touched, report.findings)))
