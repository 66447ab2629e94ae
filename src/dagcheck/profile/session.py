"""One run of the dynamic pass, from a checked project to its profile."""

from __future__ import annotations

import os
from collections import defaultdict, deque
from collections.abc import Callable, Sequence

from dagcheck.errors import UsageError
from dagcheck.findings import Report
from dagcheck.profile.capacity import capacity
from dagcheck.profile.costs import unflagged_lines, verdict
from dagcheck.profile.fingerprint import Fingerprinter
from dagcheck.profile.history import History, Stored
from dagcheck.profile.interpreter import Interpreter
from dagcheck.profile.progress import progress_bar
from dagcheck.profile.results import Options, Profile
from dagcheck.profile.runner import Worker, start_worker
from dagcheck.profile.selection import Selection, unit_of, units_in
from dagcheck.profile.sites import cost_findings, site_id, sites_of
from dagcheck.profile.timing import Timing, summarise
from dagcheck.profile.worker.protocol import Parse, Plan
from dagcheck.project.types import DagFolder, Project


def profile(
    project: Project, report: Report, selection: Selection, interpreter: Interpreter, options: Options
) -> Profile:
    history = History(options.history, interpreter.airflow, options.live) if options.history else None
    # Read even before a reset, so that an unusable history is refused before anything is measured.
    pasts, stored = history.read() if history else ({}, {})
    if options.reset_history:
        pasts, stored = {}, {}

    guards = None
    warnings = []
    timings: dict[str, Timing] = {}
    fresh: dict[str, Stored] = {}
    for folder in project.folders:
        plan = _plan(project, folder, report, options)
        fingerprints = Fingerprinter(interpreter, plan)
        fingerprints.of(sorted(report.read_files))
        files = []
        for path in plan["neighbours"]:
            if path in timings or not (selection.helpers or path in selection.named):
                continue
            last = stored.get(path) if options.skip_unchanged else None
            if last and last.fingerprint == fingerprints.of(last.timing.parse["inputs"]):
                timings[path] = last.timing
            else:
                files.append(path)
        if files:
            with (
                progress_bar(len(files) * options.repeats) as advance,
                start_worker(interpreter, plan, project.root / folder.path) as worker,
            ):
                measured = _measure(worker, files, options, advance)
            guards = worker.guards
            warnings += worker.warnings
            for timing in measured:
                timings[timing.path] = timing
                fresh[timing.path] = Stored(timing, fingerprints.of(timing.parse["inputs"]))

    if history:
        try:
            history.write(fresh, options.reset_history)
        except UsageError as error:  # the measurements are still worth showing
            warnings.append(str(error))

    shown = [
        timing._replace(past=pasts.get(path))
        for path, timing in sorted(timings.items())
        if path in selection.named or _may_import(timing, selection)
    ]
    shown.sort(key=lambda timing: timing.seconds, reverse=options.slowest_first)
    report = _narrow(report, shown)
    capacities = []
    for folder in project.folders:
        units = set(units_in(folder, report))
        if inside := [timing for timing in shown if timing.path in units]:
            capacities.append(capacity(folder.path, inside, len(units), project.cluster))
    verdicts = [verdict(finding, shown) for finding in cost_findings(report)]
    return Profile(report, interpreter, options, guards, shown, verdicts, unflagged_lines(shown), capacities, warnings)


def _plan(project: Project, folder: DagFolder, report: Report, options: Options) -> Plan:
    return Plan(
        root=str(project.root),
        scratch="",
        deployed_at={},
        import_roots=[os.path.normpath(project.root / root) for root in folder.import_roots],
        neighbours=units_in(folder, report),
        dag_files=report.dag_files,
        sites=sites_of(report),
        variables=dict(options.variables),
        secrets=sorted(report.secrets),
        live=options.live,
        fork=options.fork,
        jobs=options.jobs,
        timeout=options.timeout,
    )


def _measure(worker: Worker, files: Sequence[str], options: Options, advance: Callable[[int], None]) -> list[Timing]:
    parses: defaultdict[str, list[Parse]] = defaultdict(list)
    waiting, asked = deque(files), 0
    while waiting or asked:
        while waiting and asked < 2 * options.jobs:
            worker.ask(waiting.popleft())
            asked += 1
        parse, asked = worker.answer(), asked - 1
        done = parses[parse["path"]]
        advance(1 if parse["outcome"] == "ok" else options.repeats - len(done))
        done.append(parse)
        # Repeats go to the back, so that a busy moment spoils one parse of a file and not all of them.
        if parse["outcome"] == "ok" and len(done) < options.repeats:
            waiting.append(parse["path"])
    return [summarise(each) for each in parses.values()]


def _may_import(timing: Timing, selection: Selection) -> bool:
    inputs = timing.parse["inputs"]  # none are known after a crash
    return not inputs or not selection.helpers.isdisjoint(inputs)


def _narrow(report: Report, timings: list[Timing]) -> Report:
    """Keep the findings that are in these files, that are reached from them, or that they ran."""
    paths = {timing.path for timing in timings}
    ran = {site for timing in timings for site in timing.parse["sites"]}
    return report._replace(
        findings=[
            finding
            for finding in report.findings
            if site_id(finding) in ran or not paths.isdisjoint(map(unit_of, (finding.place.path, *finding.dag_files)))
        ]
    )
