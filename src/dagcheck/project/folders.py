"""Where a project keeps its DAGs, and where their imports are looked up."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from posixpath import dirname, join

from dagcheck.errors import UsageError
from dagcheck.project.cluster import Config
from dagcheck.project.discovery import ENVIRONMENT_MARKERS
from dagcheck.project.ignore import IGNORE_FILE
from dagcheck.project.paths import absolute, is_within, relative
from dagcheck.project.safe_mode import builds_dag, read_if_possible
from dagcheck.project.settings_file import Table, find_settings_file

TEST_FOLDERS = frozenset({"test", "tests", "testing", "fixtures"})
FOREIGN_FOLDERS = frozenset({"node_modules", "site-packages", "__pycache__", "build", "dist", "logs"})


def configured_folders(root: Path, table: Table, key: str) -> list[str]:
    """The folders that a setting lists. Each may be a glob, and must exist."""
    folders = []
    for pattern in table.strings(key):
        path = relative(root, absolute(root, pattern))
        if is_within(path, ".."):
            raise UsageError(f"{table.where(key)}: `{pattern}` is outside the project, {root}")
        matches = sorted(filter(Path.is_dir, root.glob(path) if "*" in path else [root / path]))
        if not matches:
            raise UsageError(f"{table.where(key)}: there is no folder `{pattern}` in {root}")
        folders += [relative(root, match) for match in matches]
    return folders


def infer_dag_folders(root: Path, config: Config) -> list[str]:
    """The folders that airflow.cfg, the usual name or else the DAG files themselves point to."""
    if deployed := _in_repository(root, config.get("core.dags_folder", "")):
        return [deployed]
    # In a repository that is itself deployed as the DAG folder, a `dags` inside is only a part of it.
    if _has_ignore_file(root, "") and _dag_files_in(root, ""):
        return [""]
    return _named_dags(root, "") or ([""] if root.name == "dags" else _by_content(root, ""))


def choose_dag_folders(root: Path, known: Sequence[str], named: Iterable[str]) -> list[str]:
    """Add the named folders that hold DAGs of their own. The last resort is the root."""
    folders = list(known)
    for folder in sorted(named):
        if folder and not any(is_within(folder, other) or is_within(other, folder) for other in folders):
            parts = folder.split("/")
            if "dags" in parts:
                folders.append("/".join(parts[: parts.index("dags") + 1]))
            else:
                folders += _named_dags(root, folder) or ([folder] if _holds_dags(root, folder) else [])
    if not folders and _holds_dags(root, ""):
        return [""]
    if not folders and os.path.isdir(root / "dags"):
        return ["dags"]  # its first file may be an unsaved buffer
    return sorted({one for one in folders if not any(one != other and is_within(one, other) for other in folders)})


def import_roots(root: Path, folder: str, config: Config, configured: Sequence[str]) -> tuple[str, ...]:
    home = dirname(folder)
    plugins = _in_repository(root, config.get("core.plugins_folder", ""))
    usual = [plugins] if plugins else []
    usual += [join(home, "plugins"), join(home, "config"), *parents(folder), join(home, "src"), "src"]
    roots = dict.fromkeys([folder, *configured, *usual])
    return tuple(path for path in roots if os.path.isdir(root / path))


def parents(folder: str) -> Iterator[str]:
    """Each folder above this one, up to and including the root."""
    while folder:
        folder = dirname(folder)
        yield folder


def _in_repository(root: Path, deployed: str) -> str | None:
    """The folder that is deployed at a path such as /opt/airflow/acme/dags: the longest tail of it that exists."""
    parts = [part for part in deployed.replace("\\", "/").split("/") if part not in ("", ".", "..")]
    tails = ("/".join(parts[start:]) for start in range(len(parts)))
    return next((tail for tail in tails if ":" not in tail and os.path.isdir(root / tail)), None)


def _named_dags(root: Path, start: str) -> list[str]:
    """The outermost folders named `dags` that hold code."""
    found = []
    for folder, subfolders, _ in _walk(root, start):
        if "dags" in subfolders:
            subfolders.remove("dags")
            found.append(join(folder, "dags"))
    found = [folder for folder in found if _holds_code(root / folder)]
    # Beside a real one, a package of helpers that happens to be named `dags` is no DAG folder.
    return [folder for folder in found if not (root / folder).with_name("__init__.py").is_file()] or found


def _by_content(root: Path, folder: str) -> list[str]:
    """The deepest folder that holds every DAG file, unless they are spread over several folders of the root."""
    if _has_ignore_file(root, folder) or _dag_files_in(root, folder):
        return [folder]
    _, subfolders, files = next(_walk(root, folder), ("", [], []))
    holders = [path for name in subfolders if _holds_dags(root, path := join(folder, name))]
    has_modules = folder and any(name.endswith(".py") for name in files)
    if len(holders) == 1 and not has_modules:
        return _by_content(root, holders[0])
    return [folder] if folder else []


def _has_ignore_file(root: Path, folder: str) -> bool:
    return os.path.isfile(root / folder / IGNORE_FILE)


def _holds_code(location: Path) -> bool:
    """Code behind a linked folder is taken on trust, as the link may be a loop."""
    return any(
        any(name.endswith((".py", ".zip")) for name in files)
        or any(Path(top, name).is_symlink() for name in subfolders)
        for top, subfolders, files in os.walk(location)
    )


def _dag_files_in(root: Path, folder: str) -> bool:
    return any(builds_dag(read_if_possible(file)) for file in (root / folder).glob("*.py"))


def _holds_dags(root: Path, start: str) -> bool:
    return any(_dag_files_in(root, folder) for folder, _, _ in _walk(root, start))


def _walk(root: Path, start: str) -> Iterator[tuple[str, list[str], list[str]]]:
    """As `os.walk`, over the project's own code: no tests, no installed packages and no project nested in it."""
    prefix = len(os.path.join(root, ""))
    for location, subfolders, files in os.walk(root / start):
        folder = location[prefix:].replace(os.sep, "/")
        has_settings = ("dagcheck.toml" in files or "pyproject.toml" in files) and find_settings_file(Path(location))
        is_foreign = has_settings or ".git" in subfolders or not ENVIRONMENT_MARKERS.isdisjoint(files + subfolders)
        if folder and is_foreign:
            subfolders.clear()
            continue
        subfolders[:] = sorted(
            name for name in subfolders if name[0] != "." and name not in TEST_FOLDERS and name not in FOREIGN_FOLDERS
        )
        yield folder, subfolders, files
