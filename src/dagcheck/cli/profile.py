"""`dagcheck profile`: time the real import of each DAG file."""

from __future__ import annotations

import argparse
import gc
import os
import signal
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from dagcheck.analysis import Analyser
from dagcheck.cli.console import tell
from dagcheck.cli.scope import Scope
from dagcheck.errors import UsageError
from dagcheck.fix import mark
from dagcheck.profile import history
from dagcheck.profile.interpreter import find_interpreter
from dagcheck.profile.results import Options
from dagcheck.profile.selection import select_files
from dagcheck.profile.session import profile
from dagcheck.profile.variables import read_variables
from dagcheck.project.load import load_project
from dagcheck.project.paths import absolute, relative
from dagcheck.project.types import Project
from dagcheck.report import Context
from dagcheck.rules import RULES

MAX_DEFAULT_JOBS = 4
LARGEST_NUMBER = 1_000_000
FALLBACK_TIMEOUT = 50  # Airflow's dag_file_processor_timeout, which applies when the import timeout is off


def main(argv: list[str]) -> int:
    arguments = _parser().parse_intermixed_args(argv)
    gc.disable()  # nearly all that this process builds is needed until the end
    cwd = Path.cwd()
    paths = [absolute(cwd, path) for path in (*arguments.paths, *arguments.path)]
    for path in paths:
        if not os.path.lexists(path):
            raise UsageError(f"no such file or folder: {os.path.relpath(path)}")
    project = load_project(cwd, paths, rules=RULES)
    options = _options(arguments, project)
    analyser = Analyser(project, use_cache=bool(project.folders) and not arguments.no_cache)
    report = mark(analyser.run(), analyser)
    names = [relative(project.root, path) for path in paths]
    if gaps := list(Scope(project, report, names, {}, compared=()).gaps()):
        raise UsageError("; ".join(gaps))
    selection = select_files(report, names)
    if not report.parsed_files or not (selection.named or selection.helpers):
        if not paths or any(path.is_dir() for path in paths):
            raise UsageError("no DAG file to profile; name the folder that Airflow scans")
        tell("nothing to profile: Airflow imports none of these files")  # as when a commit touches only others
        return 0
    interpreter = find_interpreter(arguments.python, project.root)
    # A cancelled CI job should tidy up as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    result = profile(project, report, selection, interpreter, options)
    context = Context(project, cwd, verbose=arguments.verbose)
    import_module(f"dagcheck.profile.render.{arguments.format}").write(result, sys.stdout, context)
    return int(result.has_failed)


def _options(arguments: argparse.Namespace, project: Project) -> Options:
    if arguments.no_history and (arguments.history or arguments.reset_db or arguments.skip_unchanged):
        raise UsageError("--no-history cannot go with --history, --reset-db or --skip-unchanged.")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    import_timeout = project.cluster.import_timeout
    return Options(
        variables=read_variables(arguments.variables) if arguments.variables else {},
        live=arguments.live,
        # On macOS, system libraries that Airflow loads can crash in a fork.
        fork=not arguments.no_fork and sys.platform != "darwin",
        jobs=arguments.jobs or min(cores, MAX_DEFAULT_JOBS),
        repeats=arguments.num_iterations,
        timeout=arguments.timeout or (import_timeout if import_timeout > 0 else FALLBACK_TIMEOUT),
        budget=arguments.budget,
        slowest_first=arguments.order == "desc",
        history=None if arguments.no_history else arguments.history or project.root / history.DEFAULT_PATH,
        reset_history=arguments.reset_db,
        skip_unchanged=arguments.skip_unchanged,
    )


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="dagcheck profile",
        description="Import each DAG file in your real Airflow, and say what each finding costs. "
        "This runs your code, behind a guard that blocks connections and child processes. It is not a sandbox.",
    )
    seconds, count = _positive(float), _positive(int)
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="files or folders (default: the project)")
    parser.add_argument("--path", action="append", default=[], type=Path, help="the same as PATH")

    add = parser.add_argument_group("running").add_argument
    add("--python", metavar="EXE", help="the Python that has your Airflow (default: the active one)")
    add("--variables", type=Path, metavar="FILE", help="take Variables from an `airflow variables export` file")
    add("--live", action="store_true", help="drop the guard: use the real backends and network, and time them")
    add("-n", "--num-iterations", type=count, default=3, metavar="N", help="parses of each file (default: 3)")
    add("-j", "--jobs", type=count, metavar="N", help=f"parses at a time (default: cores, up to {MAX_DEFAULT_JOBS})")
    add("--timeout", type=seconds, metavar="SECONDS", help="end a parse after this (default: dagbag_import_timeout)")
    add("--no-fork", action="store_true", help="load Airflow afresh for each parse, as on macOS")
    add("--no-cache", action="store_true", help="find the findings without the cache")

    add = parser.add_argument_group("reporting").add_argument
    add("--format", choices=("text", "json", "markdown"), default="text")
    add("--order", choices=("asc", "desc"), default="desc", help="of the files, by time (default: desc)")
    add("--budget", type=seconds, metavar="SECONDS", help="exit 1 if a file takes longer")
    add("-v", "--verbose", action="store_true", help="shorten no list")

    add = parser.add_argument_group("history").add_argument
    add("--history", type=Path, metavar="FILE", help=f"where timings are kept (default: {history.DEFAULT_PATH})")
    add("--no-history", action="store_true", help="neither read nor write it")
    add("--reset-db", action="store_true", help="forget all earlier timings")
    add("--skip-unchanged", action="store_true", help="reuse a file's last result if nothing that it read has changed")
    return parser


def _positive(kind: Callable[[str], float]) -> Callable[[str], float]:
    def number(text: str) -> float:
        value = kind(text)
        if not 0 < value <= LARGEST_NUMBER:
            raise argparse.ArgumentTypeError(f"must be above zero and at most {LARGEST_NUMBER:,}, not {text}")
        return value

    return number
