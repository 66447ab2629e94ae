"""Move the assignment of a Variable's value into the functions that use it."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

from dagcheck.findings import Finding
from dagcheck.fix.callers import runs_only_when_parsed, starts_a_task
from dagcheck.fix.edits import CopyAssignment, DropAssignment, Edit, Fix, MoveImport, Prepend, ReplaceText
from dagcheck.fix.module import Module, entered_functions, outermost
from dagcheck.fix.sources import NotProved, Sources
from dagcheck.syntax import nodes
from dagcheck.syntax.nodes import Node
from dagcheck.syntax.positions import Position, end_of
from dagcheck.syntax.symbols import Scope, Spot

_TO_SCALAR = ("builtins.int", "builtins.float", "builtins.str", "builtins.bool")
_TO_CONTAINER = ("json.loads", "ast.literal_eval")
_WRITES = ("set", "setdefault", "update", "delete")
_HELP = "parsing does not use the value, so read it inside the functions that do"
_READING_METHODS = ("get", "items", "keys", "values", "copy", "index", "count")


def plan(sources: Sources, module: Module, finding: Finding) -> Fix | None:
    call = module.calls.get(finding.place)
    if not call or not is_lookup(module, call) or is_written(module):
        return None
    value = assignment_of(module, call)
    name, statement = module.assigned_name(value) or "", value.parent
    if not module.can_leave(statement) or not (uses := sources.uses(module, name, value.scope)):
        return None
    edits = [
        *copies(sources, value, uses, entered_functions(finding)),
        *dropped_imports(sources, module, name, value.scope),
        (module.path, DropAssignment(statement.start)),
    ]
    functions = [use.function for use in uses]
    is_safe = not _is_mutable(module, value) and all(path == module.path for path, _ in edits)
    is_safe = is_safe and all(starts_a_task(sources, each) for each in outermost(functions))
    return Fix.of("safe" if is_safe else "unsafe", module.path, edits, _HELP)


def assignment_of(module: Module, call: Spot[nodes.Call]) -> Spot[Node]:
    """The value of the `name = value` that holds a call."""
    value = next((spot for spot in call.outwards() if module.assigned_name(spot)), None)
    if not value or value.scope is not call.scope:
        raise NotProved
    return value


def copies(
    sources: Sources, value: Spot[Node], uses: list[Spot[Node]], entered: Collection[Position]
) -> Iterator[tuple[str, Edit]]:
    """The edits that let each function with one of these uses work the value out for itself."""
    module = sources.module_of(value)
    if (_is_mutable(module, value) and any(map(_may_change, uses))) or not _is_self_contained(module, value):
        raise NotProved
    by_function: dict[Spot[nodes.Function] | None, list[Spot[Node]]] = {}
    for use in uses:
        if not isinstance(use.node, (nodes.Name, nodes.Attribute)) or use.is_target:
            raise NotProved
        by_function.setdefault(use.function, []).append(use)
    own = [each for each in by_function if not each or sources.module_of(each) is module]
    for function in by_function:
        # A coroutine may run in the triggerer, where a lookup would block every other trigger.
        if not function or function.node.is_async or function is value.function:
            raise NotProved
        if (
            function.start in entered
            if function in own
            else runs_only_when_parsed(sources, by_function[function][0], set())
        ):
            raise NotProved
        if function not in own:
            yield from _copy_abroad(sources, value, function, by_function[function])
    for function in outermost(own):
        reads = value.inwards(nodes.Name)
        if any(
            module.inside[function].home_of(each.node.name) is not each.scope.home_of(each.node.name) for each in reads
        ):
            raise NotProved
        yield module.path, CopyAssignment(value.parent.start, function.start)


def _copy_abroad(
    sources: Sources, value: Spot[Node], function: Spot[nodes.Function], uses: list[Spot[Node]]
) -> Iterator[tuple[str, Edit]]:
    """Into a function of another module, with the imports that the value needs there."""
    module, other = sources.module_of(value), sources.module_of(function)
    scope, code = other.inside[function], module.code(value.node)
    if "\n" in code:
        raise NotProved
    mentioned = {spot.node.name for spot in function.inwards(nodes.Name)} | function.node.local_names
    for read in value.inwards(nodes.Name):
        name, origin = read.node.name, module.origin(read.node, read.scope)
        if origin != other.origin(read.node, scope) or name in function.node.local_names:
            if name in mentioned or not origin.startswith(("airflow.", "json", "ast")):
                raise NotProved
            owner, _, member = origin.rpartition(".")
            statement = f"from {owner} import {member}" if owner else f"import {member}"
            yield other.path, Prepend(function.start, statement + f" as {name}" * (name != member))
        elif not origin:
            raise NotProved
    for use in uses:
        if type(use.node) is nodes.Attribute:  # `config.BUCKET` becomes `BUCKET`
            if use.node.name in mentioned:
                raise NotProved
            yield other.path, ReplaceText(use.start, end_of(use.node.span), use.node.name)
        elif other.code(use.node) in scope.bindings:
            raise NotProved  # the function imports the name itself
        yield other.path, Prepend(function.start, f"{other.code(use.node).rpartition('.')[2]} = {code}")


def dropped_imports(sources: Sources, module: Module, name: str, home: Scope) -> Iterator[tuple[str, Edit]]:
    """For a name that goes from its module."""
    for other in map(sources.module, sorted(sources.borrowers(module.path, name)) if home.is_module else ()):
        for statement, alias in sources.imports_of(other, module, name):
            if not other.can_leave(statement) or not sources.is_private(other, alias.target.name, statement.scope):
                raise NotProved
            yield other.path, MoveImport(statement.start, alias.target.name)


def _is_mutable(module: Module, value: Spot[Node]) -> bool:
    is_display = bool(value.inwards(nodes.Dict) or value.inwards(nodes.Display))
    return is_display or any(_makes_container(module, call) for call in value.inwards(nodes.Call))


def is_lookup(module: Module, call: Spot[nodes.Call]) -> bool:
    return module.calls_airflow(call) and module.origin(call.node.callee, call.scope).endswith(".Variable.get")


def is_written(module: Module) -> bool:
    """Whether code may change a Variable between the parse and the start of a task's own function."""
    runs_before = re.search("pre_execute|on_execute_callback", module.text)
    writes = (spot for name in _WRITES for spot in module.attributes.get(name, ()))
    return "AIRFLOW_VAR_" in module.text or any(
        module.origin(spot.node.owner, spot.scope).endswith(".Variable") and (runs_before or not spot.function)
        for spot in writes
    )


def _is_self_contained(module: Module, value: Spot[Node]) -> bool:
    """Whether the value holds only lookups, constants and conversions."""
    if any(is_lookup(module, call) and call.node.span not in module.reported for call in value.inwards(nodes.Call)):
        return False
    if any(value.inwards(kind) for kind in (nodes.Walrus, nodes.Comprehension, nodes.Function)):
        return False
    for read in value.inwards(nodes.Name):
        name = read.node.name
        home = read.scope.home_of(name)
        origin = module.origin(read.with_attributes().node, read.scope)
        is_known = origin in _TO_SCALAR + _TO_CONTAINER or (origin.startswith("airflow.") and ".Variable." in origin)
        if not (is_known or (home and is_constant(module, name, home))):
            return False
    return True


def is_constant(module: Module, name: str, home: Scope) -> bool:
    statement = home.bindings[name][0].parent if module.uses(name, home) else home.owner
    return type(statement.node) is nodes.Assign and type(statement.node.value) is nodes.Constant


def _makes_container(module: Module, call: Spot[nodes.Call]) -> bool:
    callee, arguments, keywords = call.node.callee, call.node.arguments, call.node.keywords
    if is_lookup(module, call):
        given = [*arguments[1:], *(keyword.value for keyword in keywords)]
        is_json = len(arguments) > 2 or "deserialize_json" in call.node.spans
        return is_json or any(isinstance(node, (nodes.Dict, nodes.Display)) for node in given)
    return module.origin(callee, call.scope) in _TO_CONTAINER or (
        type(callee) is nodes.Attribute and "split" in callee.name
    )


def _may_change(use: Spot[Node]) -> bool:
    """Whether a use writes into the value, which other functions would no longer see."""
    while use.parent.of(nodes.Subscript) and use.field == "owner":
        use = use.parent
    return use.is_target or (type(use.parent.node) is nodes.Attribute and use.parent.node.name not in _READING_METHODS)
