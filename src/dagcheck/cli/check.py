"""`dagcheck check`: analyse each project whole, and report the part that was asked about."""

from __future__ import annotations

import gc
import os
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from dagcheck import report as formats
from dagcheck.analysis import BASELINE_NAME, Analyser
from dagcheck.cache import Cache
from dagcheck.cli.console import complain, progress_line, tell
from dagcheck.cli.options import parse_options, repeatable
from dagcheck.cli.replay import LastRun
from dagcheck.cli.scope import Scope
from dagcheck.errors import UsageError
from dagcheck.findings import Finding, Report
from dagcheck.fix import mark
from dagcheck.project import disk
from dagcheck.project.load import load_project, with_file
from dagcheck.project.paths import relative
from dagcheck.project.root import group_by_root
from dagcheck.project.settings_file import suggestion
from dagcheck.project.types import Project
from dagcheck.records import NamedTuple
from dagcheck.rules import RULES

if TYPE_CHECKING:
    from dagcheck.analysis.folders import Progress
    from dagcheck.cli.commit import Change
    from dagcheck.project.tree import Tree
    from dagcheck.syntax.ahead import Ahead

# These can be written one after another, or not at all. The others are single documents.
LINE_FORMATS = ("text", "concise", "github", "statistics")


class _Run(NamedTuple):
    """The check of one project."""

    cwd: Path
    paths: list[Path]  # those in the project, absolute
    change: Change | None
    progress: Progress
    ahead: Ahead | None


def main(argv: list[str], ahead: Ahead | None = None) -> int:
    options = parse_options(argv)
    gc.disable()  # the run is short, and nearly all that it builds is needed until the end
    writes = options.fix or options.write_baseline
    is_plain = not (writes or options.diff or options.changed or options.stdin_filename or options.no_cache)
    with progress_line() as progress, nullcontext() if writes else disk.remembering():
        check_all = partial(_check_all, options, progress, ahead)
        return LastRun(argv).record(check_all) if is_plain and sys.stderr else check_all()[0]


def _check_all(options: Namespace, progress: Progress, ahead: Ahead | None) -> tuple[int, bool]:
    """The exit status, and whether the working directory's cache is the place to keep it."""
    cwd = Path.cwd()
    has_pipe = options.baseline and not disk.is_file(options.baseline)
    if not options.stdin_filename:
        _require(options.paths)
    change = _read_change(cwd, options.paths) if options.changed else None
    paths = change.paths if change else options.paths
    groups = group_by_root(cwd, paths).values() if paths or change else [[]]
    projects = [(_load(cwd, named, options), named) for named in groups]
    if len(projects) > 1 and (options.format not in LINE_FORMATS or options.baseline):
        # A commit may also touch files that are in no Airflow project at all.
        projects = [each for each in projects if each[0].folders or not change] or projects[:1]
        if len(projects) > 1:
            flag = "--baseline" if options.baseline else f"--format {options.format}"
            roots = " and ".join(str(project.root) for project, _ in projects)
            raise UsageError(f"{flag} takes one project, but the paths are in {roots}")
    status = 0
    for project, named in projects:
        run = _Run(cwd, named, change, progress, ahead if project.root == cwd else None)
        status = max(status, _check(project, run, options))
    return status, status < 2 and not has_pipe and all(each.root == cwd and each.folders for each, _ in projects)


def _read_change(cwd: Path, paths: list[Path]) -> Change:
    from dagcheck.cli.commit import read_change

    return read_change(cwd, paths)


def _require(paths: list[Path]) -> None:
    for path in paths:
        if not disk.is_taken(path):
            hint = suggestion(str(path), ["check", "dags", "changes", "explain", "profile", "server", *os.listdir()])
            raise UsageError(f"no such file or folder: {path}{hint}")


def _load(cwd: Path, paths: list[Path], options: Namespace, source: Tree | None = None) -> Project:
    return load_project(
        cwd,
        paths,
        rules=RULES,
        airflow_version=options.airflow_version,
        select=options.select,
        ignore=options.ignore,
        fail_on=options.fail_on,
        source=source,
        cache=lambda root: Cache(str(root), not options.no_cache, is_read_only=source is not None),
    )


def _check(project: Project, run: _Run, options: Namespace) -> int:
    cwd, paths, change = run.cwd, run.paths, run.change
    for warning in project.warnings:
        tell(warning)
    names = [relative(project.root, path) for path in paths]
    buffers = {}
    if options.stdin_filename:
        buffers[names[0]] = sys.stdin.buffer.read()
        project = with_file(project, names[0])
    if options.verbose:
        _describe(project)
    # With no DAG folder this may be any folder at all, and should be left as it was.
    use_cache = bool(project.folders) and not options.no_cache
    needed_next = [f"dagcheck.report.{options.format}", "dagcheck.fix.plans"]
    analyser = Analyser(project, use_cache, needed_next, run.progress, ahead=run.ahead)
    report = analyser.run(buffers)

    @cache
    def earlier() -> Analyser:
        return analyser.at(_load(cwd, paths, options, change and change.undone(project.root)))

    def before() -> Sequence[Finding]:
        try:
            return earlier().run().findings
        except (UsageError, OSError):  # the project could not be checked then, so all that is found now is news
            return ()

    compared = None if change is None else change.compared_in(project.root)
    scope = Scope(project, report, names, buffers, compared, cache(before) if compared else None)
    gaps = list(scope.gaps())
    if options.write_baseline and not gaps:
        _write_baseline(report, project, names, options)
        return 0

    if options.fix or options.diff:
        from dagcheck.cli.fixing import Fixing

        fixing = Fixing(project, analyser, buffers, lambda found: _apply_baseline(found, scope, options)[0], options)
        gaps += fixing.failures()
        if options.diff:
            return _conclude(scope, gaps, fixing.preview(report, cwd), options)
        gaps += fixing.save()
        report = analyser.run(buffers := fixing.buffers)

    report, baselined = _apply_baseline(report, scope, options)
    report = mark(report, analyser)
    context = formats.Context(project, cwd, scope.files, options.verbose, baselined, options.all, repeatable(options))
    if scope.selection or report.findings or (options.format not in LINE_FORMATS and not gaps):
        out = sys.stderr if options.fix and buffers else sys.stdout  # the fixed buffer has taken standard output
        formats.write(report, options.format, out, context)
    for remark in change.left_behind(cwd, report, analyser.files) if change else ():
        tell(remark)
    if compared:
        _tell_of_vanished(earlier, analyser, context)
    return _conclude(scope, gaps, any(context.fails(finding.level) for finding in report.findings), options)


def _tell_of_vanished(earlier: Callable[[], Analyser], analyser: Analyser, context: formats.Context) -> None:
    from dagcheck.graph.vanished import vanished

    sys.stdout.flush()
    with suppress(UsageError):  # the project could not be read before the change
        for remark in vanished(earlier(), analyser, context):
            tell(remark)


def _conclude(scope: Scope, gaps: list[str], fails: bool, options: Namespace) -> int:
    sys.stdout.flush()
    for remark in scope.remarks(options.verbose):
        tell(remark)
    for gap in gaps:
        complain(gap)
    return 2 if gaps else int(fails)


def _baseline_path(project: Project, options: Namespace) -> Path:
    return options.baseline or project.root / BASELINE_NAME


def _write_baseline(report: Report, project: Project, names: list[str], options: Namespace) -> None:
    from dagcheck.analysis import baseline

    path = _baseline_path(project, options)
    rules = project.settings.levels if options.select or options.ignore else None
    count = baseline.write(report, path, names or None, rules)
    tell(f"recorded {count} finding{'s' * (count != 1)} in {path}; commit it, and only new ones will be reported")


def _apply_baseline(report: Report, scope: Scope, options: Namespace) -> tuple[Report, int]:
    """The selected findings that are new, and how many of the selected ones are not."""
    path = _baseline_path(scope.project, options)
    if not options.baseline and not disk.is_taken(path):
        return scope.select(report), 0
    from dagcheck.analysis import baseline

    new, _ = baseline.apply(report, path)
    hidden = len(scope.touched(report).findings) - len(scope.touched(new).findings)
    return scope.select(new), hidden


def _describe(project: Project) -> None:
    tell(f"project root: {project.root}")
    for folder in project.folders:
        roots = ", ".join(root or "." for root in folder.import_roots)
        tell(f"DAG folder: {folder.path or '.'}, with imports from {roots}")
        for name, path in folder.packages:
            tell(f"  {path or '.'} can be imported as the package `{name}`")
