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
dagcheck [check] [PATH ...] [options]   find what DAG files do at parse time, without running them
       dagcheck explain [RULE]                 explain a rule, or list them all
       dagcheck profile [PATH ...]             import the DAG files in real Airflow, and time them
       dagcheck server                         run the language server"""
EPILOG = "Exit status: 0 if nothing reaches --fail-on, 1 if something does, 2 if dagcheck could not run."


class Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; see `dagcheck --help`")


def parse_options(argv: list[str]) -> Namespace:
    # With the width given, argparse does not import shutil to ask the terminal for it.
    formatter = partial(RawDescriptionHelpFormatter, width=110, max_help_position=34)
    parser = Parser(prog="dagcheck", usage=USAGE, epilog=EPILOG, formatter_class=formatter, allow_abbrev=False)
    add = parser.add_argument
    add("paths", nargs="*", type=Path, metavar="PATH", help="report only what is in these or is reached through them")
    add("--version", action="version", version=f"dagcheck {__version__}")

    add = parser.add_argument_group("what to check").add_argument
    rule_list = partial(add, action="extend", default=[], type=_words, metavar="RULE,...")
    rule_list("--select", help="run only these rules: names, codes or the start of codes, such as DAG1")
    rule_list("--ignore", help="do not run these rules")
    add("--airflow-version", metavar="X.Y", help="the target Airflow (default: from settings, pins or imports)")
    add("--stdin-filename", type=Path, metavar="PATH", help="check standard input as if it were saved as this file")
    add("--changed", action="store_true", help="for commit hooks: the paths, and git's staged deletions, are a change")
    add("--no-cache", action="store_true", help="neither read nor write .dagcheck_cache")

    add = parser.add_argument_group("what to report").add_argument
    add("--format", choices=FORMATS, default="text", metavar="FORMAT", help=", ".join(FORMATS) + " (default: text)")
    add("--statistics", dest="format", action="store_const", const="statistics", help="counts, and where to start")
    add("--fail-on", choices=LEVELS, metavar="LEVEL", help="error, warning or note (default: warning)")
    add("-v", "--verbose", action="store_true", help="fold nothing, and say what was inferred and what was not read")
    add("--baseline", type=Path, metavar="FILE", help="hide the findings in this file (default: the project's own)")
    add("--write-baseline", action="store_true", help="record today's findings, so that only new ones are reported")

    add = parser.add_argument_group("what to change").add_argument
    add("--fix", action="store_true", help="apply the safe fixes, then report what is left")
    add("--diff", action="store_true", help="show what --fix would change, and change nothing")
    add("--unsafe-fixes", action="store_true", help="with --fix or --diff: also those that change behaviour on purpose")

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
            parser.error("--stdin-filename checks one buffer, and takes no other path")
        if options.write_baseline:
            parser.error("--write-baseline records what is on disk, and cannot be used with --stdin-filename")
        options.paths = [options.stdin_filename]
    elif Path("-") in options.paths:
        parser.error("reading standard input needs --stdin-filename PATH")
    return options


def _words(text: str) -> list[str]:
    return text.replace(",", " ").split() or [text]
