"""The dotted names of a library call, in the form that the `costly-calls` setting takes."""

from __future__ import annotations

import ast
import functools
import sys
from collections import defaultdict

from . import positions, sources
from .stacks import LibraryStep, ProjectStep

_CONSTRUCTORS = frozenset({"__init__", "__new__", "__post_init__"})


@functools.cache
def names_of(caller: ProjectStep, callee: LibraryStep | None) -> list[str]:
    """As the source spells it, then as the running code does. A native function has no `callee`."""
    call = positions.call_at(caller.path, caller.line, caller.function.code, caller.offset)
    spelt = _spell(call.func, _bindings(caller.path), frozenset()) if call else None
    return list(dict.fromkeys(filter(None, (spelt, callee and running_name(callee)))))


@functools.cache
def _bindings(path: str) -> dict[str, str | ast.expr]:
    """Each name that has one meaning in the file: what it imports, or the expression that it is set to."""
    found: defaultdict[str, set[str | ast.expr]] = defaultdict(set)
    for node in positions.nodes_of(path):
        if isinstance(node, ast.Import):
            for alias in node.names:
                package = alias.name.partition(".")[0]
                found[alias.asname or package].add(alias.name if alias.asname else package)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            for alias in node.names:
                found[alias.asname or alias.name].add(f"{node.module}.{alias.name}")
        elif isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
            found[node.targets[0].id].add(node.value)
    return {name: meanings.pop() for name, meanings in found.items() if len(meanings) == 1}


def _spell(node: ast.expr, bindings: dict[str, str | ast.expr], seen: frozenset[str]) -> str | None:
    if isinstance(node, ast.Attribute):
        return (owner := _spell(node.value, bindings, seen)) and f"{owner}.{node.attr}"
    if isinstance(node, ast.Call):
        return (function := _spell(node.func, bindings, seen)) and f"{function}()"
    if not isinstance(node, ast.Name) or node.id in seen or node.id not in bindings:
        return None
    meaning = bindings[node.id]
    if isinstance(meaning, str):
        return meaning if is_library(meaning.partition(".")[0]) else None
    return _spell(meaning, bindings, seen | {node.id})


@functools.cache
def is_installed(module: str) -> bool:
    return any("-packages" in place for place in _places(module))


def is_library(module: str) -> bool:
    return module in sys.modules and all(sources.project_path(place) is None for place in _places(module))


def _places(module: str) -> list[str]:
    attributes = getattr(sys.modules.get(module), "__dict__", {})  # asking the module itself may make it import more
    return [attributes["__file__"]] if attributes.get("__file__") else list(attributes.get("__path__", ()))


def running_name(callee: LibraryStep) -> str:
    function = callee.function.code.co_name
    classes = callee.owner.__mro__[:-1] if callee.owner else ()
    owner = next((each for each in classes if is_library(each.__module__)), None)
    if owner is None:
        return _public_name(callee.function.module, function)
    name = _public_name(owner.__module__, owner.__name__)
    return name if function in _CONSTRUCTORS else f"{name}().{function}"


def _public_name(module: str, name: str) -> str:
    """Under the outermost package that exports it."""

    def exported(by: str) -> object:
        return getattr(sys.modules.get(by), "__dict__", {}).get(name)

    parts = module.split(".")
    packages = (".".join(parts[:length]) for length in range(1, len(parts)))
    return next(
        (f"{p}.{name}" for p in packages if exported(p) and exported(p) is exported(module)), f"{module}.{name}"
    )
