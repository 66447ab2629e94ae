"""The standard library: what real interpreters hold, and what stubs add for other platforms and older releases."""

import ast
import json
import subprocess
from pathlib import Path

from index.functions import function_entry, returned_class, signature
from index.lazy import OPEN
from index.scope import VALUE, last_name, statements, targets_of

# The modules whose functions' results DAG files go on to use.
WITH_RESULTS = ("datetime", "logging", "pathlib", "uuid")


def read_stdlib(pythons, mypys):
    """The namespaces of each release of Python, oldest first."""
    script = Path(__file__).with_name("describe_python.py")
    answers = [json.loads(subprocess.check_output([python, "-I", "-S", "-Wignore", script])) for python in pythons]
    answers.sort(key=lambda answer: [*map(int, answer["version"].split("."))])
    releases = [answer["namespaces"] for answer in answers]
    for mypy in reversed(mypys):
        _add_stubs(releases, mypy / "mypy" / "typeshed" / "stdlib")
    return {answer["version"]: answer["namespaces"] for answer in answers}


def _add_stubs(releases, stubs):
    for path in sorted(stubs.rglob("*.pyi")):
        module = ".".join(path.relative_to(stubs).with_suffix("").parts).removesuffix(".__init__")
        if "._" in f".{module}" or module == "os.path":  # the last is another name for posixpath
            continue
        if any(module in release for release in releases):
            _add_missing(releases, module, [module], ast.parse(path.read_text(encoding="utf-8")).body)
        else:
            for release in releases:
                release[module] = {"": [["exists", None], OPEN]}


def _add_missing(releases, module, keys, body, owner=""):
    """A name that no interpreter here has may belong to any release on another platform."""
    namespaces = [release[key] for release in releases for key in keys if key in release]
    for statement, is_certain in statements(body):
        if isinstance(statement, ast.ClassDef):
            entries = (entry for names in namespaces for entry in names.get(statement.name, ()))
            classes = {key for kind, key in entries if kind == "class"}
            _add_missing(releases, module, classes, statement.body, statement.name)
        elif isinstance(statement, ast.FunctionDef) and module in WITH_RESULTS:
            for names in namespaces:
                _add_detail(releases[-1][module], module, names, statement, owner)
        for name in _names(statement):
            if name[0] != "_" and not any(name in names for names in namespaces):
                for names in namespaces:
                    names[name] = [["attribute", None] if owner and is_certain else VALUE]


def _add_detail(exported, module, names, function, owner):
    """What a function returns and, since they are written in C, what those of `datetime` take."""
    name = "__init__" if function.name == "__new__" else function.name
    if name not in names or "overload" in map(last_name, function.decorator_list):
        return
    if module == "datetime" and names[name] == [VALUE] and function.args.args and not function.args.posonlyargs:
        names[name] = [
            ["init", {"signature": signature(function)}] if name == "__init__" else function_entry(function, True)
        ]
    result = returned_class(function, owner)
    if name != "__init__" and names[name][0] != VALUE and exported.get(result, [VALUE])[0][0] == "class":
        names[name].append(["returns", f"{module}.{result}"])


def _names(statement):
    if isinstance(statement, ast.ImportFrom):
        return [alias.name for alias in statement.names if alias.asname == alias.name]
    return [statement.name] if hasattr(statement, "name") else targets_of(statement)
