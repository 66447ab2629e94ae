"""The whole report as one JSON document."""

from __future__ import annotations

import json
from typing import Any, TextIO

from dagcheck import __version__
from dagcheck.findings import Finding, Link, Report
from dagcheck.report.context import Context
from dagcheck.report.wording import airflow_version, level_counts, unchecked_values


def write(report: Report, out: TextIO, context: Context) -> None:
    out.write(json.dumps(document(report, context), indent=2) + "\n")


def document(report: Report, context: Context) -> dict[str, Any]:
    """The report as plain data. Its findings are in the order of `report.findings`."""
    airflow = context.project.airflow
    return {
        "version": __version__,
        "findings": [_finding(finding, context) for finding in report.findings],
        "dags": [
            {
                "dag_id": dag.dag_id,
                "dag_file": context.path(dag.dag_file),
                "path": context.path(dag.place.path),
                "line": dag.place.line,
            }
            for dag in report.dags
        ],
        "unresolved": [_link(link, context) for link in report.unresolved],
        "unchecked": [
            {"kind": each.kind, "name": each.name, "count": each.number, **_link(each.link, context)}
            for each in report.unchecked
        ],
        "summary": {
            "parsed_files": len(report.parsed_files),
            "dag_files": len(report.dag_files),
            "dags": len(report.dags),
            "findings": len(report.findings),
            **{f"{level}s": number for level, number in level_counts(report.findings).items()},
            "fixable": sum(finding.fix is not None for finding in report.findings),
            "baselined": context.baselined,
            "unresolved": len(report.unresolved),
            "unchecked": unchecked_values(report),
            "airflow_version": airflow_version(airflow),
            "airflow_version_source": airflow.source or None,
        },
    }


def _finding(finding: Finding, context: Context) -> dict[str, Any]:
    place = finding.place
    return {
        "code": finding.code,
        "rule": finding.rule,
        "level": finding.level,
        "message": finding.message,
        "help": finding.help,
        "path": context.path(place.path),
        "line": place.line,
        "column": place.column,
        "end_line": place.end_line,
        "end_column": place.end_column,
        "subject": finding.subject,
        "fix": finding.fix,
        "dag_files": [context.path(path) for path in finding.dag_files],
        "chain": [_link(link, context) for link in finding.chain],
        "related": [_link(link, context) for link in finding.related],
    }


def _link(link: Link, context: Context) -> dict[str, Any]:
    place = link.place
    return {"path": context.path(place.path), "line": place.line, "column": place.column, "note": link.note}
