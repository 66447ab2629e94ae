"""Looking through the project's own code: no tests, no installed packages and no project nested in it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from posixpath import join

from dagcheck.project.discovery import ENVIRONMENT_MARKERS
from dagcheck.project.settings_file import settings_file_in
from dagcheck.project.tree import Entry, Tree, names_in

TEST_FOLDERS = frozenset({"test", "tests", "testing", "fixtures"})
FOREIGN_FOLDERS = frozenset({"node_modules", "site-packages", "__pycache__", "build", "dist", "logs"})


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
