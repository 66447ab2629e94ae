"""`dagcheck changes`: what Airflow will see differently from an earlier commit."""

from __future__ import annotations

import gc
import json
import os
import sys
from argparse import Namespace
from pathlib import Path

from dagcheck.analysis import Analyser
from dagcheck.cli.console import progress_line
from dagcheck.cli.loading import add_project_flags, load
from dagcheck.cli.options import Parser
from dagcheck.errors import UsageError
from dagcheck.graph.base import find_base
from dagcheck.graph.changes import changes_since
from dagcheck.project.root import group_by_root
from dagcheck.project.types import Project
from dagcheck.report.context import Context


def main(argv: list[str]) -> int:
    options = _options(argv)
    gc.disable()
    cwd = Path.cwd()
    project = load(options.path, options)
    base = find_base(project.root, options.base)
    try:
        earlier = _earlier(project, base.commit, options)
    except UsageError as error:
        raise UsageError(f"in {base}: {error}") from error
    if not any(folder.files for each in (project, earlier) for folder in each.folders):
        raise UsageError(
            f"no DAG file found in {project.root}; "
            "give the folder that Airflow scans with --path, or list it in the `dag-folders` setting"
        )
    needed = ["dagcheck.graph.extract", f"dagcheck.graph.render.changes_{options.format}"]
    with progress_line() as progress:
        changes = changes_since(base, earlier, Analyser(project, not options.no_cache, needed, progress))
    context = Context(project, cwd, verbose=options.verbose)
    if options.format == "json":
        from dagcheck.graph.render.changes_json import document

        print(json.dumps(document(changes, context), indent=2))
    elif options.format == "markdown":
        from dagcheck.graph.render.changes_markdown import page

        print(page(changes, context.for_repository()), end="")
    else:
        from dagcheck.graph.render.changes_text import lines
        from dagcheck.report.terminal import draw

        draw(lines(changes, context), sys.stdout)
    return 0


def _earlier(project: Project, commit: str, options: Namespace) -> Project:
    """A folder that the settings have only just come to name had its DAGs before."""
    earlier = load(options.path, options, commit)
    known = {folder.path for folder in earlier.folders}
    missed = [
        project.root / each.path for each in project.folders if each.path not in known and earlier.tree.kind(each.path)
    ]
    if missed and list(group_by_root(Path.cwd(), missed)) == [project.root]:
        return load([*options.path, *missed], options, commit)
    return earlier


def _options(argv: list[str]) -> Namespace:
    description = "Say what Airflow will see differently between a commit and your files as they are now."
    parser = Parser(prog="dagcheck changes", description=description, allow_abbrev=False)
    add = parser.add_argument
    add(
        "base",
        nargs="?",
        metavar="BASE",
        help="a branch, tag or commit; NAME... is where your branch left NAME (default: main...)",
    )
    add(
        "--format",
        choices=("text", "markdown", "json"),
        default="text",
        help="markdown suits a pull request (default: text)",
    )
    add(
        "--path",
        action="append",
        default=[],
        type=Path,
        help="the project or its DAG folder, if it is not found from here",
    )
    add("-v", "--verbose", action="store_true", help="shorten no list and no value")
    add_project_flags(parser)
    options = parser.parse_args(argv)
    for path in options.path:
        if not os.path.isdir(path):
            raise UsageError(f"no such folder: {path}")
    return options
