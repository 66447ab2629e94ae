"""A GitLab Code Quality report."""

from __future__ import annotations

import json
from typing import TextIO

from dagcheck.findings import Report
from dagcheck.report.context import Context
from dagcheck.report.fingerprints import fingerprints
from dagcheck.report.wording import printable

SEVERITIES = {"error": "critical", "warning": "major", "note": "info"}


def write(report: Report, out: TextIO, context: Context) -> None:
    context = context.for_repository()
    issues = [
        {
            "description": printable(f"{finding.code} {finding.message}"),
            "check_name": finding.rule,
            "fingerprint": fingerprint,
            "severity": SEVERITIES[finding.level],
            "location": {
                "path": context.path(finding.place.path),
                "lines": {"begin": finding.place.line, "end": finding.place.end_line},
            },
        }
        for finding, fingerprint in zip(report.findings, fingerprints(report, context), strict=True)
    ]
    out.write(json.dumps(issues, indent=2) + "\n")
