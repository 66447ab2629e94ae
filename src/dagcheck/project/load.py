"""Putting a project together from its settings and its layout."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from posixpath import dirname

from dagcheck.errors import UsageError
from dagcheck.findings import Level
from dagcheck.project import version
from dagcheck.project.cluster import read_cluster
from dagcheck.project.deployment import Deployment
from dagcheck.project.discovery import Discovery, is_ignored
from dagcheck.project.folders import (
    basis_of,
    choose_dag_folders,
    configured_folders,
    homes_of,
    infer_dag_folders,
    with_root,
)
from dagcheck.project.ignore import Ignores
from dagcheck.project.imports import with_imports
from dagcheck.project.paths import relative
from dagcheck.project.root import group_by_root
from dagcheck.project.settings import Rules, read_settings
from dagcheck.project.settings_file import Table, read_settings_file, settings_file_in
from dagcheck.project.store import Store
from dagcheck.project.survey import Survey
from dagcheck.project.tree import Disk, Tree
from dagcheck.project.types import Airflow, Basis, DagFolder, Project
from dagcheck.project.walking import without_skipped_tests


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
    cache: Callable[[Path], Store] | None = None,
) -> Project:
    """The project that holds `paths`, or `cwd` if there are none. Which of its files are named never changes it.

    With `commit`, which is any revision that git knows, the project is read as it was there. With `source`, it is
    read from that tree, which must have the same root. `cache` opens the cache of a root.
    """
    (root, named), *others = group_by_root(cwd, paths or [cwd]).items()
    if others:
        raise UsageError(f"these paths are in different projects, {root} and {others[0][0]}; give one at a time")
    source = source if commit is None else _commit(root, commit)
    tree = source or Disk(root)
    table = read_settings_file(tree)
    settings = read_settings(table, rules, select, ignore, fail_on)
    extra_roots = configured_folders(tree, table, "import-roots")

    survey = Survey(tree, cache(root) if cache else None)
    configured = configured_folders(tree, table, "dag-folders")
    known = configured or infer_dag_folders(tree, survey)
    names = (relative(root, path) for path in named)
    dag_folders = choose_dag_folders(tree, known, [name for name in names if tree.kind(name) == "folder"])

    def basis(path: str) -> Basis:
        return "stated" if path in configured else basis_of(tree, path, survey.of(homes_of([path])))

    bases = {path: basis(path) for path in dag_folders}
    bases = bases if configured else with_root(tree, bases)
    dag_folders = list(bases)
    shared_homes = homes_of(dag_folders)
    deployment = survey.of(shared_homes)
    cluster = read_cluster(table.table("cluster"), deployment)

    def discover(airflow: Airflow) -> list[Discovery]:
        ignores, tops = Ignores.empty(airflow, cluster), {path.partition("/")[0] for path in dag_folders if path}
        return [Discovery(tree, path, ignores, () if path else tops) for path in dag_folders]

    own_deployments = [survey.of(homes_of([path])) for path in dag_folders]
    # A file in some other subfolder does not outweigh those beside each DAG folder.
    pinned = None if deployment.airflow else version.spanning([version.from_pins(own) for own in own_deployments])
    pinned = pinned or version.from_pins(deployment)
    stated = _stated_version(table, airflow_version)
    given = stated or pinned or version.UNKNOWN
    airflow = stated or version.supported(given)
    walks = discover(airflow)
    if not stated and (imported := version.from_imports(tree, [sorted(walk.files) for walk in walks], airflow)):
        airflow, walks = imported, discover(imported)
    elif given == version.UNKNOWN:
        files = sorted(path for walk in walks for path in walk.files)
        airflow = airflow._replace(may_be_1=version.is_written_for_1(list(version.heads_of(tree, files))))
    folders = tuple(
        with_imports(tree, without_skipped_tests(walk.result()._replace(basis=bases[path])), own, airflow, extra_roots)
        for path, walk, own in zip(dag_folders, walks, own_deployments, strict=True)
    )
    nearer = [survey.of([home]) for path in dag_folders for home in homes_of([path]) if home not in shared_homes]
    if folders:  # with none this may be any folder at all, and should be left as it was
        survey.keep()
    return Project(
        root,
        folders,
        airflow,
        cluster,
        settings,
        version.requirements_of(deployment, nearer, airflow),
        source,
        inputs=frozenset(filter(None, (*survey.inputs, settings_file_in(tree)))),
        warnings=tuple(version.warnings_about(given, airflow)),
    )


def with_file(project: Project, path: str) -> Project:
    """The project as it will be once this root-relative file is saved, for a buffer that is not on disk yet."""

    def joined(folder: DagFolder) -> DagFolder:
        if not path.endswith(".py") or folder is not project.folder_of(path) or path in folder.files:
            return folder
        inner_path = path.removeprefix(folder.path).lstrip("/")
        if is_ignored(project.tree, folder.path, inner_path, Ignores.empty(project.airflow, project.cluster)):
            return folder
        return folder._replace(files=tuple(sorted((*folder.files, path))))

    return project._replace(folders=tuple(map(joined, project.folders)))


def with_only(project: Project, path: str) -> Project:
    """The project as if this one file were all that Airflow scans."""
    alone = DagFolder(dirname(path), (), (path,))
    return project._replace(folders=(with_imports(project.tree, alone, Deployment(), project.airflow),))


def _commit(root: Path, ref: str) -> Tree:
    from dagcheck.project.commit import Commit

    return Commit.named(root, ref)


def _stated_version(table: Table, flag: str | None) -> Airflow | None:
    # As a TOML number, 2.10 would be read as 2.1.
    text = table.get("airflow-version", 'a string such as "2.10"', str)
    configured = None if text is None else version.parse_version(text, table.where("airflow-version"), table.file)
    return configured if flag is None else version.parse_version(flag, "--airflow-version", "--airflow-version")
