"""The `import` statements."""

from __future__ import annotations

from dagcheck.evaluate.attributes import find_attribute
from dagcheck.evaluate.contents import marks_of
from dagcheck.evaluate.importing import missing
from dagcheck.evaluate.importing.finding import finder
from dagcheck.evaluate.importing.loading import import_absolute, import_relative
from dagcheck.evaluate.iterating import iterate
from dagcheck.evaluate.machine import Machine, handles
from dagcheck.evaluate.names import bind_name, binds
from dagcheck.evaluate.values import MISSING, REST, UNKNOWN, Module, Outside, Scope, Unknown, Value
from dagcheck.snapshot.sites import Span
from dagcheck.spelling import near_miss
from dagcheck.syntax import nodes


@handles(nodes.Import)
def import_module(m: Machine, node: nodes.Import, scope: Scope) -> None:
    name, is_renamed = node.alias.name, node.alias.is_renamed
    if modules := import_absolute(m, name, node.span):
        value: Value = modules[-1 if is_renamed else 0]
    else:
        value = _from_library(m, name, None, node.span)
        if type(value) is Outside and not is_renamed:
            value = Outside(name.partition(".")[0], value.marks)
    bind_name(m, node.alias.target, value, scope)


@handles(nodes.ImportFrom)
def import_from(m: Machine, node: nodes.ImportFrom, scope: Scope) -> None:
    name, span = node.module, node.span
    if node.level:
        module = import_relative(m, scope.module, node.level, name, span)
    else:
        modules = import_absolute(m, name, span, tuple(alias.name for alias in node.aliases))
        module = modules[-1] if modules else None
    for alias in node.aliases:
        if alias.name == "*":
            if module is None:
                m.host.imported(m, name, None, span)
            m.heap.own(scope).update({"*": name} if module is None else _exported(m, module, span))
        elif module is None:
            bind_name(m, alias.target, _from_library(m, name, alias.name, span), scope)
        else:
            bind_name(m, alias.target, _member(m, module, alias.name, span), scope)


def import_dotted(m: Machine, dotted: Value, span: Span) -> Value:
    """What `from a.b import c` gives, for the text `a.b.c`."""
    if type(dotted) is not str or "." not in dotted or not all(map(str.isidentifier, dotted.split("."))):
        return Unknown(marks_of(dotted))
    module, _, name = dotted.rpartition(".")
    modules = import_absolute(m, module, span, (name,))
    return _member(m, modules[-1], name, span) if modules else _from_library(m, module, name, span)


def _from_library(m: Machine, module: str, name: str | None, span: Span) -> Value:
    events = len(m.record.events)
    value = Outside(f"{module}.{name}" if name else module, m.host.imported(m, module, name, span))
    if m.has_failed_since(events):
        return UNKNOWN
    return m.host.read(m, value, span) if name else value


def _member(m: Machine, module: Value, name: str, span: Span) -> Value:
    value = find_attribute(m, module, name, span)
    if value is not MISSING:
        return value
    if module.path.endswith(".py") and not missing.is_ambiguous(m, module):
        _no_member(m, module, name, span)
    elif not module.path.endswith(".py"):
        missing.judge_relative(m, module, name, f"{module.name}.{name}", span)
    return UNKNOWN


def _no_member(m: Machine, module: Module, name: str, span: Span) -> None:
    shown, is_running = (
        module.name.replace("/", ""),
        not any(r.is_done for r in m.modules.records if r.module is module),
    )
    if is_running and binds(module, name):
        message = f"`{name}` is not defined yet: `{shown}` is still being imported, so these imports form a circle"
        help = "move what both modules need into a third, or import it inside the function that uses it"
    elif module.folder is not None and missing.may_be_supplied(m, module.folder, name):
        return
    else:
        choices = [key for key in module.scope.data if type(key) is str]
        meant = near_miss(name, [*choices, *(() if module.folder is None else finder(m).module_names(module.folder))])
        message = f"`{shown}` has no `{name}`"
        help = f"did you mean `{meant}`?" if meant else f"define it in {module.path}, or import it from where it is now"
    missing.fail_import(m, "ImportError", span, message, help, f"{shown}.{name}")


def _exported(m: Machine, module: Value, span: Span) -> dict[Value, Value]:
    if type(module) is not Module:
        return {REST: UNKNOWN}
    names = module.scope.data
    if "__all__" not in names:
        return {name: value for name, value in names.items() if type(name) is not str or not name.startswith("_")}
    listed = iterate(m, names["__all__"], span)
    if listed.is_loose or not all(type(name) is str for name in listed):
        return {**{name: value for name, value in names.items() if not str(name).startswith("__")}, REST: UNKNOWN}
    return {name: _member(m, module, name, span) for name in listed}
