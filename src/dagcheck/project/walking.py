"""Looking through the project's own code: no tests, no installed packages and no project nested in it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from posixpath import basename, dirname, join

from dagcheck.project.discovery import ENVIRONMENT_MARKERS
from dagcheck.project.safe_mode import builds_dag
from dagcheck.project.settings_file import settings_file_in
from dagcheck.project.tree import Entry, Tree, names_in
from dagcheck.project.types import DagFolder

TEST_FOLDERS = frozenset({"test", "tests", "testing", "fixtures"})
FOREIGN_FOLDERS = frozenset({"node_modules", "site-packages", "__pycache__", "build", "dist", "logs"})
_WORKBENCHES = TEST_FOLDERS | {"scripts", "script", "bin", "ci", "docs", "notebooks", "tools"}
_TEMPLATE_FOLDER = r"(?i)(?:^|/)(?:dags?[_-])?templates?(?:[_-]dags?)?(?:/|$)"
_PLACEHOLDER = rb"\$\{\w+\}|\{\{ *\w+ *\}\}"


def is_aside(folder: DagFolder, path: str, content: bytes) -> bool:
    """Whether a file seems to be a test, a script or a pattern, which only our guess puts before Airflow."""
    if not (top := _doubtful_subfolder(folder, path)):
        return False
    if _is_suite(top) or top[0] == "." or _is_pattern(path.removeprefix(folder.path), content):
        return True
    return (top in _WORKBENCHES or (folder.basis == "guessed" and _is_script(content))) and not builds_dag(content)


def without_skipped_tests(folder: DagFolder) -> DagFolder:
    """What cannot be searched does not matter where nothing would be checked."""
    skipped = (each for each in folder.skipped if not _is_suite(_doubtful_subfolder(folder, each.path)))
    return folder._replace(skipped=tuple(skipped))


def _doubtful_subfolder(folder: DagFolder, path: str) -> str:
    """The first on the way to the path, unless Airflow surely scans all of the DAG folder."""
    top, is_inside, _ = path.removeprefix(folder.path).lstrip("/").partition("/")
    return top if is_inside and folder.basis != "stated" and basename(folder.path) != "dags" else ""


def _is_suite(name: str) -> bool:
    """Only the plural is sure: `test` and `test_dags` often hold the DAGs of a test environment."""
    return "tests" in name.replace("-", "_").split("_")


def _is_pattern(path: str, content: bytes) -> bool:
    """One from which a build step writes DAG files."""
    return "emplate" in path and bool(re.search(_TEMPLATE_FOLDER, dirname(path)) and re.search(_PLACEHOLDER, content))


def _is_script(content: bytes) -> bool:
    return b"\nif __name__" in content and b"from airflow" not in content and b"import airflow" not in content


def own_subfolders(entries: Mapping[str, Entry]) -> list[str]:
    return sorted(
        name
        for name, entry in entries.items()
        if entry.is_dir() and not (name[0] == "." or name in TEST_FOLDERS or name in FOREIGN_FOLDERS or _is_suite(name))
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
