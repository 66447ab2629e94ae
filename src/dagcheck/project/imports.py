"""Where a DAG folder's imports are looked up, and where its files are once it is deployed."""

from __future__ import annotations

import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from posixpath import commonprefix, dirname, join

from dagcheck.project.deployment import Deployment
from dagcheck.project.folders import GIT_SYNC, airflow_homes, deployed_dag_folders, in_project, option
from dagcheck.project.paths import is_within, mounted_at, parents
from dagcheck.project.tree import Tree, names_in, read_hint
from dagcheck.project.types import Airflow, DagFolder, Mount, Package
from dagcheck.project.version import heads_of
from dagcheck.records import NamedTuple

MANY = 3  # missing modules of one package, which are then no slip


class Import(NamedTuple):
    """`from top.module import name`"""

    top: str
    module: str
    name: str


def with_imports(
    tree: Tree, folder: DagFolder, deployment: Deployment, airflow: Airflow, configured: Sequence[str] = ()
) -> DagFolder:
    """The folder, with its import roots, its packages and its mounts."""
    # Compose files for several DAG folders may each mount something else at one place.
    nearest_first = sorted(deployment.mounts, key=lambda mount: -_shared_depth(mount[0], folder.path))
    deployment = deployment._replace(mounts=tuple(nearest_first))
    roots = _import_roots(tree, folder.path, deployment, airflow, configured)
    packages = dict(_renamed_by_mounts(tree, deployment)) | dict(deployment.packages)
    packages = {name: path for name, path in packages.items() if not _is_under(roots, name, path)}
    imports = _sampled_imports(tree, folder)
    packages |= dict(_renamed_by_imports(tree, folder, imports, roots, {*packages, *deployment.names, tree.root.name}))
    packages.setdefault(tree.root.name, "")  # as when the checkout is cloned into the DAG folder
    named = sorted(Package(*item) for item in packages.items() if all(map(str.isidentifier, item[0].split("."))))
    stated = (Mount(source, target) for source, target in deployment.mounts if target != "/")
    mounts = dict.fromkeys((*stated, *_usual_mounts(tree, folder.path, deployment, named)))
    return folder._replace(
        import_roots=roots,
        packages=tuple(named),
        mounts=tuple(mounts),
        installed=_installed_in(tree, folder.path),
        namesakes=tuple(_namesakes(tree, folder.path, imports, roots)),
    )


def _shared_depth(path: str, other: str) -> int:
    return len(commonprefix([path.split("/"), other.split("/")]))


def _sampled_imports(tree: Tree, folder: DagFolder) -> set[Import]:
    text = b"\n".join(heads_of(tree, folder.files)).decode(errors="replace")
    return set(map(Import._make, re.findall(r"(?a)\nfrom (\w+)\.([\w.]+) import[\s(]+(\w+)", "\n" + text)))


def _namesakes(tree: Tree, dag_folder: str, imports: set[Import], roots: Sequence[str]) -> Iterator[str]:
    """The packages outside the DAG folder that lack most of the modules which are imported from them."""
    for top in sorted({each.top for each in imports} - {"airflow"}):
        modules = {each.module for each in imports if each.top == top}
        if len(modules) >= MANY and not tree.kind(join(dag_folder, top)):
            places = [place for root in roots if tree.kind(place := join(root, top))]
            found = sum(any(_holds(tree, place, name) for place in places) for name in modules)
            if places and len(modules) - found >= max(MANY, found + 1):
                yield top


def _holds(tree: Tree, package: str, module: str) -> bool:
    """Whether it has the module, if only in a subpackage that has been renamed."""
    first, *rest = module.split(".")
    return any(_module(tree, join(package, name, *rest)) for name in (names_in(tree, package) if rest else [first]))


def _installed_in(tree: Tree, folder: str) -> tuple[str, ...]:
    """As the records that `pip install --target` leaves tell."""
    records = (join(folder, name, "RECORD") for name in names_in(tree, folder) if name.endswith(".dist-info"))
    names = {name for path in records for name in re.findall(rb"(?m)^(\w+)(?:/|\.py,)", read_hint(tree, path))}
    return tuple(sorted(map(bytes.decode, names)))


def _import_roots(
    tree: Tree, folder: str, deployment: Deployment, airflow: Airflow, configured: Sequence[str]
) -> tuple[str, ...]:
    """Python's own path first, then what Airflow appends, in its order, and last the places that are only likely."""

    def mounted(paths: Iterable[str]) -> list[str]:
        return [found for path in paths for found in mounted_at(deployment.mounts, path)]

    home, homes = dirname(folder), airflow_homes(deployment)
    stated = in_project(tree, deployment, option(deployment, "core.plugins_folder"))
    plugins = [stated] if stated else mounted(f"{each}/plugins" for each in homes)
    beside = [*mounted(f"{each}/config" for each in homes), *plugins, join(home, "plugins")]
    synced = (found for path in deployment.python_path for found in mounted_at([("", GIT_SYNC)], path))
    roots = [
        *mounted(deployment.python_path),
        *(beside if airflow.oldest >= (2, 10) else ()),  # since 2.10.1
        folder,
        *configured,
        *beside,
        *mounted(deployed_dag_folders(deployment)),
        *synced,
        join(home, "config"),
        *parents(folder),
        *deployment.roots,
        *(join(parent, name) for parent in parents(folder) for name in ("plugins", "src")),
        "src",
    ]
    return tuple(root for root in dict.fromkeys(roots) if tree.kind(root) == "folder")


def _renamed_by_mounts(tree: Tree, deployment: Deployment) -> Iterator[tuple[str, str]]:
    """A folder that is mounted below a folder on Python's path is a package, named by its path from there."""
    homes = airflow_homes(deployment)
    searched = (
        *deployment.python_path,
        *deployed_dag_folders(deployment),
        option(deployment, "core.plugins_folder"),
        *(f"{home}/{name}" for home in homes for name in ("plugins", "config")),
    )
    for source, target in reversed(deployment.mounts):  # so that the most trusted is the last to be put in
        installed = re.findall(r".*/(?:site|dist)-packages", target)
        for top in filter(None, (*searched, *installed)):
            if target.startswith(f"{top}/") and tree.kind(source) == "folder":
                yield target[len(top) + 1 :].replace("/", "."), source


def _is_under(roots: Sequence[str], name: str, folder: str) -> bool:
    return any(join(root, *name.split(".")) == folder for root in roots)


def _renamed_by_imports(
    tree: Tree, folder: DagFolder, imports: set[Import], roots: Sequence[str], known: set[str]
) -> Iterator[tuple[str, str]]:
    """Where no file tells of the deployment, the code may: `from acme.settings import X`, with X in `settings.py`."""
    for top in sorted({top for top, _, _ in imports} - sys.stdlib_module_names - {"airflow"} - known):
        if top.lower().replace("_", "-") in known or any(_module(tree, join(root, top)) is not None for root in roots):
            continue
        for place in (folder.path, *parents(folder.path)):
            verdicts = Counter(_defines(tree, place, module, name) for first, module, name in imports if first == top)
            if verdicts[True] > verdicts[False]:
                yield top, place
                break


def _module(tree: Tree, path: str) -> str | None:
    """The file of the module at this path, which need not exist for a folder."""
    return f"{path}.py" if tree.kind(f"{path}.py") else f"{path}/__init__.py" if tree.kind(path) == "folder" else None


def _defines(tree: Tree, folder: str, module: str, name: str) -> bool | None:
    """None if the module is there but does not plainly define the name: that is no evidence either way."""
    file = _module(tree, join(folder, *module.split(".")))
    if file is None:
        return False
    content = b"\n" + read_hint(tree, file)
    return any(form.format(name).encode() in content for form in ("\ndef {}(", "\nclass {}", "\n{} =", "\n{}:")) or None


def _usual_mounts(tree: Tree, folder: str, deployment: Deployment, packages: Sequence[Package]) -> Iterator[Mount]:
    """Where the DAG folder and its neighbours are put if nothing says otherwise."""
    homes = airflow_homes(deployment)
    for target in dict.fromkeys((*deployed_dag_folders(deployment), *(f"{home}/dags" for home in homes))):
        if target.startswith("/"):
            inside = in_project(tree, deployment, target)
            yield Mount(inside if inside and is_within(folder, inside) else folder, target)
            renamed = ((name.replace(".", "/"), path) for name, path in packages)
            yield from (Mount(path, f"{target}/{name}") for name, path in renamed if not tree.kind(join(folder, name)))
    if not tree.kind(join(folder, "repo")):
        yield Mount("", GIT_SYNC)
    for name in ("plugins", "include", "config"):
        if tree.kind(source := join(dirname(folder), name)):
            yield from (Mount(source, f"{home}/{name}") for home in homes)
