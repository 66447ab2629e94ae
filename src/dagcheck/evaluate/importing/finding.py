"""Looking for the project's modules, with each question recorded."""

from __future__ import annotations

import sys
from functools import partial
from posixpath import join

from dagcheck.evaluate import files
from dagcheck.evaluate.machine import Machine
from dagcheck.project.finder import Finder, Location

_VERSION_FILES = ("version.py", "_version.py", "__version__.py")


def finder(m: Machine) -> Finder:
    return Finder(partial(files.kind, m), partial(files.names, m), m.modules.roots, m.modules.world.packages)


def is_library(m: Machine, top: str) -> bool:
    """Whether Python finds this name before it looks in the project, or the project has only a copy of it."""
    return top in sys.stdlib_module_names or m.modules.world.is_installed(top) or _is_copied(m, top)


def _is_copied(m: Machine, top: str) -> bool:
    """Into the DAG folder, by `pip install --target` or by hand."""
    folder = m.modules.world.dag_folder
    return top in folder.installed or (
        bool(folder.path)  # at the root, it may be the library's own repository
        and files.kind(m, package := join(folder.path, top)) == "folder"
        and top in m.host.packages
        and any(files.kind(m, join(package, name)) for name in _VERSION_FILES)
    )


def find(m: Machine, name: str, members: tuple[str, ...] = ()) -> list[Location] | None:
    """Where each package down to the module is, or None if it is not the project's."""
    if is_library(m, name.partition(".")[0]):
        return None
    return files.searched_once(m, ("find", m.modules.roots, name, members), lambda: finder(m).find(name, members))
