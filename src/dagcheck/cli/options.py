"""The flags of `dagcheck check`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from functools import partial
from pathlib import Path
from typing import NoReturn

from dagcheck import __version__
from dagcheck.errors import UsageError
from dagcheck.findings import LEVELS
from dagcheck.report import FORMATS

USAGE = """\
dagcheck [check] [PATH ...] [options]   find broken and slow DAGs, without running them
       dagcheck dags [PATH ...] [--dag ID]     list the DAGs, or draw them
       dagcheck changes [BASE]                 say what Airflow will see differently since a commit
       dagcheck explain [NAME]                 explain a rule or one of your policies, or list them all
       dagcheck profile [PATH ...]             import the DAG files in real Airflow, and time them
       dagcheck server                         show findings in your editor, as a language server"""
EPILOG = """\
Exit status: 0 if the check passes, 1 if a finding fails it (see --fail-on), 2 if dagcheck could not run.
`dagcheck COMMAND --help` lists the options of the other commands."""
MAX_REPEATED_PATHS = 3


class Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; see `dagcheck --help`")


def parse_options(argv: list[str]) -> Namespace:
    # With the width given, argparse does not import shutil to ask the terminal for it.
    formatter = partial(RawDescriptionHelpFormatter, width=110, max_help_position=34)
    parser = Parser(prog="dagcheck", usage=USAGE, epilog=EPILOG, formatter_class=formatter, allow_abbrev=False)
    add = parser.add_argument
    add("paths", nargs="*", type=Path, metavar="PATH", help="report only on these files or folders and what they use")
    add("--version", action="version", version=f"dagcheck {__version__}")

    add = parser.add_argument_group("what to check").add_argument
    rule_list = partial(add, action="extend", default=[], type=_words, metavar="RULE,...")
    rule_list("--select", help="run only these rules: names, codes or the start of codes, such as DAG1")
    rule_list("--ignore", help="do not run these rules")
    add(
        "--airflow-version",
        metavar="X.Y",
        help="the Airflow that you run (default: what your settings or requirements say)",
    )
    add("--stdin-filename", type=Path, metavar="PATH", help="check standard input as if it were saved as this file")
    add("--changed", action="store_true", help="for commit hooks: report on the paths, and what the commit causes")
    add("--no-cache", action="store_true", help="neither read nor write .dagcheck_cache")

    add = parser.add_argument_group("what to report").add_argument
    add("--all", action="store_true", help="show every finding in full, however many there are")
    add("--format", choices=FORMATS, default="text", metavar="FORMAT", help=", ".join(FORMATS) + " (default: text)")
    add(
        "--statistics",
        dest="format",
        action="store_const",
        const="statistics",
        help="show only counts by rule, and the best places to start",
    )
    add(
        "--fail-on",
        choices=LEVELS,
        metavar="LEVEL",
        help="the mildest level that fails: error, warning (default) or note",
    )
    add(
        "-v",
        "--verbose",
        action="store_true",
        help="like --all, and say which folders were read and what was not checked",
    )
    add(
        "--baseline",
        type=Path,
        metavar="FILE",
        help="hide the findings recorded here (default: .dagcheck-baseline.jsonl)",
    )
    add("--write-baseline", action="store_true", help="record today's findings, so that only new ones are reported")

    add = parser.add_argument_group("what to change").add_argument
    add("--fix", action="store_true", help="apply the fixes that keep behaviour the same, then report what is left")
    add("--diff", action="store_true", help="show what --fix would change, and change nothing")
    add("--unsafe-fixes", action="store_true", help="with --fix or --diff: also the fixes that may change behaviour")

    # Intermixed parsing would lose what follows `--`.
    end = argv.index("--") if "--" in argv else len(argv)
    options = parser.parse_intermixed_args(argv[:end])
    options.paths += map(Path, argv[end + 1 :])
    if options.unsafe_fixes and not (options.fix or options.diff):
        parser.error("--unsafe-fixes needs --fix or --diff")
    if options.write_baseline and (options.fix or options.diff):
        parser.error("--write-baseline cannot be used with --fix or --diff: fix first, then record what is left")
    if options.diff and options.format != "text":
        parser.error("--diff prints a diff in place of the report, and takes no other format")
    if options.stdin_filename:
        if set(options.paths) - {Path("-"), options.stdin_filename}:
            parser.error("--stdin-filename checks one file, and takes no other path")
        if options.write_baseline:
            parser.error("--write-baseline records what is on disk, and cannot be used with --stdin-filename")
        options.paths = [options.stdin_filename]
    elif Path("-") in options.paths:
        parser.error("reading standard input needs --stdin-filename PATH")
    return options


def repeatable(options: Namespace) -> tuple[str, ...]:
    """The arguments that a suggested command needs in order to look at the same code in the same way."""
    words: list[str] = []
    if not options.changed and len(options.paths) <= MAX_REPEATED_PATHS:
        words += map(str, options.paths)
    for flag, value in (("--airflow-version", options.airflow_version), ("--baseline", options.baseline)):
        words += [flag, str(value)] if value else []
    return tuple(words)


def _words(text: str) -> list[str]:
    return text.replace(",", " ").split() or [text]
