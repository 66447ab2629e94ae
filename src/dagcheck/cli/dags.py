"""`dagcheck dags`: list the DAGs, or draw them."""

from __future__ import annotations

import gc
import json
import os
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from dagcheck.analysis import Analyser
from dagcheck.cli.console import progress_line, tell
from dagcheck.cli.loading import add_project_flags, load
from dagcheck.cli.options import Parser
from dagcheck.errors import UsageError
from dagcheck.graph.links import ties
from dagcheck.graph.model import Graph
from dagcheck.graph.product import GRAPHS, opened
from dagcheck.graph.render import dags_json, dags_mermaid, dags_text
from dagcheck.project.paths import is_within, relative
from dagcheck.project.settings_file import suggestion
from dagcheck.report.context import Context
from dagcheck.report.terminal import draw, screen_width


def main(argv: list[str]) -> int:
    options = _options(argv)
    gc.disable()
    project = load(options.paths, options)
    with progress_line() as progress:
        packed = Analyser(project, bool(project.folders) and not options.no_cache, progress=progress).made(GRAPHS)
    every_file = opened(packed, packed)
    every_graph = sorted((graph for file in every_file.values() for graph in file.graphs), key=lambda each: each.name)
    names = [relative(project.root, path) for path in options.paths] or [""]
    for name in names:
        if not any(is_within(path, name) for path in packed) and not any(_is_built_in(it, name) for it in every_graph):
            raise UsageError(
                f"no DAG file found in {project.root / name}; "
                "name the folder that Airflow scans, or list it in the `dag-folders` setting"
            )
    graphs = [graph for graph in every_graph if any(_is_built_in(graph, name) for name in names)]
    files = {path: file for path, file in every_file.items() if any(is_within(path, name) for name in names)}
    if options.dag:
        graphs, files = list({id(graph): graph for graph in _named(graphs, options.dag)}.values()), {}

    context = Context(project, Path.cwd())
    if options.format == "json":
        print(json.dumps(dags_json.document(graphs, files, context), indent=2))
    elif options.format == "mermaid":
        chart, left_out = dags_mermaid.drawing(graphs, ties(every_graph))
        print(chart, end="")
        if left_out:
            tell(left_out)
    elif options.dag:
        between = ties(every_graph)
        for graph in graphs:
            draw([*[[]] * (graph is not graphs[0]), *dags_text.picture(graph, between, context)], sys.stdout)
    else:
        draw(dags_text.table(graphs, files, context, screen_width(sys.stdout)), sys.stdout)
        if not options.paths and os.path.isdir("dags"):
            sys.stdout.flush()
            tell("this only lists the DAGs; to check the folder named dags, run `dagcheck check dags`")
    return 0


def _options(argv: list[str]) -> Namespace:
    parser = Parser(prog="dagcheck dags", description="List the DAGs, or draw them.", allow_abbrev=False)
    add = parser.add_argument
    add("paths", nargs="*", type=Path, metavar="PATH", help="only the DAGs that these files or folders build")
    add("--dag", action="append", metavar="ID", help="draw this DAG; it can be repeated, and * matches anything")
    add(
        "--format",
        choices=("text", "json", "mermaid"),
        default="text",
        help="mermaid is a diagram for GitHub and GitLab (default: text)",
    )
    add_project_flags(parser)
    options = parser.parse_intermixed_args(argv)
    for path in options.paths:
        if not os.path.lexists(path):
            is_a_word = path.name == str(path) and not path.suffix
            hint = suggestion(str(path), os.listdir()) or (f"; to draw a DAG, use `--dag {path}`" if is_a_word else "")
            raise UsageError(f"no such file or folder: {path}{hint}")
    return options


def _is_built_in(graph: Graph, path: str) -> bool:
    places = (graph.place, *(task.place for task in graph.tasks.values()))
    return is_within(graph.file, path) or any(is_within(place.path, path) for place in places)


def _named(graphs: Sequence[Graph], patterns: Sequence[str]) -> Iterator[Graph]:
    for pattern in patterns:
        found = [graph for graph in graphs if graph.name == pattern or fnmatchcase(graph.name, pattern)]
        if not found:
            hint = suggestion(pattern, [graph.name for graph in graphs]) or "; `dagcheck dags` lists them"
            raise UsageError(f"no DAG has the id `{pattern}`{hint}")
        yield from found
