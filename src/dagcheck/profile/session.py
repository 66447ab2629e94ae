"""One run of the dynamic pass, from a checked project to its profile."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager

from dagcheck.errors import UsageError
from dagcheck.findings import Report
from dagcheck.profile import rounds
from dagcheck.profile.advice import with_settings
from dagcheck.profile.capacity import capacity
from dagcheck.profile.causes import causes_of
from dagcheck.profile.checkout import checked_out
from dagcheck.profile.comparison import FEWEST_ROUNDS, Comparison, total_of
from dagcheck.profile.costs import unflagged_lines, verdict
from dagcheck.profile.fingerprint import Fingerprinter
from dagcheck.profile.history import History, Stored
from dagcheck.profile.interpreter import Interpreter
from dagcheck.profile.plans import check_for, plan_for
from dagcheck.profile.progress import progress_bar
from dagcheck.profile.results import Options, Profile
from dagcheck.profile.rounds import Pair, Version
from dagcheck.profile.runner import Worker, start_worker
from dagcheck.profile.selection import Selection, unit_of, units_in
from dagcheck.profile.sites import cost_findings, findings_by_site, site_id
from dagcheck.profile.timing import Timing, summarise
from dagcheck.profile.worker.protocol import Check, Plan
from dagcheck.project.types import Project
from dagcheck.records import NamedTuple


class Target(NamedTuple):
    """The working tree or a commit, checked, and the files of it that were asked for."""

    project: Project
    report: Report
    selection: Selection


class _Work(NamedTuple):
    """What is to be parsed of one DAG folder."""

    folder: str
    plan: Plan
    check: Check
    files: list[str]
    started: Worker | None = None


@contextmanager
def head_start(project: Project, interpreter: Interpreter, options: Options) -> Iterator[dict[str, Worker]]:
    """Have Airflow load for the first DAG folder while the project is checked. The result is for `profile`."""
    with ExitStack() as stack:
        yield {
            folder.path: stack.enter_context(
                start_worker(interpreter, plan_for(project.root, folder, options), folder.path)
            )
            for folder in project.folders[:1]
        }


def profile(
    target: Target, base: Target | None, interpreter: Interpreter, options: Options, started: Mapping[str, Worker]
) -> Profile:
    project, report, selection = target
    history = History(options.history, interpreter.airflow, options.live) if options.history else None
    # Read even before a reset, so that an unusable history is refused before anything is measured.
    pasts, stored = history.read() if history else ({}, {})
    if options.reset_history:
        pasts, stored = {}, {}

    timings: dict[str, Timing] = {}
    fingerprints: dict[str, Fingerprinter] = {}  # by the file that is to be parsed
    works = []
    for folder in project.folders:
        work = _Work(
            folder.path,
            plan_for(project.root, folder, options),
            check_for(folder, report),
            [],
            started.get(folder.path),
        )
        fingerprinter = Fingerprinter(interpreter, work.plan, work.check)
        fingerprinter.read(report.read_files)
        for path in filter(selection.may_hold, work.check["neighbours"]):
            last = stored.get(path) if options.skip_unchanged else None
            if last and last.fingerprint == fingerprinter.of(last.timing.parse):
                timings[path] = last.timing
            elif fingerprints.setdefault(path, fingerprinter) is fingerprinter:
                work.files.append(path)
        works += [work] if work.files else []

    if base:
        versions, comparison = _compare(works, base, interpreter, options)
    else:
        versions, comparison = [_measure(work, interpreter, options) for work in works], None
    measured = {path: summarise(parses) for version in versions for path, parses in version.parses.items()}
    timings |= measured

    warnings = [warning for version in versions for warning in version.worker.warnings]
    if history:
        fresh = {path: Stored(t, fingerprints[path].of(t.parse)) for path, t in measured.items()}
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
    return Profile(
        report,
        interpreter,
        options,
        guards=versions[0].worker.guards if versions else None,
        timings=shown,
        verdicts=[verdict(finding, shown) for finding in cost_findings(report)],
        unflagged=unflagged_lines(shown),
        causes=with_settings(causes_of(shown, findings_by_site(report)), shown, project),
        capacities=capacities,
        comparison=comparison and _about(comparison, shown, timings, selection, options),
        warnings=warnings,
    )


@contextmanager
def _loaded(work: _Work, interpreter: Interpreter) -> Iterator[Version]:
    with closing(work.started) if work.started else start_worker(interpreter, work.plan, work.folder) as worker:
        worker.load(work.check)
        yield Version(worker, work.files)


def _measure(work: _Work, interpreter: Interpreter, options: Options) -> Version:
    with (
        progress_bar(len(work.files) * options.repeats) as advance,
        _loaded(work, interpreter) as version,
    ):
        rounds.repeat(version, options, advance)
    return version


def _compare(
    works: Sequence[_Work], base: Target, interpreter: Interpreter, options: Options
) -> tuple[list[Version], Comparison]:
    with ExitStack() as stack:
        steps = sum(len(work.files) for work in works) * max(options.repeats, FEWEST_ROUNDS)
        advance = stack.enter_context(progress_bar(steps))
        copy = stack.enter_context(checked_out(base.project.tree))
        pairs = []
        for work in works:
            before = None
            for folder in (folder for folder in base.project.folders if folder.path == work.folder):
                plan = plan_for(copy, folder, options, copy_of=base.project.root)
                check = check_for(folder, base.report)
                files = [path for path in check["neighbours"] if path in work.files or path in base.selection.named]
                before = stack.enter_context(_loaded(_Work(folder.path, plan, check, files), interpreter))
            pairs.append(Pair(before, stack.enter_context(_loaded(work, interpreter))))
        changes = rounds.alternate(pairs, options, advance)
    return [pair.now for pair in pairs], Comparison(options.base or "", base.project.commit or "", changes, None)


def _about(
    comparison: Comparison,
    shown: Sequence[Timing],
    parsed: Mapping[str, Timing],
    selection: Selection,
    options: Options,
) -> Comparison:
    """Keep the files that are reported and those that were removed, and add them up."""
    hidden = parsed.keys() - {timing.path for timing in shown}
    files = {path: change for path, change in comparison.files.items() if path not in hidden}
    # Among a few named files, a new one would always be a large share of the total.
    allowed = options.slowdown if selection.is_everything else None
    return comparison._replace(files=files, total=total_of(list(files.values()), allowed))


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
