"""Root-relative paths: strings with `/`, where "" is the root itself."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from dagcheck.project import disk


def absolute(cwd: Path, path: Path | str) -> Path:
    """Symbolic links are kept, because Airflow knows a linked file by the name of the link."""
    return Path(os.path.abspath(cwd / path))


def relative(root: Path, path: Path) -> str:
    name = os.path.relpath(path, root).replace(os.sep, "/")
    return "" if name == "." else name


def is_within(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(folder + "/")


def parents(path: str) -> Iterator[str]:
    """Each folder above this path, up to and including the root."""
    while path:
        path = path.rpartition("/")[0]
        yield path


def mounted_at(mounts: Iterable[tuple[str, str]], deployed: str) -> Iterator[str]:
    """The project's paths that a container may have at this one. The mount that is nearest to it comes first."""
    holders = [(source, target) for source, target in mounts if is_within(deployed, target.rstrip("/"))]
    for source, target in sorted(holders, key=lambda mount: -len(mount[1])) if deployed.startswith("/") else ():
        yield f"{source}/{deployed[len(target) :].strip('/')}".strip("/")


def repository_of(root: Path) -> Path | None:
    """The top of the git repository that holds this folder."""
    return next((folder for folder in (root, *root.parents) if disk.exists(folder / ".git")), None)


def is_installed(path: Path | str) -> bool:
    """Whether it lies among an environment's packages, which are nobody's project."""
    return not {"site-packages", "dist-packages"}.isdisjoint(Path(path).parts)
