"""Workflow commands, which GitHub Actions shows as annotations."""

from __future__ import annotations

from typing import TextIO

from dagcheck.findings import Finding, Report
from dagcheck.report.context import Context
from dagcheck.report.marks import Mark, marks
from dagcheck.report.wording import details, printable, summary

COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}


def write(report: Report, out: TextIO, context: Context) -> None:
    context = context.for_repository()
    for finding in report.findings:
        for mark in marks(finding, context):
            out.write(_annotation(finding, mark, context) + "\n")
    # GitHub shows only the first few annotations of each level, so the log needs the totals.
    out.write(printable(summary(report, context)) + "\n")


def _annotation(finding: Finding, mark: Mark, context: Context) -> str:
    place = context.stored(mark.place)
    properties = {"file": place.path, "line": place.line, "endLine": place.end_line}
    if place.line == place.end_line:  # GitHub takes columns only within one line
        properties |= {"col": place.column, "endColumn": place.end_column}
    properties["title"] = f"{finding.code} {finding.rule}"
    # The log shows the message without its properties, so the message repeats the place.
    lines = [f"{context.position(mark.place)}: {finding.code} {mark.message}", *details(finding, mark.chain, context)]
    listed = ",".join(f"{name}={_escape_property(str(value))}" for name, value in properties.items())
    return f"::{COMMANDS[finding.level]} {listed}::{'%0A'.join(map(_escape, lines))}"


def _escape(text: str) -> str:
    return printable(text).replace("%", "%25")


def _escape_property(text: str) -> str:
    text = printable(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))
    return text.replace(":", "%3A").replace(",", "%2C")
