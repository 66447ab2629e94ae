"""The standard library: what real interpreters hold, and what stubs add for other platforms and older releases."""

import ast
import json
import subprocess
from pathlib import Path

from index.lazy import OPEN
from index.scope import VALUE, statements, targets_of


def read_stdlib(pythons, mypys):
    """The namespaces of each release of Python, oldest first."""
    script = Path(__file__).with_name("describe_python.py")
    answers = [json.loads(subprocess.check_output([python, "-I", "-S", "-Wignore", script])) for python in pythons]
    answers.sort(key=lambda answer: [*map(int, answer["version"].split("."))])
    releases = [answer["namespaces"] for answer in answers]
    for mypy in mypys:
        _add_stubs(releases, mypy / "mypy" / "typeshed" / "stdlib")
    return {answer["version"]: answer["namespaces"] for answer in answers}


def _add_stubs(releases, stubs):
    for path in sorted(stubs.rglob("*.pyi")):
        module = ".".join(path.relative_to(stubs).with_suffix("").parts).removesuffix(".__init__")
        if "._" in f".{module}":
            continue
        if any(module in release for release in releases):
            _add_missing(releases, [module], ast.parse(path.read_text(encoding="utf-8")).body)
        else:
            for release in releases:
                release[module] = {"": [["exists", None], OPEN]}


def _add_missing(releases, keys, body):
    """A name that no interpreter here has may belong to any release on another platform."""
    namespaces = [release[key] for release in releases for key in keys if key in release]
    is_module = not any(":" in key for key in keys)
    for statement, is_certain in statements(body):
        if isinstance(statement, ast.ClassDef):
            entries = (entry for names in namespaces for entry in names.get(statement.name, ()))
            _add_missing(releases, {key for kind, key in entries if kind == "class"}, statement.body)
        for name in _names(statement):
            if not any(name in names for names in namespaces) and (is_module or not is_certain):
                for names in namespaces:
                    names[name] = [VALUE]


def _names(statement):
    if isinstance(statement, ast.ImportFrom):
        return [alias.name for alias in statement.names if alias.asname == alias.name]
    return [statement.name] if hasattr(statement, "name") else targets_of(statement)
