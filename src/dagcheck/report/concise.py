"""One line for each finding, and nothing else, in the shape that editors read."""

from __future__ import annotations

from typing import TextIO

from dagcheck.findings import Report
from dagcheck.report.context import Context
from dagcheck.report.marks import marks
from dagcheck.report.wording import printable


def write(report: Report, out: TextIO, context: Context) -> None:
    for finding in report.findings:
        for mark in marks(finding, context):
            line = f"{context.position(mark.place)}: {finding.level}: {finding.code} {mark.message}"
            out.write(printable(line) + "\n")
