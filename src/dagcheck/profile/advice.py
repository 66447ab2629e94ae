"""Find the setting that makes `check` report a slow cause from now on. One is given only if it is seen to work."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from dagcheck.analysis import Analyser
from dagcheck.findings import Finding
from dagcheck.profile.causes import Cause, Setting
from dagcheck.profile.costs import SLOW_SECONDS
from dagcheck.profile.sites import cost_findings, is_import
from dagcheck.project.types import Project

_HEAVY_IMPORTS, _COSTLY_CALLS = "heavy-imports", "costly-calls."


def with_settings(causes: Sequence[Cause], project: Project) -> list[Cause]:
    causes = list(causes)
    untried = {index: _candidates(cause) for index, cause in enumerate(causes)}
    while trying := {index: settings.pop(0) for index, settings in untried.items() if settings}:
        findings = cost_findings(Analyser(_configured(project, trying.values()), use_cache=False).run())
        for index, setting in trying.items():
            if any(_reports(finding, causes[index]) for finding in findings):
                causes[index] = causes[index]._replace(setting=setting)
                del untried[index]
    return causes


def is_slow_and_unflagged(cause: Cause) -> bool:
    is_library = cause.kind in ("import", "call")
    return is_library and cause.finding is None and max(cause.files.values()) >= SLOW_SECONDS


def _candidates(cause: Cause) -> list[Setting]:
    if not is_slow_and_unflagged(cause):
        return []
    if cause.kind == "import":
        return [Setting(_HEAVY_IMPORTS, cause.name)]
    # A call that mostly waits is taken to be waiting for a server.
    kind = "network" if cause.cpu_seconds < cause.seconds / 10 else "data-load"
    names = dict.fromkeys(name for _, part in cause.payments for name in part["names"])
    return [Setting(_COSTLY_CALLS + kind, name) for name in list(names)[:2]]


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
