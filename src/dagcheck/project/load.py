"""Putting a project together from its settings and its layout."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from dagcheck.errors import UsageError
from dagcheck.findings import Level
from dagcheck.project import version
from dagcheck.project.cluster import read_airflow_cfg, read_cluster, with_policies
from dagcheck.project.discovery import Discovery, is_ignored
from dagcheck.project.folders import choose_dag_folders, configured_folders, import_roots, infer_dag_folders
from dagcheck.project.ignore import Ignores
from dagcheck.project.paths import is_within, parents, relative
from dagcheck.project.root import group_by_root
from dagcheck.project.settings import Rules, read_settings
from dagcheck.project.settings_file import Table, read_settings_file
from dagcheck.project.tree import Disk, Tree
from dagcheck.project.types import Airflow, DagFolder, Project


def load_project(
    cwd: Path,
    paths: Sequence[Path] = (),
    *,
    rules: Rules,
    airflow_version: str | None = None,
    select: Sequence[str] = (),
    ignore: Sequence[str] = (),
    fail_on: Level | None = None,
    commit: str | None = None,
    source: Tree | None = None,
) -> Project:
    """The project that holds `paths`, or `cwd` if there are none. Which of its files are named never changes it.

    With `commit`, which is any revision that git knows, the project is read as it was there. With `source`, it is
    read from that tree, which must have the same root.
    """
    (root, named), *others = group_by_root(cwd, paths or [cwd]).items()
    if others:
        raise UsageError(f"these paths are in different projects, {root} and {others[0][0]}; give one at a time")
    source = source if commit is None else _commit(root, commit)
    tree = source or Disk(root)
    table = read_settings_file(tree)
    settings = read_settings(table, rules, select, ignore, fail_on)
    extra_roots = configured_folders(tree, table, "import-roots")

    config = read_airflow_cfg(tree)
    known = configured_folders(tree, table, "dag-folders") or infer_dag_folders(tree, config)
    names = (relative(root, path) for path in named)
    dag_folders = choose_dag_folders(tree, known, [name for name in names if tree.kind(name) == "folder"])
    homes = _homes(dag_folders)
    config = config or read_airflow_cfg(tree, homes)
    cluster = with_policies(read_cluster(table.table("cluster"), config), tree, ["", *homes])

    def discover(airflow: Airflow) -> tuple[DagFolder, ...]:
        walks = {path: Discovery(tree, path, Ignores.empty(airflow, cluster)) for path in dag_folders}
        return tuple(
            DagFolder(
                path,
                import_roots(tree, path, config, extra_roots),
                tuple(sorted(walk.files)),
                tuple(sorted(walk.skipped)),
            )
            for path, walk in walks.items()
        )

    airflow = _stated_version(table, airflow_version) or version.from_pins(tree, homes) or version.UNKNOWN
    folders = discover(airflow)
    if airflow.oldest < (3, 0) <= airflow.newest:
        imported = version.from_imports(tree, folders)
        if imported:
            airflow, folders = imported, discover(imported)
    return Project(root, folders, airflow, cluster, settings, source=source)


def with_file(project: Project, path: str) -> Project:
    """The project as it will be once this root-relative file is saved, for a buffer that is not on disk yet."""

    def joined(folder: DagFolder) -> DagFolder:
        if not path.endswith(".py") or not is_within(path, folder.path) or path in folder.files:
            return folder
        inner_path = path.removeprefix(folder.path).lstrip("/")
        if is_ignored(project.tree, folder.path, inner_path, Ignores.empty(project.airflow, project.cluster)):
            return folder
        return folder._replace(files=tuple(sorted((*folder.files, path))))

    return project._replace(folders=tuple(map(joined, project.folders)))


def _commit(root: Path, ref: str) -> Tree:
    from dagcheck.project.commit import Commit

    return Commit.named(root, ref)


def _homes(dag_folders: Sequence[str]) -> list[str]:
    """The folders whose pins and airflow.cfg speak for every DAG folder, nearest first."""
    if not dag_folders:
        return [""]
    candidates = [dag_folders[0], *parents(dag_folders[0])]
    return [home for home in candidates if all(is_within(folder, home) for folder in dag_folders)]


def _stated_version(table: Table, flag: str | None) -> Airflow | None:
    # As a TOML number, 2.10 would be read as 2.1.
    text = table.get("airflow-version", 'a string such as "2.10"', str)
    configured = None if text is None else version.parse_version(text, table.where("airflow-version"), table.file)
    return configured if flag is None else version.parse_version(flag, "--airflow-version", "--airflow-version")
