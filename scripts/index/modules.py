"""Reads one source file, without running it."""

import ast
import re
from typing import NamedTuple

from index.classes import fields_entry, read_class
from index.functions import function_entries
from index.lazy import OPEN, read_getattr, read_redirects
from index.scope import VALUE, Scope, bind, last_name, statements, strings_in, targets_of

WRITES_GLOBALS = re.compile(r"globals\(\)(\[[a-z]\w*\] =|\.update)|^ {0,4}sys\.modules\[.*\] =", re.MULTILINE)
DECLARES_GLOBALS = re.compile(r"^ +global (\w+(?:, \w+)*)", re.MULTILINE)


class Reading(NamedTuple):
    namespaces: dict  # the module's, its classes' and those of the modules that it makes up
    imports: list  # the dotted names that it imports at the top level
    tables: dict  # the strings of each set that it assigns, and the keys of each dict


def read_module(module, is_package, source):
    tree = ast.parse(source)
    scope = Scope(module, is_package, source.split("\n"))
    imports, lazy = [], None
    for statement, is_certain in statements(tree.body):
        match statement:
            case ast.FunctionDef("__getattr__"):
                lazy, source = statement, source.replace(scope.text(statement), "")
            case ast.Assign([ast.Name("__getattr__")], value):
                lazy = value if isinstance(value, ast.Call) else ast.Call(value, [], [])
            case ast.Expr(call) if last_name(call) == "add_deprecated_classes":
                read_redirects(scope, call)
            case ast.Assign([ast.Attribute(ast.Name(owner), name)]) if f"{module}:{owner}" in scope.namespaces:
                scope.namespaces[f"{module}:{owner}"][name] = [VALUE]
            case ast.Import(aliases):
                imports += [alias.name for alias in aliases]
            case ast.ImportFrom():
                imports += [origin for _, origin in scope.imported_by(statement)]
        for name, entries in list(_bindings(scope, tree, statement)):
            bind(scope.names, name, entries, is_certain and name != "")
    if lazy:
        read_getattr(scope, tree, lazy)
    if WRITES_GLOBALS.search(source):
        scope.names[""].append(OPEN)
    for name in ", ".join(DECLARES_GLOBALS.findall(source)).split(", "):
        if name:
            bind(scope.names, name, [VALUE], is_certain=False)
    return Reading(scope.namespaces, imports, dict(_tables(scope)))


def _bindings(scope, tree, statement):
    match statement:
        case ast.Import() | ast.ImportFrom():
            for name, origin in scope.imported_by(statement):
                yield ("", [["star", origin.removesuffix(".*")]]) if name == "*" else (name, [["is", origin]])
        case ast.ClassDef(name):
            yield name, [read_class(scope, statement, f"{scope.module}:{name}")]
        case ast.FunctionDef(name, body=[*_, ast.Return(value)]) if name.endswith("template_fields") and value:
            own = [each for part in ast.walk(value) if isinstance(part, ast.Set) for each in part.elts]
            yield name, [fields_entry(scope, ast.Set(own) if own else value)]
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
            yield name, [*function_entries(scope, statement), *_decorated_class(scope, statement)]
        case ast.Assign([ast.Name(name)], ast.Call(ast.Name(maker))) if name.endswith("Mixin") and maker.islower():
            yield name, [["is", origin] for origin in _made_of(scope, tree, name, maker)] or [VALUE]
        case ast.Assign([ast.Name(name)], ast.Constant(None)) if name in scope.names:
            pass  # in place of an import that failed
        case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value) if value:
            origin = scope.origin(value.func if isinstance(value, ast.Call) else value)
            scope.expressions[name] = value
            if not origin or origin == f"{scope.module}.{name}" or origin.startswith(("builtins.", "typing.")):
                yield name, [VALUE]
            else:
                yield name, [["is", f"{origin}()" if isinstance(value, ast.Call) else origin]]
        case _:
            yield from ((name, [VALUE]) for name in targets_of(statement))


def _made_of(scope, tree, name, maker):
    """For a mixin that a function chooses by release: the classes that it names, and an imported one of that name."""
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef) and node.name == maker:
            mentioned = sorted({each.id for each in ast.walk(node) if isinstance(each, ast.Name)})
            yield from (f"{scope.module}.{each}" for each in mentioned if f"{scope.module}:{each}" in scope.namespaces)
        elif isinstance(node, ast.ImportFrom):
            yield from (origin for _, origin in scope.imported_by(node) if origin.endswith(f".{name}"))


def _decorated_class(scope, function):
    """The operator that a `@task.<flavour>` function makes."""
    if "decorated_operator_class" in scope.text(function):
        for node in ast.walk(function):
            if isinstance(node, ast.keyword) and node.arg == "decorated_operator_class":
                yield ["decorates", scope.origin(node.value) or ""]


def _tables(scope):
    for name, value in scope.expressions.items():
        if name.isupper() and isinstance(value, ast.Set | ast.Dict):
            yield name, strings_in(ast.Set(list(filter(None, value.keys))) if isinstance(value, ast.Dict) else value)
