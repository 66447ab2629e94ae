"""The ids by which CI services tell that a finding is the one they saw before."""

from __future__ import annotations

from hashlib import sha256

from dagcheck.analysis.baseline import identities
from dagcheck.findings import Report
from dagcheck.report.context import Context


def fingerprints(report: Report, context: Context) -> list[str]:
    """One for each finding. The root counts too, since one repository may hold several projects."""
    root = ascii(context.path(""))
    return [sha256((root + identity).encode()).hexdigest()[:32] for identity in identities(report)]
