"""`dagcheck profile`: time the real import of each DAG file."""

from __future__ import annotations

import argparse
import gc
import os
import signal
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from importlib import import_module
from importlib.util import find_spec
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
from dagcheck.profile.session import Target, head_start, profile
from dagcheck.profile.variables import read_variables
from dagcheck.project.load import load_project
from dagcheck.project.paths import absolute, relative
from dagcheck.project.types import Project
from dagcheck.records import NamedTuple
from dagcheck.report import Context
from dagcheck.rules import RULES

FORMATS = ("text", "json", "markdown", "html", "speedscope")
MAX_DEFAULT_JOBS = 4
LARGEST_NUMBER = 1_000_000
FALLBACK_TIMEOUT = 50  # Airflow's dag_file_processor_timeout, which applies when the import timeout is off


class _Budget(NamedTuple):
    amount: float
    is_share: bool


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
    with ExitStack() as stack:
        interpreter, started = None, {}
        with suppress(UsageError):  # it is said later, unless there turns out to be nothing to profile
            interpreter = find_interpreter(arguments.python, project.root)
            started = stack.enter_context(head_start(project, interpreter, options))
        targets = _check(arguments, project, cwd, paths)
        if not targets:
            tell("nothing to profile: Airflow imports none of these files")  # as when a commit touches only others
            return 0
        interpreter = interpreter or find_interpreter(arguments.python, project.root)
        # A cancelled CI job should tidy up as Ctrl-C does.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        result = profile(*targets, interpreter, options, started)
    context = Context(project, cwd, verbose=arguments.verbose)
    import_module(f"dagcheck.profile.render.{arguments.format}").write(result, sys.stdout, context)
    return int(result.has_failed)


def _check(
    arguments: argparse.Namespace, project: Project, cwd: Path, paths: list[Path]
) -> tuple[Target, Target | None] | None:
    """The working tree and the base, or None if the named files are none of Airflow's."""
    analyser = Analyser(project, use_cache=bool(project.folders) and not arguments.no_cache)
    report = mark(analyser.run(), analyser)
    names = [relative(project.root, path) for path in paths]
    if gaps := list(Scope(project, report, names, {}, compared=()).gaps()):
        raise UsageError("; ".join(gaps))
    selection = select_files(report, names)
    if not report.parsed_files or not (selection.named or selection.helpers):
        if not paths or any(path.is_dir() for path in paths):
            raise UsageError("no DAG file to profile; name the folder that Airflow scans")
        return None
    base = None
    if arguments.base is not None:
        earlier = load_project(cwd, paths, rules=RULES, commit=arguments.base)
        earlier_report = analyser.at(earlier).run()
        base = Target(earlier, earlier_report, select_files(earlier_report, names))
    return Target(project, report, selection), base


def _options(arguments: argparse.Namespace, project: Project) -> Options:
    if arguments.no_history and (arguments.history or arguments.reset_db or arguments.skip_unchanged):
        raise UsageError("--no-history cannot go with --history, --reset-db or --skip-unchanged.")
    budgets = {budget.is_share: budget.amount for budget in arguments.budget}
    if True in budgets and arguments.base is None:
        raise UsageError("a budget in percent needs a commit to compare with; add one, such as --base origin/main.")
    if arguments.base is not None and arguments.skip_unchanged:
        raise UsageError("--base cannot go with --skip-unchanged, as both versions must be measured in the same run.")
    if arguments.format == "html" and not find_spec("pyinstrument"):
        raise UsageError("--format html needs pyinstrument. Install dagcheck with its `html` extra, or pyinstrument.")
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
        budget=budgets.get(False),
        base=arguments.base,
        slowdown=budgets.get(True),
        slowest_first=arguments.order == "desc",
        history=None if arguments.no_history else arguments.history or project.root / history.DEFAULT_PATH,
        reset_history=arguments.reset_db,
        skip_unchanged=arguments.skip_unchanged,
    )


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="dagcheck profile",
        description="Import each DAG file in your real Airflow, and show where the time goes. This runs your "
        "code. By default the code cannot use the network, start programs or change your files.",
    )
    seconds, count = _positive(float), _positive(int)
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="files or folders (default: the project)")
    parser.add_argument("--path", action="append", default=[], type=Path, help="the same as PATH")

    add = parser.add_argument_group("running").add_argument
    add("--python", metavar="EXE", help="the Python that has your Airflow (default: the active one)")
    add("--variables", type=Path, metavar="FILE", help="take Variables from an `airflow variables export` file")
    add("--live", action="store_true", help="let the code use the real network, databases and files, and time that")
    add("-n", "--num-iterations", type=count, default=3, metavar="N", help="parse each file N times (default: 3)")
    add(
        "-j", "--jobs", type=count, metavar="N", help=f"files at a time (default: one a core, up to {MAX_DEFAULT_JOBS})"
    )
    add("--timeout", type=seconds, metavar="SECONDS", help="end a parse after this (default: dagbag_import_timeout)")
    add("--no-fork", action="store_true", help="load Airflow anew for each parse; slow, and always so on macOS")
    add("--no-cache", action="store_true", help="do not use the cache of `dagcheck check`")

    add = parser.add_argument_group("reporting").add_argument
    add("--format", choices=FORMATS, default="text", help="html and speedscope hold a flame graph of each file")
    add("--order", choices=("asc", "desc"), default="desc", help="list the quickest or slowest first (default: desc)")
    add("--base", metavar="REF", help="also measure this git branch, tag or commit, and show what has changed")
    add(
        "--budget",
        action="append",
        default=[],
        type=_budget,
        metavar="LIMIT",
        help="exit 1 if a file takes more seconds than this, or, given as +20%%, is that much slower than in --base",
    )
    add("-v", "--verbose", action="store_true", help="show every list in full")

    add = parser.add_argument_group("history").add_argument
    add("--history", type=Path, metavar="FILE", help=f"where timings are kept (default: {history.DEFAULT_PATH})")
    add("--no-history", action="store_true", help="neither read nor save timings")
    add("--reset-db", action="store_true", help="forget all earlier timings")
    add("--skip-unchanged", action="store_true", help="reuse a file's last result if nothing that it read has changed")
    return parser


def _budget(text: str) -> _Budget:
    try:
        amount = _positive(float)(text.removesuffix("%"))
    except ValueError:
        raise argparse.ArgumentTypeError(f"give seconds, such as 2, or a slowdown, such as +20%, not {text}") from None
    return _Budget(amount / 100, is_share=True) if text.endswith("%") else _Budget(amount, is_share=False)


def _positive(kind: Callable[[str], float]) -> Callable[[str], float]:
    def number(text: str) -> float:
        value = kind(text)
        if not 0 < value <= LARGEST_NUMBER:
            raise argparse.ArgumentTypeError(f"must be above zero and at most {LARGEST_NUMBER:,}, not {text}")
        return value

    return number
