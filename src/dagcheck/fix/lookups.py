"""Move the assignment of a Variable's value into the functions that use it."""

from __future__ import annotations

import re

from dagcheck.findings import Finding
from dagcheck.fix.edits import Fix, MoveAssignment
from dagcheck.fix.module import Module, entered_functions, outermost, task_time_function
from dagcheck.fix.sources import NotProved, Sources
from dagcheck.syntax import nodes
from dagcheck.syntax.nodes import Node
from dagcheck.syntax.symbols import Scope, Spot

_TO_SCALAR = ("builtins.int", "builtins.float", "builtins.str", "builtins.bool")
_TO_CONTAINER = ("json.loads", "ast.literal_eval")
# These call their function once, in the worker's own process.
_RUN_ONCE = ("PythonOperator", "BranchPythonOperator", "ShortCircuitOperator")
_DECORATORS = re.compile(r"airflow\..*\.task(\.(python|branch|short_circuit|bash))?")
_BUILDS_TASK = ("override", "partial", "expand", "expand_kwargs")
_WRITES = ("set", "setdefault", "update", "delete")
_HELP = "parsing does not use the value, so read it inside the functions that do"
_READING_METHODS = ("get", "items", "keys", "values", "copy", "index", "count")


def plan(sources: Sources, module: Module, finding: Finding) -> Fix | None:
    call = module.calls.get(finding.place)
    if not call or not is_lookup(module, call):
        return None
    value = next((spot for spot in call.outwards() if module.assigned_name(spot)), None)
    if not value or value.scope is not call.scope or not module.can_leave(statement := value.parent):
        return None
    name, home = module.assigned_name(value) or "", statement.scope
    uses, entered = module.uses(name, home) or [], entered_functions(finding)
    around = [task_time_function(use, home, entered) for use in uses]
    if not around or None in around or not sources.is_private(module, name, home) or is_written(module):
        return None
    functions = outermost(filter(None, around))
    # A coroutine may run in the triggerer, where a lookup would block every other trigger.
    if any(function.definition and function.definition.node.is_async for function in functions):
        return None
    if not _is_same_everywhere(module, value, functions):
        return None
    is_mutable = any(_makes_container(module, each) for each in value.inwards(nodes.Call)) or isinstance(
        value.node, (nodes.Dict, nodes.Display)
    )
    if is_mutable and any(map(_may_change, uses)):
        return None
    is_safe = not is_mutable and all(_starts_a_task(sources, function) for function in functions)
    edit = MoveAssignment(statement.start, tuple(function.owner.start for function in functions))
    return Fix("safe" if is_safe else "unsafe", (edit,), _HELP)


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


def _is_same_everywhere(module: Module, value: Spot[Node], functions: list[Scope]) -> bool:
    """Whether the value holds only lookups, constants and conversions, and means that in each function."""
    if any(is_lookup(module, call) and call.node.span not in module.reported for call in value.inwards(nodes.Call)):
        return False
    if any(value.inwards(kind) for kind in (nodes.Walrus, nodes.Comprehension, nodes.Function)):
        return False
    for read in value.inwards(nodes.Name):
        name = read.node.name
        home = read.scope.home_of(name)
        if any(function.home_of(name) is not home for function in functions):
            return False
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


def _starts_a_task(sources: Sources, function: Scope) -> bool:
    """Whether a function runs once, as its task starts: that is when a worker's own parse read the value."""
    if not (owner := function.definition) or owner.node.is_generator:
        return False
    module = sources.module_of(owner)
    try:
        uses = sources.uses(module, owner.node.name, owner.scope, only_in_dags=True)
    except NotProved:
        return False
    if origins := module.decorators(owner):
        return all(map(_DECORATORS.fullmatch, origins)) and all(map(_builds_task, uses))
    return bool(uses) and all(_is_run_once(sources.module_of(use), use) for use in uses)


def _builds_task(use: Spot[Node]) -> bool:
    return use.field == "callee" or (type(use.parent.node) is nodes.Attribute and use.parent.node.name in _BUILDS_TASK)


def _is_run_once(module: Module, use: Spot[Node]) -> bool:
    if use.keyword != "python_callable" or not (call := use.taker) or not module.calls_airflow(call):
        return False
    return module.origin(call.node, call.scope).removesuffix(".partial").rpartition(".")[2] in _RUN_ONCE
