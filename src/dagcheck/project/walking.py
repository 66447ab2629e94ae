"""Looking through the project's own code: no tests, no installed packages and no project nested in it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from posixpath import basename, join

from dagcheck.project.discovery import ENVIRONMENT_MARKERS
from dagcheck.project.safe_mode import builds_dag
from dagcheck.project.settings_file import settings_file_in
from dagcheck.project.tree import Entry, Tree, names_in
from dagcheck.project.types import DagFolder

TEST_FOLDERS = frozenset({"test", "tests", "testing", "fixtures"})
FOREIGN_FOLDERS = frozenset({"node_modules", "site-packages", "__pycache__", "build", "dist", "logs"})
_WORKBENCHES = TEST_FOLDERS | {"scripts", "script", "bin", "ci", "docs", "notebooks", "tools"}


def is_aside(folder: DagFolder, path: str, content: bytes) -> bool:
    """Whether a file seems to be a test or a script, which only our guess at the DAG folder puts before Airflow."""
    top, is_inside, _ = path.removeprefix(folder.path).lstrip("/").partition("/")
    if folder.basis == "stated" or basename(folder.path) == "dags" or not is_inside:
        return False
    return top == "tests" or top[0] == "." or (top in _WORKBENCHES and not builds_dag(content))


def own_subfolders(entries: Mapping[str, Entry]) -> list[str]:
    return sorted(
        name
        for name, entry in entries.items()
        if entry.is_dir() and name[0] != "." and name not in TEST_FOLDERS and name not in FOREIGN_FOLDERS
    )


def walk(tree: Tree, start: str) -> Iterator[tuple[str, list[str], list[str]]]:
    """As `os.walk`: each folder, with its subfolders, which the caller may thin out, and every name in it."""
    pending = [start]
    while pending:
        entries = names_in(tree, folder := pending.pop())
        has_settings = ("dagcheck.toml" in entries or "pyproject.toml" in entries) and settings_file_in(tree, folder)
        is_clone = ".git" in entries and entries[".git"].is_dir()
        if folder and (has_settings or is_clone or not ENVIRONMENT_MARKERS.isdisjoint(entries)):
            continue
        subfolders = own_subfolders(entries)
        yield folder, subfolders, list(entries)
        pending += (join(folder, name) for name in reversed(subfolders) if not entries[name].is_symlink())
