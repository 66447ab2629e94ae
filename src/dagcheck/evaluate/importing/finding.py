"""Where a module is, among the import roots."""

from __future__ import annotations

import posixpath
import sys
from collections.abc import Iterator
from typing import NamedTuple

from dagcheck.evaluate import files
from dagcheck.evaluate.machine import Machine


class Location(NamedTuple):
    file: str | None = None
    folder: str | None = None  # of a package


NOWHERE = Location()


def is_library(m: Machine, top: str) -> bool:
    """Whether Python finds this name before it looks in the project."""
    return top in sys.stdlib_module_names or m.modules.world.is_installed(top)


def find(m: Machine, name: str, members: tuple[str, ...] = ()) -> list[Location] | None:
    """Where each package down to the module is, or None if it is not the project's."""
    parts = name.split(".")
    if is_library(m, parts[0]):
        return None
    namespace = None
    for route in routes(m, parts):
        file, folder = route[-1]
        if file or any(child(m, folder, member).file for member in members):
            return route
        # A bare folder counts only if it holds code: `docker/` is not the package `docker`.
        if folder is not None and not namespace:
            has_code = any(child(m, folder, member).folder for member in members) if members else holds_code(m, folder)
            namespace = route if has_code else None
    return namespace


def holds_code(m: Machine, folder: str) -> bool:
    return any(file.endswith(".py") for file in files.names(m, folder))


def routes(m: Machine, parts: list[str]) -> Iterator[list[Location]]:
    """From each root, where the parts of a dotted name lead. A route goes on with NOWHERE once a part is missing."""
    for root in m.modules.roots:
        yield _descend(m, [child(m, root, parts[0])], parts)
    for depth in range(len(parts)):
        if (folder := m.modules.world.packages.get(".".join(parts[: depth + 1]))) is not None:
            yield _descend(m, [*[NOWHERE] * depth, package(m, folder)], parts)


def _descend(m: Machine, route: list[Location], parts: list[str]) -> list[Location]:
    for part in parts[len(route) :]:
        route.append(child(m, route[-1].folder, part))
    return route


def child(m: Machine, folder: str | None, name: str) -> Location:
    if folder is None:
        return NOWHERE
    path = f"{folder}/{name}" if folder else name
    found = package(m, path) if files.kind(m, path) == "folder" else NOWHERE
    return Location(f"{path}.py") if not found.file and files.kind(m, f"{path}.py") == "file" else found


def package(m: Machine, folder: str) -> Location:
    init = posixpath.join(folder, "__init__.py")
    return Location(init if files.kind(m, init) == "file" else None, folder)


def module_names(m: Machine, folder: str) -> list[str]:
    """What may be imported from a folder."""
    stems = (name.removesuffix(".py") for name in files.names(m, folder))
    return [stem for stem in stems if stem.isidentifier() and stem != "__init__"]
