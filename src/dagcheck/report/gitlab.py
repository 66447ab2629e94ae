"""A GitLab Code Quality report."""

from __future__ import annotations

import json
from typing import TextIO

from dagcheck.findings import Finding, Place, Report
from dagcheck.report.context import Context
from dagcheck.report.fingerprints import fingerprints
from dagcheck.report.wording import printable

SEVERITIES = {"error": "critical", "warning": "major", "note": "info"}


def write(report: Report, out: TextIO, context: Context) -> None:
    context = context.for_repository()
    issues = [
        {
            "description": _description(finding, context),
            "check_name": finding.rule,
            "fingerprint": fingerprint,
            "severity": SEVERITIES[finding.level],
            "location": _location(context.stored(finding.place)),
        }
        for finding, fingerprint in zip(report.findings, fingerprints(report, context), strict=True)
    ]
    out.write(json.dumps(issues, indent=2) + "\n")


def _location(place: Place) -> dict[str, object]:
    return {"path": place.path, "lines": {"begin": place.line, "end": place.end_line}}


def _description(finding: Finding, context: Context) -> str:
    # The line that a merge request changed may be a link of the chain, and not the finding's own.
    via = ", ".join(context.line(link.place) for link in finding.chain)
    return printable(f"{finding.code} {finding.message}" + (f" (via {via})" if via else ""))
