"""Looking names up in scopes, and binding them."""

from __future__ import annotations

import builtins
import sys
from collections.abc import Iterator

from dagcheck.evaluate.doubt import Doubt
from dagcheck.evaluate.machine import Machine, handles
from dagcheck.evaluate.values import REST, UNKNOWN, Comprehension, Module, Outside, Scope, Value
from dagcheck.snapshot.sites import is_certain
from dagcheck.syntax import nodes

BUILTINS = {name: Outside(f"builtins.{name}") for name in vars(builtins) if name != "_"}
# Builtins of a newer Python than may be running us, or of its `site` module.
_NEWER = {"BaseExceptionGroup", "ExceptionGroup", "PythonFinalizationError", "exit", "quit", "help"}
# Those of Python 2, Windows and notebooks, which code uses under a test for them.
_ELSEWHERE = {
    *("basestring", "buffer", "cmp", "execfile", "file", "long", "raw_input", "reload", "unichr", "unicode", "xrange"),
    *("WindowsError", "dbutils", "display", "get_ipython", "spark"),
}


def read_name(m: Machine, node: nodes.Name | nodes.Outer, scope: Scope) -> Value:
    name = node.name
    where = scope
    while name not in where.data:
        if where.parent is None:
            return BUILTINS.get(name) or _undefined(m, node, scope)
        if where.function and name in where.function.code.local_names:
            return _unbound(m, node, where)
        where = where.parent
    return where.data[name]


handles(nodes.Name)(read_name)


@handles(nodes.Outer)
def read_outer(m: Machine, node: nodes.Outer, scope: Scope) -> Value:
    return read_name(m, node, scope.module.scope if node.is_global else scope)


def bind_name(m: Machine, target: nodes.Variable, value: Value, scope: Scope) -> None:
    name = target.name
    if type(target) is nodes.Outer:
        scope = scope.parent or scope
        while scope.parent and (target.is_global or not _is_home(scope, name)):
            scope = scope.parent
    elif scope.parent is None and name in scope.data:
        m.host.rebinding(m, scope.data[name], is_global=True)
    (scope.data if scope.born is m.heap.now else m.heap.own(scope))[name] = value


def _is_home(scope: Scope, name: str) -> bool:
    return name in scope.data or bool(scope.function and name in scope.function.code.local_names)


def outside_comprehensions(scope: Scope) -> Scope:
    while type(scope) is Comprehension and scope.parent:
        scope = scope.parent
    return scope


def _unbound(m: Machine, node: nodes.Name | nodes.Outer, home: Scope) -> Value:
    """It may have been bound in an earlier round of a loop, or by an arm that we did not take."""
    if m.open_loops or home.is_over:
        return UNKNOWN
    despite = Doubt.SOME if is_certain(m.guard) and not m.loops else Doubt.NONE
    message = f"`{node.name}` is used before the function gives it a value"
    help = "assign it first; if the module's name is meant, rename the local one or declare it `global`"
    return m.fail("UnboundLocalError", node.span, message, help, subject=node.name, despite=despite)


def _undefined(m: Machine, node: nodes.Name | nodes.Outer, scope: Scope) -> Value:
    name, module = node.name, scope.module
    if "*" in module.scope.data:  # the last `from library import *`
        return Outside(f"{module.scope.data['*']}.{name}").unchecked()
    if submodule := _own_submodule(m, module, name):
        return submodule
    is_implicit = name in _NEWER or (name.startswith("__") and name in _IMPLICIT)
    is_open = any(REST in each.data for each in _chain(scope)) or "builtins" in m.modules.has_changed
    is_open = is_open or _may_be_made_builtin(m, module, name)
    is_probed = any(each.test and "dir()" in each.test for each in m.guard)
    if is_reported := (module.path, name) in m.undefined:
        m.depend_on_importer()  # another importer may not have met it yet
    if is_implicit or is_open or is_probed or is_reported or name in module.outline.global_names:
        m.risks += 1
        return UNKNOWN
    is_bound_later = binds(module, name)
    if is_bound_later and (m.open_loops or m.is_in_task):
        return UNKNOWN
    if is_bound_later:
        help = "it is assigned further down, or under a condition that does not hold when Airflow imports the file"
    else:
        help = f"add `import {name}`" if name in sys.stdlib_module_names else "import it or define it first"
    choices = [*(key for each in _chain(scope) for key in each.data), *BUILTINS]
    despite = Doubt.NONE if is_bound_later or name in _ELSEWHERE else Doubt.MUCH
    events = len(m.record.events)
    message = f"`{name}` is not defined"
    m.fail_to_find("NameError", node.span, message, name, () if is_bound_later else choices, help, despite=despite)
    if m.has_failed_since(events) and not m.is_in_task:
        m.undefined.add((module.path, name))  # its further uses have the same cause
    return UNKNOWN


def _may_be_made_builtin(m: Machine, module: Module, name: str) -> bool:
    """By a line that is not followed, or whose effect does not last, as in task code."""
    source = m.modules.world.source(module.path)
    if name == "_":
        return b"gettext" in source and b"install(" in source
    return b"builtins" in source and name in module.outline.settable


def _own_submodule(m: Machine, package: Module, name: str) -> Module | None:
    """Whoever imports a module makes it a name of its package, as `from .steps import load` does."""
    if package.folder is None:
        return None
    m.depend_on_imports()
    loaded = (record.module for record in m.modules.loaded.values())
    return next((module for module in loaded if module.name == f"{package.name}.{name}"), None)


_IMPLICIT = {
    *("__annotations__", "__builtins__", "__cached__", "__class__", "__doc__", "__loader__", "__module__"),
    *("__package__", "__path__", "__qualname__", "__spec__"),
}


def _chain(scope: Scope | None) -> Iterator[Scope]:
    while scope is not None:
        yield scope
        scope = scope.parent


def binds(module: Module, name: str) -> bool:
    """Whether any statement at the module's top level binds the name, whether it runs or not."""
    pending: list[tuple[nodes.Node, bool]] = [(statement, False) for statement in module.body]
    for node, is_target in pending:
        if is_target and type(node) is nodes.Name and node.name == name:
            return True
        if type(node) not in (nodes.Function, nodes.Class, nodes.Clause):
            pending += ((child, field in ("target", "targets", "binds")) for field, child in nodes.children(node))
    return False
