"""Turn cost findings into the sites that the worker times."""

from __future__ import annotations

from dagcheck.findings import Finding, Report
from dagcheck.profile.worker.protocol import Site, SiteKind
from dagcheck.rules import RULES

_KINDS: dict[str, SiteKind] = {
    "heavy-import": "import",
    "parse-time-metadata-db": "remote",
    "parse-time-network": "remote",
    "parse-time-database": "remote",
    "parse-time-setup": "setup",
}


def cost_findings(report: Report) -> list[Finding]:
    return [finding for finding in report.findings if RULES[finding.rule].is_cost]


def is_import(finding: Finding) -> bool:
    return finding.rule == "heavy-import"


def site_id(finding: Finding) -> str:
    # Two calls at one place are one call that two rules report; two imports there are two libraries.
    return ":".join(map(str, (*finding.place[:5], finding.subject if is_import(finding) else "")))


def findings_by_site(report: Report) -> dict[str, Finding]:
    return {site_id(finding): finding for finding in cost_findings(report)}


def sites_of(report: Report) -> list[Site]:
    return [
        Site(
            id=site,
            path=finding.place.path,
            line=finding.place.line,
            column=finding.place.column,
            end_line=finding.place.end_line,
            end_column=finding.place.end_column,
            subject=finding.subject,
            kind=_KINDS.get(finding.rule, "local"),
        )
        for site, finding in findings_by_site(report).items()
    ]
