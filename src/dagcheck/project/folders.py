"""Where a project keeps its DAGs, and where their imports are looked up."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from posixpath import dirname, join

from dagcheck.errors import UsageError
from dagcheck.project.cluster import Config
from dagcheck.project.discovery import ENVIRONMENT_MARKERS
from dagcheck.project.ignore import IGNORE_FILE
from dagcheck.project.paths import absolute, is_within, parents, relative
from dagcheck.project.safe_mode import builds_dag
from dagcheck.project.settings_file import Table, settings_file_in
from dagcheck.project.tree import Tree, names_in, read_hint

TEST_FOLDERS = frozenset({"test", "tests", "testing", "fixtures"})
FOREIGN_FOLDERS = frozenset({"node_modules", "site-packages", "__pycache__", "build", "dist", "logs"})


def configured_folders(tree: Tree, table: Table, key: str) -> list[str]:
    """The folders that a setting lists. Each may be a glob, and must exist."""
    folders = []
    for pattern in table.strings(key):
        path = relative(tree.root, absolute(tree.root, pattern))
        if is_within(path, ".."):
            raise UsageError(f"{table.where(key)}: `{pattern}` is outside the project, {tree.root}")
        matches = sorted(set(_matching_folders(tree, "", path.split("/"))))
        if not matches:
            raise UsageError(f"{table.where(key)}: there is no folder `{pattern}` in {tree.root}")
        folders += matches
    return folders


def _matching_folders(tree: Tree, folder: str, parts: Sequence[str]) -> Iterator[str]:
    if tree.kind(folder) != "folder":
        return
    if not parts:
        yield folder
    elif "*" not in parts[0]:
        yield from _matching_folders(tree, join(folder, parts[0]), parts[1:])
    else:
        is_deep = parts[0] == "**"
        if is_deep:
            yield from _matching_folders(tree, folder, parts[1:])
        for name, entry in names_in(tree, folder).items():
            if fnmatchcase(name, parts[0]) and not (is_deep and entry.is_symlink()):
                yield from _matching_folders(tree, join(folder, name), parts if is_deep else parts[1:])


def infer_dag_folders(tree: Tree, config: Config) -> list[str]:
    """The folders that airflow.cfg, the usual name or else the DAG files themselves point to."""
    if deployed := _in_repository(tree, config.get("core.dags_folder", "")):
        return [deployed]
    # In a repository that is itself deployed as the DAG folder, a `dags` inside is only a part of it.
    if _has_ignore_file(tree, "") and _dag_files_in(tree, ""):
        return [""]
    return _named_dags(tree, "") or ([""] if tree.root.name == "dags" else _by_content(tree, ""))


def choose_dag_folders(tree: Tree, known: Sequence[str], named: Iterable[str]) -> list[str]:
    """Add the named folders that hold DAGs of their own. The last resort is the root."""
    folders = list(known)
    for folder in sorted(named):
        if folder and not any(is_within(folder, other) or is_within(other, folder) for other in folders):
            parts = folder.split("/")
            if "dags" in parts:
                folders.append("/".join(parts[: parts.index("dags") + 1]))
            else:
                folders += _named_dags(tree, folder) or ([folder] if _holds_dags(tree, folder) else [])
    if not folders and _holds_dags(tree, ""):
        return [""]
    if not folders and tree.kind("dags") == "folder":
        return ["dags"]  # its first file may be an unsaved buffer
    return sorted({one for one in folders if not any(one != other and is_within(one, other) for other in folders)})


def import_roots(tree: Tree, folder: str, config: Config, configured: Sequence[str]) -> tuple[str, ...]:
    home = dirname(folder)
    plugins = _in_repository(tree, config.get("core.plugins_folder", ""))
    usual = [plugins] if plugins else []
    usual += [join(home, "plugins"), join(home, "config"), *parents(folder), join(home, "src"), "src"]
    roots = dict.fromkeys([folder, *configured, *usual])
    return tuple(path for path in roots if tree.kind(path) == "folder")


def _in_repository(tree: Tree, deployed: str) -> str | None:
    """The folder that is deployed at a path such as /opt/airflow/acme/dags: the longest tail of it that exists."""
    parts = [part for part in deployed.replace("\\", "/").split("/") if part not in ("", ".", "..")]
    tails = ("/".join(parts[start:]) for start in range(len(parts)))
    return next((tail for tail in tails if ":" not in tail and tree.kind(tail) == "folder"), None)


def _named_dags(tree: Tree, start: str) -> list[str]:
    """The outermost folders named `dags` that hold code."""
    found = []
    for folder, subfolders, _ in _walk(tree, start):
        if "dags" in subfolders:
            subfolders.remove("dags")
            found.append(join(folder, "dags"))
    found = [folder for folder in found if _holds_code(tree, folder)]
    # Beside a real one, a package of helpers that happens to be named `dags` is no DAG folder.
    return [folder for folder in found if not tree.kind(join(dirname(folder), "__init__.py"))] or found


def _by_content(tree: Tree, folder: str) -> list[str]:
    """The deepest folder that holds every DAG file, unless they are spread over several folders of the root."""
    if _has_ignore_file(tree, folder) or _dag_files_in(tree, folder):
        return [folder]
    _, subfolders, files = next(_walk(tree, folder), ("", [], []))
    holders = [path for name in subfolders if _holds_dags(tree, path := join(folder, name))]
    has_modules = folder and any(name.endswith(".py") for name in files)
    if len(holders) == 1 and not has_modules:
        return _by_content(tree, holders[0])
    return [folder] if folder else []


def _has_ignore_file(tree: Tree, folder: str) -> bool:
    return tree.kind(join(folder, IGNORE_FILE)) == "file"


def _holds_code(tree: Tree, folder: str) -> bool:
    """Code behind a linked folder is taken on trust, as the link may be a loop."""
    entries = names_in(tree, folder)
    return any(name.endswith((".py", ".zip")) for name in entries) or any(
        entry.is_symlink() or _holds_code(tree, join(folder, name)) for name, entry in entries.items() if entry.is_dir()
    )


def _dag_files_in(tree: Tree, folder: str) -> bool:
    return any(
        builds_dag(read_hint(tree, join(folder, name))) for name in names_in(tree, folder) if name.endswith(".py")
    )


def _holds_dags(tree: Tree, start: str) -> bool:
    return any(_dag_files_in(tree, folder) for folder, _, _ in _walk(tree, start))


def _walk(tree: Tree, start: str) -> Iterator[tuple[str, list[str], list[str]]]:
    """As `os.walk`, over the project's own code: no tests, no installed packages and no project nested in it."""
    pending = [start]
    while pending:
        entries = names_in(tree, folder := pending.pop())
        has_settings = ("dagcheck.toml" in entries or "pyproject.toml" in entries) and settings_file_in(tree, folder)
        is_clone = ".git" in entries and entries[".git"].is_dir()
        if folder and (has_settings or is_clone or not ENVIRONMENT_MARKERS.isdisjoint(entries)):
            continue
        subfolders = sorted(
            name
            for name, entry in entries.items()
            if entry.is_dir() and name[0] != "." and name not in TEST_FOLDERS and name not in FOREIGN_FOLDERS
        )
        yield folder, subfolders, list(entries)
        pending += (join(folder, name) for name in reversed(subfolders) if not entries[name].is_symlink())
