"""Looking for the project's modules, with each question recorded."""

from __future__ import annotations

import sys
from functools import partial

from dagcheck.evaluate import files
from dagcheck.evaluate.machine import Machine
from dagcheck.project.finder import Finder, Location


def finder(m: Machine) -> Finder:
    return Finder(partial(files.kind, m), partial(files.names, m), m.modules.roots, m.modules.world.packages)


def is_library(m: Machine, top: str) -> bool:
    """Whether Python finds this name before it looks in the project."""
    return top in sys.stdlib_module_names or m.modules.world.is_installed(top)


def find(m: Machine, name: str, members: tuple[str, ...] = ()) -> list[Location] | None:
    """Where each package down to the module is, or None if it is not the project's."""
    return None if is_library(m, name.partition(".")[0]) else finder(m).find(name, members)
