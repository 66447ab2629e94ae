"""The `import` statements."""

from __future__ import annotations

from dagcheck.evaluate.attributes import find_attribute
from dagcheck.evaluate.containers import iterate
from dagcheck.evaluate.machine import Machine, handles
from dagcheck.evaluate.values import MISSING, REST, UNKNOWN, Module, Outside, Scope, Value
from dagcheck.model import Span
from dagcheck.syntax import form
from dagcheck.syntax.form import Node


@handles(form.IMPORT)
def import_module(m: Machine, node: Node, scope: Scope) -> None:
    _, name, alias, span = node
    top = name.partition(".")[0]
    if modules := m.importer.import_absolute(m, name, span):
        value: Value = modules[-1 if alias else 0]
    else:
        value = Outside(name if alias else top, m.host.imported(m, name, None, span))
    m.heap.own(scope)[alias or top] = value


@handles(form.IMPORT_FROM)
def import_from(m: Machine, node: Node, scope: Scope) -> None:
    _, name, level, members, span = node
    if level:
        module = m.importer.import_relative(m, scope.module, level, name, span)
    else:
        modules = m.importer.import_absolute(m, name, span, tuple(member for member, _ in members))
        module = modules[-1] if modules else None
    for member, alias in members:
        if member == "*":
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
        m.heap.own(scope)[alias or member] = value


def _member(m: Machine, module: Module, name: str, span: Span) -> Value:
    value = find_attribute(m, module, name, span)
    return m.fail("ImportError", span) if value is MISSING else value


def _exported(m: Machine, module: Module, span: Span) -> dict[Value, Value]:
    names = module.scope.data
    if "__all__" in names and not (listed := iterate(m, names["__all__"], span)).is_loose:
        return {name: _member(m, module, name, span) for name in listed if type(name) is str}
    return {name: value for name, value in names.items() if type(name) is not str or not name.startswith("_")}
