"""A profile as the JSON of `dagcheck check`, with the measurements added."""

from __future__ import annotations

import json
from typing import Any, TextIO

from dagcheck.profile.capacity import parses_a_day
from dagcheck.profile.causes import Cause
from dagcheck.profile.comparison import Change
from dagcheck.profile.costs import Cost
from dagcheck.profile.results import Profile
from dagcheck.profile.timing import Timing
from dagcheck.report.context import Context
from dagcheck.report.json import document


def write(profile: Profile, out: TextIO, context: Context) -> None:
    data = document(profile.report, context)
    verdicts = {cost.finding: cost for cost in profile.verdicts}
    for finding, entry in zip(profile.report.findings, data["findings"], strict=True):
        if cost := verdicts.get(finding):
            entry["measured"] = {"status": cost.status, "calls": cost.calls, **_times(cost, context)}
    data["files"] = [_file(timing, profile, context) for timing in profile.timings]
    data["unflagged"] = [
        {"path": context.path(cost.path), "line": cost.line, **_times(cost, context)} for cost in profile.unflagged
    ]
    data["causes"] = [_cause(cause, context) for cause in profile.causes]
    data["comparison"] = profile.comparison and {
        "base": profile.comparison.ref,
        "commit": profile.comparison.commit,
        "budget": profile.options.slowdown,
        "total": profile.comparison.total and _change(profile.comparison.total),
        "files": {context.path(path): _change(change) for path, change in profile.comparison.files.items()},
    }
    data["intercepted"] = [{**each, "path": context.path(each["path"])} for each in profile.interceptions]
    data["capacity"] = [
        load._replace(
            folder=context.path(load.folder), over_timeout=[context.path(path) for path in load.over_timeout]
        )._asdict()
        for load in profile.capacities
    ]
    data["profile"] = {
        "python": profile.interpreter.path,
        "airflow": profile.interpreter.airflow,
        "live": profile.options.live,
        **(profile.guards or {"guard": None, "file_guard": None}),
        "budget": profile.options.budget,
        "parses_a_day": parses_a_day(context.project.cluster),
        "warnings": profile.warnings,
    }
    out.write(json.dumps(data, indent=2) + "\n")


def _times(cost: Cost, context: Context) -> dict[str, Any]:
    return {
        "seconds": cost.seconds,
        "cpu_seconds": None if cost.seconds is None else cost.cpu_seconds,
        "files": {context.path(path): seconds for path, seconds in sorted(cost.files.items())},
    }


def _cause(cause: Cause, context: Context) -> dict[str, Any]:
    return {
        "kind": cause.kind,
        "name": cause.name,
        "rule": cause.finding and cause.finding.rule,
        "stand_in": cause.is_stand_in,
        "seconds": cause.seconds,
        "cpu_seconds": cause.cpu_seconds,
        "files": {context.path(path): seconds for path, seconds in cause.files.items()},
        "places": [
            {"path": context.path(path), "line": line, "seconds": seconds}
            for (path, line), seconds in cause.places.items()
        ],
        "inside": cause.inside,
        "setting": cause.setting and str(cause.setting),
    }


def _change(change: Change) -> dict[str, Any]:
    return {
        "base_seconds": change.base,
        "seconds": change.now,
        "difference": change.seconds,
        "rounds": len(change.rounds),
        "over_budget": change.is_over_budget,
        "settled": change.is_settled,
    }


def _file(timing: Timing, profile: Profile, context: Context) -> dict[str, Any]:
    parse = timing.parse
    at = parse["error_at"]
    return {
        "path": context.path(timing.path),
        "status": parse["outcome"],
        "seconds": parse["seconds"],
        "spread": timing.spread,
        "samples": timing.samples,
        "cpu_seconds": parse["cpu_seconds"],
        "serialize_seconds": parse["serialize_seconds"],
        "dags": parse["dags"],
        "tasks": parse["tasks"],
        "error": parse["error"] if timing.has_failed else None,
        "stopped": None if timing.has_failed else parse["error"],
        "at": {"path": context.path(at[0]), "line": at[1]} if at else None,
        "changed_files": parse["changed_files"],
        "output_bytes": parse["output_bytes"],
        "over_budget": profile.is_over_budget(timing),
        "skipped": timing.skipped,
        "previous": timing.past.previous if timing.past else None,
        "difference": timing.change,
        "best": timing.best,
    }
