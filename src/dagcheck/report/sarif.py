"""SARIF 2.1.0, with the fields that GitHub code scanning requires."""

from __future__ import annotations

import json
import os
import re
from functools import cache
from typing import Any, TextIO
from urllib.parse import quote

from dagcheck import __version__
from dagcheck.findings import Finding, Link, Place, Report, Route
from dagcheck.report.context import Context
from dagcheck.report.fingerprints import fingerprints
from dagcheck.report.line_hashes import LineHashes
from dagcheck.report.pages import page
from dagcheck.report.wording import printable
from dagcheck.rules import RULES

SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
MAX_CODE_FLOWS = 10  # a shared helper may have thousands of routes, and GitHub limits a file's size


def write(report: Report, out: TextIO, context: Context) -> None:
    context = context.for_repository()
    hashes = cache(lambda path: LineHashes(report.lines(path)))
    run = {
        "tool": {"driver": {"name": "dagcheck", "version": __version__, "rules": [_rule(name) for name in RULES]}},
        "columnKind": "unicodeCodePoints",
        "results": [
            _result(finding, fingerprint, hashes(finding.place.path).of(finding.place.line), context)
            for finding, fingerprint in zip(report.findings, fingerprints(report, context), strict=True)
        ],
    }
    out.write(json.dumps({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}) + "\n")


def _rule(name: str) -> dict[str, Any]:
    rule, prose = RULES[name], page(name)
    return {
        "id": rule.code,
        "name": rule.name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.summary},
        "help": {"text": prose, "markdown": prose},
        "defaultConfiguration": {"enabled": rule.level is not None, "level": rule.level or "note"},
    }


def _result(finding: Finding, fingerprint: str, line_hash: str, context: Context) -> dict[str, Any]:
    # GitHub shows a related location only if the message links to it.
    sentences = [
        _message(finding.message),
        *(f"See [{_message(link.note)}]({number})" for number, link in enumerate(finding.related, 1)),
        *([f"Help: {_message(finding.help)}"] if finding.help else []),
    ]
    result: dict[str, Any] = {
        "ruleId": finding.code,
        "ruleIndex": list(RULES).index(finding.rule),
        "level": finding.level,
        "message": {"text": ". ".join(sentences)},
        "locations": [_location(finding.place, context)],
        "partialFingerprints": {"dagcheck/v1": fingerprint, "primaryLocationLineHash": line_hash},
    }
    if routes := [route for route in finding.routes if route.links]:
        result["codeFlows"] = [_code_flow(finding, route, context) for route in routes[:MAX_CODE_FLOWS]]
    if finding.related:
        result["relatedLocations"] = [
            {"id": number, **_step(link, context)} for number, link in enumerate(finding.related, 1)
        ]
    return result


def _code_flow(finding: Finding, route: Route, context: Context) -> dict[str, Any]:
    steps = [*route.links, Link(finding.place, finding.message)]
    return {"threadFlows": [{"locations": [{"location": _step(step, context)} for step in steps]}]}


def _step(link: Link, context: Context) -> dict[str, Any]:
    return {**_location(link.place, context), "message": {"text": _message(link.note)}}


def _location(place: Place, context: Context) -> dict[str, Any]:
    place = context.stored(place)
    region = {
        "startLine": place.line,
        "startColumn": place.column,
        "endLine": place.end_line,
        "endColumn": place.end_column,
    }
    return {"physicalLocation": {"artifactLocation": {"uri": quote(os.fsencode(place.path))}, "region": region}}


def _message(text: str) -> str:
    """In a SARIF message, brackets make a link and braces a placeholder."""
    return re.sub(r"[\\\[\]]", r"\\\g<0>", printable(text)).replace("{", "{{").replace("}", "}}")
