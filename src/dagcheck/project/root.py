"""Which project a path belongs to."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from dagcheck.project import disk
from dagcheck.project.paths import absolute
from dagcheck.project.settings_file import find_settings_file

AIRFLOW_HOME_FOLDERS = ("dags", "plugins", "config", "include")


def group_by_root(cwd: Path, paths: Iterable[Path]) -> dict[Path, list[Path]]:
    """The absolute paths, under the root of each one's project. No path's root depends on another path."""
    roots: dict[Path, Path] = {}
    groups: dict[Path, list[Path]] = {}
    for path in map(partial(absolute, cwd), paths):
        folder = path if disk.is_folder(path) else path.parent
        if folder not in roots:
            roots[folder] = _marked_root(folder) or _likely_root(cwd, folder)
        groups.setdefault(roots[folder], []).append(path)
    return dict(sorted(groups.items()))


def _marked_root(folder: Path) -> Path | None:
    """The nearest folder with our settings, looking no higher than the repository, which is the root otherwise."""
    for candidate in (folder, *folder.parents):
        # A submodule of shared code inside a DAG folder is part of the project around it.
        is_submodule = disk.is_file(candidate / ".git") and candidate.parent.name in AIRFLOW_HOME_FOLDERS
        if (disk.exists(candidate / ".git") and not is_submodule) or find_settings_file(candidate):
            return candidate
    return None


def _likely_root(cwd: Path, folder: Path) -> Path:
    """With no repository and no settings: the folder that holds `dags`, else where the user stands."""
    lineage = (folder, *folder.parents)
    is_below_cwd = cwd in lineage and not _holds_all_sorts(cwd)
    for child in reversed(lineage):
        if child.name in AIRFLOW_HOME_FOLDERS and disk.is_folder(child.parent / "dags"):
            return child.parent
    for candidate in lineage[: lineage.index(cwd) + 1 if is_below_cwd else 1]:
        if disk.is_folder(candidate / "dags") or disk.is_file(candidate / "airflow.cfg"):
            return candidate
    return cwd if is_below_cwd else folder


def _holds_all_sorts(folder: Path) -> bool:
    """The top of the disk, a home folder or a shared one such as /tmp: too wide to take for a project."""
    return folder in (Path(folder.anchor), Path(os.path.expanduser("~"))) or bool(disk.mode(folder) & stat.S_ISVTX)
