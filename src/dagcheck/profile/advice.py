"""Find the setting that makes `check` report a slow cause from now on. One is given only if it is seen to work."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from dagcheck.analysis import Analyser
from dagcheck.findings import Finding
from dagcheck.profile.causes import Cause, Setting
from dagcheck.profile.costs import SLOW_SECONDS
from dagcheck.profile.selection import unit_of
from dagcheck.profile.sites import cost_findings, is_import
from dagcheck.profile.timing import Timing
from dagcheck.project.types import Project

_HEAVY_IMPORTS, _COSTLY_CALLS = "heavy-imports", "costly-calls."


def with_settings(causes: Sequence[Cause], timings: Sequence[Timing], project: Project) -> list[Cause]:
    causes = list(causes)
    untried = {index: _candidates(cause, timings) for index, cause in enumerate(causes)}
    while trying := {index: settings.pop(0) for index, settings in untried.items() if settings}:
        narrowed = _with_only(project, {next(iter(causes[index].files)) for index in trying})
        findings = cost_findings(Analyser(_configured(narrowed, trying.values()), use_cache=False).run())
        for index, setting in trying.items():
            if any(_reports(finding, causes[index]) for finding in findings):
                causes[index] = causes[index]._replace(setting=setting)
                del untried[index]
    return causes


def is_slow_and_unflagged(cause: Cause) -> bool:
    # What a DAG is written with, such as a dataset or a timetable, cannot move to a task.
    is_airflow_core = cause.name.startswith("airflow.") and not cause.name.startswith("airflow.providers.")
    is_logging = cause.name.startswith("logging.")  # it waits for whoever reads the log, which here is dagcheck
    is_library = cause.kind == "import" or (cause.kind == "call" and not (is_airflow_core or is_logging))
    return is_library and cause.finding is None and max(cause.files.values()) >= SLOW_SECONDS


def _candidates(cause: Cause, timings: Sequence[Timing]) -> list[Setting]:
    if not is_slow_and_unflagged(cause):
        return []
    if cause.kind == "import":
        return [Setting(_HEAVY_IMPORTS, cause.name)]
    kind = "network" if _talks_to_a_server(cause, timings) else "setup"
    names = dict.fromkeys(name for _, part in cause.payments for name in part["names"])
    return [Setting(_COSTLY_CALLS + kind, name) for name in list(names)[:2]]


def _talks_to_a_server(cause: Cause, timings: Sequence[Timing]) -> bool:
    """It tried to connect, or it mostly waits, and not just for a free core."""
    files, places = cause.files, cause.places
    parses = [timing.parse for timing in timings if timing.path in files]
    if any(e["kind"] == "network" and (e["path"], e["line"]) in places for p in parses for e in p["interceptions"]):
        return True
    waited = sum(parse["unqueued_seconds"] - parse["cpu_seconds"] for parse in parses)
    return min(waited, cause.seconds - cause.cpu_seconds) > cause.cpu_seconds


def _with_only(project: Project, dag_files: Collection[str]) -> Project:
    """One DAG file is enough to try a setting on."""
    folders = (
        folder._replace(files=tuple(file for file in folder.files if unit_of(file) in dag_files))
        for folder in project.folders
    )
    return project._replace(folders=tuple(folders))


def _configured(project: Project, settings: Collection[Setting]) -> Project:
    imports, calls = project.settings.heavy_imports, dict(project.settings.costly_calls)
    for key, value in settings:
        if key == _HEAVY_IMPORTS:
            imports += (value,)
        else:
            kind = key.removeprefix(_COSTLY_CALLS)
            calls[kind] = (*calls.get(kind, ()), value)
    return project._replace(settings=project.settings._replace(heavy_imports=imports, costly_calls=calls))


def _reports(finding: Finding, cause: Cause) -> bool:
    place = finding.place
    return is_import(finding) == (cause.kind == "import") and any(
        path == place.path and place.line <= line <= place.end_line for path, line in cause.places
    )
