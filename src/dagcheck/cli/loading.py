"""How `dags` and `changes` come by their project."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

from dagcheck.cache import Cache
from dagcheck.cli.console import tell
from dagcheck.project.load import load_project
from dagcheck.project.types import Project
from dagcheck.rules import RULES


def add_project_flags(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--airflow-version",
        metavar="X.Y",
        help="the Airflow that you run (default: what your settings or requirements say)",
    )
    parser.add_argument("--no-cache", action="store_true", help="neither read nor write .dagcheck_cache")


def load(paths: Sequence[Path], options: Namespace, commit: str | None = None) -> Project:
    project = load_project(
        Path.cwd(),
        paths,
        rules=RULES,
        airflow_version=options.airflow_version,
        commit=commit,
        cache=lambda root: Cache(str(root), not options.no_cache, "commit" if commit else ""),
    )
    for warning in () if commit else project.warnings:
        tell(warning)
    return project
