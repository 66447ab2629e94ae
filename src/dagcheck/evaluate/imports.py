"""The `import` statements."""

from __future__ import annotations

from dagcheck.evaluate.attributes import find_attribute
from dagcheck.evaluate.containers import iterate
from dagcheck.evaluate.machine import Machine, handles
from dagcheck.evaluate.values import MISSING, REST, UNKNOWN, Module, Outside, Scope, Value
from dagcheck.model import Span
from dagcheck.syntax import nodes


@handles(nodes.Import)
def import_module(m: Machine, node: nodes.Import, scope: Scope) -> None:
    alias, name, span = node.alias, node.alias.name, node.span
    if modules := m.importer.import_absolute(m, name, span):
        value: Value = modules[-1 if alias.is_renamed else 0]
    else:
        value = Outside(name if alias.is_renamed else name.partition(".")[0], m.host.imported(m, name, None, span))
    m.heap.own(scope)[alias.target.name] = value


@handles(nodes.ImportFrom)
def import_from(m: Machine, node: nodes.ImportFrom, scope: Scope) -> None:
    name, level, span = node.module, node.level, node.span
    if level:
        module = m.importer.import_relative(m, scope.module, level, name, span)
    else:
        modules = m.importer.import_absolute(m, name, span, tuple(alias.name for alias in node.aliases))
        module = modules[-1] if modules else None
    for alias in node.aliases:
        if (member := alias.name) == "*":
            names = _exported(m, module, span) if module else {REST: UNKNOWN} if level else {"*": name}
            m.heap.own(scope).update(names)
            if not module and not level:
                m.host.imported(m, name, None, span)
            continue
        if module:
            value = _member(m, module, member, span)
        elif level:
            value = UNKNOWN
        else:
            value = m.host.read(m, Outside(f"{name}.{member}", m.host.imported(m, name, member, span)), span)
        m.heap.own(scope)[alias.target.name] = value


def _member(m: Machine, module: Module, name: str, span: Span) -> Value:
    value = find_attribute(m, module, name, span)
    return m.fail("ImportError", span) if value is MISSING else value


def _exported(m: Machine, module: Module, span: Span) -> dict[Value, Value]:
    names = module.scope.data
    if "__all__" in names and not (listed := iterate(m, names["__all__"], span)).is_loose:
        return {name: _member(m, module, name, span) for name in listed if type(name) is str}
    return {name: value for name, value in names.items() if type(name) is not str or not name.startswith("_")}
