"""Whether an import that leads nowhere in the project is sure to fail, or may name an installed package."""

from __future__ import annotations

import posixpath
import re

from dagcheck.evaluate import files
from dagcheck.evaluate.doubt import Doubt
from dagcheck.evaluate.importing.finding import find, finder, is_library
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.values import Module, Value
from dagcheck.project.finder import NOWHERE, Location
from dagcheck.snapshot.events import Import
from dagcheck.snapshot.sites import Span
from dagcheck.spelling import edits, near_miss

MAX_FOLDERS = 200  # searched for a module that has moved


def fail_import(m: Machine, exception: str, span: Span, message: str, help: str, subject: str) -> Value:
    """In an `except`, an import is a fallback for some other setting, and may well never run in this one."""
    despite = Doubt.NONE if any(condition.kind == "except" for condition in m.guard) else Doubt.MUCH
    return m.fail(exception, span, message, help, cause="import", subject=subject, despite=despite)


def judge_absolute(m: Machine, name: str, members: tuple[str, ...], span: Span) -> bool:
    """Report the import if it must fail, and say whether it did. One that is merely lost is counted in the summary."""
    parts = name.split(".")
    if is_library(m, parts[0]):
        return False
    started = files.searched_once(m, ("started", m.modules.roots, name), lambda: _started(m, parts))
    if parts[0] not in m.host.packages and not (m.modules.has_changed & {"imports"}):
        verdict = _judge_inside(m, parts, members, started, span) if started else _judge_top(m, parts, members, span)
        if verdict:
            return True
    beside = finder(m).child(posixpath.dirname(span.path), parts[0]).file
    if any(file not in (None, span.path) for file in (beside, *(route[0].file for route in started))):
        m.note(Import(name, None, m.moment(span)))
    return False


def _started(m: Machine, parts: list[str]) -> list[list[Location]]:
    return [route for route in finder(m).routes(parts) if set(route) != {NOWHERE}]


def _judge_top(m: Machine, parts: list[str], members: tuple[str, ...], span: Span) -> bool:
    """The first name is under no root."""
    top, roots = parts[0], m.modules.roots
    own = files.searched_once(m, ("namesakes", roots, top), lambda: _namesakes(m, top))
    # A project's module is meant only if the rest of the import fits it.
    meant = next((name for name in own if _fits(m, ".".join([name, *parts[1:]]), members)), None)
    if meant := meant or m.host.near_package(top):
        help = f"did you mean `{meant}`?"
    elif full_name := _as_neighbour(m, parts, members, span):
        help = f"Airflow does not look beside the importing file: write `{full_name}`"
    elif any(files.was_in_head(m, posixpath.join(root, path)) for root in roots for path in _paths_of(parts)):
        help = "it was deleted or renamed since the last commit: restore it, or change this import"
    else:
        return False
    if any(may_be_supplied(m, root, top) for root in roots):
        return False
    fail_import(m, "ModuleNotFoundError", span, f"there is no module `{top}`", help, top)
    return True


def _namesakes(m: Machine, top: str) -> list[str]:
    names = (name for root in m.modules.roots for name in finder(m).module_names(root))
    return [name for name in names if len(name) > 3 and edits(top, name, 1) == 1]


def _as_neighbour(m: Machine, parts: list[str], members: tuple[str, ...], span: Span) -> str | None:
    """The full name of a module that is imported as a script would import the one beside it."""
    folder = posixpath.dirname(span.path)
    root = max((each for each in m.modules.roots if each and folder.startswith(f"{each}/")), key=len, default=None)
    importer = m.caller.module  # one that was found by its bare name may have its folder on the path
    if (
        root is None
        or m.modules.world.dag_folder.basis == "guessed"  # the file's own folder may be the DAG folder
        or not (importer.is_main or "." in importer.name)
        or finder(m).child(folder, parts[0]).file in (None, span.path)
    ):
        return None
    # A module that is named after the library which it wraps is not meant if it lacks what is imported.
    full = [*folder.removeprefix(f"{root}/").split("/"), *parts]
    is_meant = bool(members) and all(map(str.isidentifier, full)) and _defines(m, ".".join(full), members)
    return ".".join(full) if is_meant else None


def _defines(m: Machine, name: str, members: tuple[str, ...]) -> bool:
    file = route[-1].file if (route := find(m, name, members)) else None
    source = (files.data(m, file) or b"").decode(errors="replace") if file else ""
    return all(re.search(rf"(?m)^((def|class) +{each}\b|{each} *[:=])", source) for each in map(re.escape, members))


def _paths_of(parts: list[str]) -> list[str]:
    return [f"{parts[0]}.py", f"{parts[0]}/__init__.py", f"{'/'.join(parts)}.py"]


def _fits(m: Machine, name: str, members: tuple[str, ...]) -> bool:
    if not (route := find(m, name, members)):
        return False
    file, folder = route[-1]
    source = (files.data(m, file) or b"") if file else b""
    return all(
        member.encode() in source or finder(m).child(folder, member) != NOWHERE for member in set(members) - {"*"}
    )


def _judge_inside(
    m: Machine, parts: list[str], members: tuple[str, ...], started: list[list[Location]], span: Span
) -> bool:
    """The first name is the project's, or that of a folder which merely shares a library's name."""
    if any(route[-1] != NOWHERE for route in started):  # a bare folder, without the members
        parts, started = [*parts, members[0]] if members and members != ("*",) else [], [[*r, NOWHERE] for r in started]
    if not parts:
        return False
    reached = [(max(index for index, place in enumerate(route) if place != NOWHERE), route) for route in started]
    depth, route = max(reached, key=lambda each: (each[0], bool(each[1][0].file)))
    folder, missing = route[depth].folder, parts[depth + 1]
    if folder is None and depth > 0 and len(started) == 1 and not _extends_its_path(m, route):
        module = ".".join(parts[: depth + 1])
        message, help = f"`{module}` is no package, so it has no module `{missing}`", f"import from `{module}` itself"
        fail_import(m, "ModuleNotFoundError", span, message, help, f"{module}.{missing}")
        return True
    if folder is None or any(
        may_be_supplied(m, other[depth].folder, missing) or _extends_its_path(m, other) for other in started
    ):
        return False
    starts = ["/".join([folder, *parts[depth + 1 : end + 1]]) for end in range(depth + 1, len(parts))]
    was_deleted = any(files.was_in_head(m, start + ending) for start in starts for ending in (".py", "/__init__.py"))
    if parts[0] in m.modules.world.dag_folder.namesakes and not was_deleted:
        return False
    if depth == 0 and any(_holds_its_package(m, other[0], parts[0]) for other in started):
        return False
    # A library's name is often that of a plain folder too, and sometimes of a package, which it then hides.
    is_own = (
        any(place.file for place in route[1 : depth + 1])
        or near_miss(missing, finder(m).module_names(folder))
        or any(key.startswith((f"{parts[0]} ", f"{parts[0]}.")) for key in m.modules.loaded)
        or _search(m, route[0].folder, missing)
        or (bool(route[0].file) and parts[0] not in m.modules.world.packages)
        or (depth > 0 and bool(finder(m).module_names(folder)))
        or was_deleted
    )
    if is_own:
        _no_module(m, ".".join(parts[: depth + 1]), folder, missing, route[0].folder, span)
    return bool(is_own)


def _holds_its_package(m: Machine, place: Location, name: str) -> bool:
    """Whether it is a library's own project, such as `lib/` with `lib/src/lib/`, whose package gets installed."""
    if place.file or place.folder is None:
        return False
    return any(files.kind(m, posixpath.join(place.folder, inner, name)) == "folder" for inner in ("", "src")) and any(
        manifest in files.names(m, place.folder) for manifest in ("pyproject.toml", "setup.py", "setup.cfg")
    )


def judge_relative(m: Machine, package: Module, missing: str, written: str, span: Span) -> None:
    folder = package.folder
    if folder is None or may_be_supplied(m, folder, missing) or "imports" in m.modules.has_changed:
        m.note(Import(written, None, m.moment(span)))
    else:
        _no_module(m, package.name, folder, missing, folder, span)


def _no_module(m: Machine, package: str, folder: str, missing: str, top_folder: str | None, span: Span) -> None:
    if meant := near_miss(missing, finder(m).module_names(folder)):
        help = f"did you mean `{package}.{meant}`?"
    elif moved := _search(m, top_folder, missing):
        help = f"there is a module of that name at {moved}"
    else:
        help = f"{posixpath.join(folder, missing)}.py does not exist: restore it, or change this import"
    name = f"{package}.{missing}"
    fail_import(m, "ModuleNotFoundError", span, f"there is no module `{name}`", help, name)


def _search(m: Machine, top: str | None, name: str) -> str | None:
    folders = [] if top is None else [top]
    for folder in folders:
        if file := finder(m).child(folder, name).file:
            return file
        inner = (posixpath.join(folder, each) for each in finder(m).module_names(folder))
        folders += (path for path in inner if len(folders) < MAX_FOLDERS and files.kind(m, path) == "folder")
    return None


def _extends_its_path(m: Machine, route: list[Location]) -> bool:
    sources = (files.data(m, place.file) or b"" for place in route if place.file)
    return any(word in source for source in sources for word in (b"__path__", b"sys.modules", b"declare_namespace"))


def may_be_supplied(m: Machine, folder: str | None, name: str) -> bool:
    """By git's leave, by a build step or as a compiled module."""
    if folder is None:
        return False
    path = posixpath.join(folder, name)
    is_built = name.endswith(("_pb2", "_pb2_grpc")) or any(
        (each.startswith(f"{name}.") and each.endswith((".so", ".pyd", ".pyx", ".pyc", ".zip"))) or each == name
        for each in files.names(m, folder)
    )
    return is_built or files.may_be_supplied(m, f"{path}.py") or files.may_be_supplied(m, f"{path}/")


def is_ambiguous(m: Machine, module: Module) -> bool:
    """Whether Airflow may import another module than the one that we found under this name."""
    parts = module.name.split(".")
    rivals = {route[-1].file for route in finder(m).routes(parts)} - {None}
    return parts[0] in m.host.packages or len(rivals) > 1 or "imports" in m.modules.has_changed
