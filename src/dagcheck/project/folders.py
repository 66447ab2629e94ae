"""Where a project keeps its DAGs."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import islice
from posixpath import basename, dirname, join

from dagcheck.errors import UsageError
from dagcheck.project.deployment import Deployment
from dagcheck.project.ignore import IGNORE_FILE
from dagcheck.project.paths import absolute, is_within, mounted_at, parents, relative
from dagcheck.project.safe_mode import builds_dag
from dagcheck.project.settings_file import Table
from dagcheck.project.survey import Survey
from dagcheck.project.tree import Tree, names_in, read_hint
from dagcheck.project.types import Basis
from dagcheck.project.walking import walk

# Of the official image, Astronomer and MWAA, Cloud Composer, Bitnami's image, and a plain install.
USUAL_HOMES = ("/opt/airflow", "/usr/local/airflow", "/home/airflow/gcs", "/opt/bitnami/airflow", "/root/airflow")
GIT_SYNC = "/opt/airflow/dags/repo"  # where the Helm charts clone a repository
MAX_STRAYS = 2  # DAG files at the root that may be leftovers, if one folder holds several times as many
_RETIRED = r"(?i)(?:^|/)_*(?:archive_*/|(?:archived|deprecated|obsolete|retired)[/_-])"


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


def infer_dag_folders(tree: Tree, survey: Survey) -> list[str]:
    """The folders that airflow.cfg, the usual name or else the DAG files point to, as the deployment divides them."""
    at_root = survey.of([""])
    stated = in_project(tree, Deployment(), at_root.config.get("core.dags_folder", ""))
    folders = [stated] if stated else _by_layout(tree)
    deployment = survey.of(homes_of(folders))
    bundles = [in_project(tree, deployment, path) for path in deployment.bundles]
    if found := [bundle for bundle in bundles if bundle and _holds_code(tree, bundle)]:
        is_whole = "" not in deployment.bundles  # no bundle stands for the DAG folder itself
        return found + [folder for folder in folders if not (is_whole and any(is_within(b, folder) for b in found))]
    mounted = _mounted_as_dags(deployment)
    others = (source for source in sorted(mounted) if not any(is_within(source, folder) for folder in folders))
    return folders + [source for source in others if _holds_dags(tree, source)]


def _mounted_as_dags(deployment: Deployment) -> set[str]:
    """A Compose file that mounts the whole checkout is a developer's convenience, and tests are not DAG files."""
    return {source for path in deployed_dag_folders(deployment) for source in _mounted_in(deployment, path) if source}


def _mounted_in(deployment: Deployment, deployed: str) -> Iterator[str]:
    """What is mounted at this path, or anywhere below it."""
    yield from mounted_at(deployment.mounts, deployed)
    yield from (source for source, target in deployment.mounts if is_within(target, deployed))


def _by_layout(tree: Tree) -> list[str]:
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


def basis_of(tree: Tree, folder: str, deployment: Deployment) -> Basis:
    """For a folder that no setting lists."""
    named = (
        in_project(tree, deployment, path) for path in (option(deployment, "core.dags_folder"), *deployment.bundles)
    )
    if _has_ignore_file(tree, folder) or folder in _mounted_as_dags(deployment) or (folder and folder in named):
        return "stated"
    return "evident" if (basename(folder) or tree.root.name) == "dags" or _dag_files_in(tree, folder) else "guessed"


def with_root(tree: Tree, bases: dict[str, Basis]) -> dict[str, Basis]:
    """These DAG folders, with the root as one of its own if its DAG files and theirs seem to be deployed apart."""
    if bases == {"": "evident"} and (main := _beside_strays(tree)):
        return {main: "evident" if _dag_files_in(tree, main) else "guessed", "": "guessed"}
    # A `dags` folder deep inside, such as a sample's, says nothing of the many DAG files at the root.
    is_deep = bases and all("/" in folder for folder in bases)
    return bases | {"": "evident"} if is_deep and _count(_dag_files(tree, ""), MAX_STRAYS + 1) > MAX_STRAYS else bases


def _beside_strays(tree: Tree) -> str | None:
    """The folder that holds nearly all DAG files, if the few others lie at the root."""
    strays = _count(_dag_files(tree, ""), MAX_STRAYS + 1)
    if not 0 < strays <= MAX_STRAYS or len(holders := _holders(tree, "")) != 1:
        return None
    inside = (path for folder, _, _ in walk(tree, holders[0]) for path in _dag_files(tree, folder))
    return _by_content(tree, holders[0])[0] if _count(inside, 3 * strays) == 3 * strays else None


def _count(paths: Iterable[str], most: int) -> int:
    return len(list(islice(paths, most)))


def homes_of(dag_folders: Sequence[str]) -> list[str]:
    """The folders whose requirements, Dockerfiles and airflow.cfg speak for all these DAG folders, nearest first."""
    candidates = [dag_folders[0], *parents(dag_folders[0])] if dag_folders else [""]
    return [home for home in candidates if all(is_within(folder, home) for folder in dag_folders)]


def option(deployment: Deployment, name: str) -> str:
    return (deployment.overrides.get(name) or deployment.config.get(name, "")).rstrip("/")


def airflow_homes(deployment: Deployment) -> list[str]:
    return list(dict.fromkeys((*deployment.airflow_homes, *USUAL_HOMES)))


def deployed_dag_folders(deployment: Deployment) -> list[str]:
    """The paths that Airflow scans where it runs."""
    stated = option(deployment, "core.dags_folder")
    usual = [stated] if stated.startswith("/") else [f"{home}/dags" for home in airflow_homes(deployment)]
    return [path for bundle in deployment.bundles or [""] for path in ([bundle] if bundle else usual)]


def in_project(tree: Tree, deployment: Deployment, deployed: str) -> str | None:
    """The folder that is deployed at a path such as /opt/airflow/acme/dags: by a mount, else its longest tail."""
    parts = [part for part in deployed.replace("\\", "/").split("/") if part not in ("", ".", "..")]
    tails = ("/".join(parts[start:]) for start in range(len(parts)))
    candidates = (*mounted_at(deployment.mounts, deployed), *(tail for tail in tails if ":" not in tail))
    return next((path for path in candidates if tree.kind(path) == "folder"), None)


def _named_dags(tree: Tree, start: str) -> list[str]:
    """The outermost folders named `dags` that hold code."""
    found = []
    for folder, subfolders, _ in walk(tree, start):
        if "dags" in subfolders:
            subfolders.remove("dags")
            found.append(join(folder, "dags"))
    found = [folder for folder in found if _holds_code(tree, folder)]
    if len(found) > 1:
        found = [folder for folder in found if not re.search(_RETIRED, folder)] or found
    # Beside a real one, a package of helpers that happens to be named `dags` is no DAG folder.
    return [folder for folder in found if not tree.kind(join(dirname(folder), "__init__.py"))] or found


def _by_content(tree: Tree, folder: str) -> list[str]:
    """The deepest folder that holds every DAG file, unless they are spread over several folders of the root."""
    if _has_ignore_file(tree, folder) or _dag_files_in(tree, folder):
        return [folder]
    holders = _holders(tree, folder)
    has_modules = folder and any(name.endswith(".py") for name in names_in(tree, folder))
    if len(holders) == 1 and not has_modules:
        return _by_content(tree, holders[0])
    return [folder] if folder else []


def _holders(tree: Tree, folder: str) -> list[str]:
    """The subfolders that hold DAG files."""
    _, subfolders, _ = next(walk(tree, folder), ("", [], []))
    return [path for name in subfolders if _holds_dags(tree, path := join(folder, name))]


def _has_ignore_file(tree: Tree, folder: str) -> bool:
    return tree.kind(join(folder, IGNORE_FILE)) == "file"


def _holds_code(tree: Tree, folder: str) -> bool:
    """Code behind a linked folder is taken on trust, as the link may be a loop."""
    entries = names_in(tree, folder)
    return any(name.endswith((".py", ".zip")) for name in entries) or any(
        entry.is_symlink() or _holds_code(tree, join(folder, name)) for name, entry in entries.items() if entry.is_dir()
    )


def _dag_files_in(tree: Tree, folder: str) -> bool:
    return any(_dag_files(tree, folder))


def _dag_files(tree: Tree, folder: str) -> Iterator[str]:
    """Those directly in it."""
    paths = (join(folder, name) for name in names_in(tree, folder) if name.endswith(".py"))
    return (path for path in paths if builds_dag(read_hint(tree, path)))


def _holds_dags(tree: Tree, start: str) -> bool:
    return any(_dag_files_in(tree, folder) for folder, _, _ in walk(tree, start))
