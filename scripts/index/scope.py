"""The names that a module has bound so far, and what its expressions refer to."""

import ast
from datetime import timedelta

UNKNOWN = object()
VALUE = ["value", None]


class Scope:
    def __init__(self, module, is_package, lines):
        self.module = module
        self.package = module if is_package else module.rpartition(".")[0]
        self.lines = lines
        self.names = {"": [["exists", None]]}
        self.namespaces = {module: self.names}
        self.expressions = {}  # what was last assigned to each name

    def absolute(self, module, level=0):
        """`module` may be relative, by `level` or by leading dots."""
        level += len(module) - len(module.lstrip("."))
        parts = self.package.split(".")
        return ".".join([*parts[: len(parts) - level + 1], module.lstrip(".")]).strip(".") if level else module

    def imported_by(self, statement):
        """Each name that an import binds, with the origin that it stands for."""
        for alias in statement.names:
            if isinstance(statement, ast.ImportFrom):
                module = self.absolute(statement.module or "", statement.level)
                yield alias.asname or alias.name, f"{module}.{alias.name}"
            else:
                first = alias.name.partition(".")[0]
                yield (alias.asname, alias.name) if alias.asname else (first, first)

    def origin(self, node):
        """Of a dotted name, or None."""
        match node:
            case ast.Name(name) if name not in self.names:
                return f"builtins.{name}"
            case ast.Name(name):
                (kind, target), *others = self.names[name]
                return target if kind == "is" and not others else f"{self.module}.{name}"
            case ast.Attribute(owner, name) if owner_origin := self.origin(owner):
                return f"{owner_origin}.{name}"
        return None

    def literal(self, node):
        """A scalar or a duration, as JSON holds it, or UNKNOWN."""
        match node:
            case ast.Constant(None | bool() | int() | float() as value):
                return value
            case ast.Constant(str(value)) if len(value) < 80:
                return value
            case ast.Name(name) if not isinstance(self.expressions.get(name, node), ast.Name):
                return self.literal(self.expressions[name])
            case ast.BinOp(left, ast.Mult(), right):
                left, right = self.literal(left), self.literal(right)
                return left * right if type(left) is type(right) is int else UNKNOWN
            case ast.Call(function, [], keywords) if self.origin(function) == "datetime.timedelta":
                parts = {each.arg: self.literal(each.value) for each in keywords}
                if all(type(value) is int for value in parts.values()):
                    return {"seconds": timedelta(**parts).total_seconds()}
        return UNKNOWN

    def text(self, node):
        return "\n".join(self.lines[node.lineno - 1 : node.end_lineno])


def last_name(node):
    """`c` for `a.b.c` and for `a.b.c(...)`."""
    match node:
        case ast.Call(function):
            return last_name(function)
        case ast.Name(name) | ast.Attribute(_, name):
            return name
    return ""


def strings_in(node):
    return [each.value for each in ast.walk(node) if isinstance(each, ast.Constant) and isinstance(each.value, str)]


def statements(body, is_certain=True):
    """Each simple statement or definition that a block may run, and whether it always does."""
    for statement in body:
        match statement:
            case ast.If(test, _, otherwise) if last_name(test) == "TYPE_CHECKING":
                yield from statements(otherwise, is_certain)
            case ast.If() | ast.Try() | ast.With() | ast.For() | ast.While():
                yield statement, False
                for part in (statement, *getattr(statement, "handlers", ())):
                    for block in ("body", "orelse", "finalbody"):
                        yield from statements(getattr(part, block, ()), False)
            case _:
                yield statement, is_certain


def targets_of(statement):
    """The names that an assignment, a loop or a `with` binds."""
    match statement:
        case ast.Assign(targets):
            nodes = targets
        case ast.AnnAssign(target) | ast.AugAssign(target) | ast.For(target):
            nodes = [target]
        case ast.With(items):
            nodes = [item.optional_vars for item in items if item.optional_vars]
        case _:
            nodes = []
    names = (each for node in nodes for each in ast.walk(node) if isinstance(each, ast.Name))
    return [each.id for each in names if isinstance(each.ctx, ast.Store)]


def bind(names, name, entries, is_certain=True):
    names[name] = entries if is_certain else [*names.get(name, ()), *entries]
