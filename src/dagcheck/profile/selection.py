"""Which files to import, given the paths that the user named."""

from __future__ import annotations

from collections.abc import Sequence

from dagcheck.findings import Report
from dagcheck.project.paths import is_within
from dagcheck.project.types import DagFolder
from dagcheck.records import NamedTuple


class Selection(NamedTuple):
    named: frozenset[str]  # DAG files
    helpers: frozenset[str]  # modules, for which any file that turns out to import one is reported
    is_everything: bool

    def may_hold(self, unit: str) -> bool:
        return bool(self.helpers) or unit in self.named


def unit_of(path: str) -> str:
    """What Airflow hands to one process: the file, or the zip that holds it."""
    archive, is_member, _ = path.partition(".zip/")
    return f"{archive}.zip" if is_member else path


def units_in(folder: DagFolder, report: Report) -> list[str]:
    return sorted({unit_of(path) for path in set(folder.files).intersection(report.parsed_files)})


def select_files(report: Report, paths: Sequence[str]) -> Selection:
    """`paths` are files or folders, relative to the root. With none, it is the whole project."""

    def is_named(file: str) -> bool:
        return not paths or any(is_within(file, path) for path in paths)

    named = frozenset(unit_of(file) for file in report.parsed_files if is_named(file))
    # A folder stands for the DAG files in it, and for its modules only if it has none.
    modules = report.read_files.difference(report.dag_files)
    has_dags = any(map(is_named, report.dag_files))
    helpers = frozenset(file for file in modules if (file in paths if has_dags else is_named(file)))
    return Selection(named, helpers, is_everything=all(map(is_named, report.parsed_files)))
