"""Move the assignment of a Variable's value into the functions that use it."""

from __future__ import annotations

from dagcheck.findings import Finding
from dagcheck.fix.edits import Fix, MoveAssignment
from dagcheck.fix.module import Module, entered_functions, outermost, task_time_function
from dagcheck.fix.scopes import Scope, Spot
from dagcheck.syntax import form
from dagcheck.syntax.form import Node

_TO_SCALAR = ("builtins.int", "builtins.float", "builtins.str", "builtins.bool")
_TO_CONTAINER = ("json.loads", "ast.literal_eval")
_HELP = "parsing does not use the value, so read it inside the functions that do"
_READING_METHODS = ("get", "items", "keys", "values", "copy", "index", "count")


def plan(module: Module, finding: Finding) -> Fix | None:
    call = module.calls.get(finding.place)
    if not call or not is_lookup(module, call):
        return None
    value = next((spot for spot in call.outwards() if module.assigned_name(spot)), None)
    if not value or value.scope is not call.scope or not module.can_leave(statement := value.parent):
        return None
    name, home = module.assigned_name(value) or "", statement.scope
    uses, entered = module.uses(name, home) or [], entered_functions(finding)
    around = [task_time_function(use, home, entered) for use in uses]
    if not around or None in around:
        return None
    functions = outermost(filter(None, around))
    # A coroutine may run in the triggerer, where a lookup would block every other trigger.
    if any(form.Code(*function.owner.node).is_async for function in functions):
        return None
    if not _is_same_everywhere(module, value, functions):
        return None
    is_mutable = any(_makes_container(module, each) for each in value.inwards(form.CALL)) or value.tag in (
        form.DICT,
        form.DISPLAY,
    )
    if is_mutable and any(map(_may_change, uses)):
        return None
    is_safe = not is_mutable and all(_starts_a_task(module, function) for function in functions)
    edit = MoveAssignment(statement.start, tuple(function.owner.start for function in functions))
    return Fix("safe" if is_safe else "unsafe", (edit,), (name,) if home.is_module else (), _HELP)


def is_lookup(module: Module, call: Spot) -> bool:
    return module.calls_airflow(call) and module.origin(call.node[1], call.scope).endswith(".Variable.get")


def _is_same_everywhere(module: Module, value: Spot, functions: list[Scope]) -> bool:
    """Whether the value holds only lookups, constants and conversions, and means that in each function."""
    if any(is_lookup(module, call) and call.span not in module.reported for call in value.inwards(form.CALL)):
        return False
    if any(value.inwards(tag) for tag in (form.WALRUS, form.COMPREHENSION, form.FUNCTION)):
        return False
    for read in value.inwards(form.NAME):
        name = read.node[1]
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
    return bool(statement.tag == form.ASSIGN and statement.node[2][0] == form.CONST)


def _makes_container(module: Module, call: Spot) -> bool:
    _, callee, arguments, keywords, *_ = call.node
    if is_lookup(module, call):
        given: list[Node] = [*arguments[1:], *(value for _, value in keywords)]
        is_json = len(arguments) > 2 or "deserialize_json" in dict(keywords)
        return is_json or any(node[0] in (form.DICT, form.DISPLAY) for node in given)
    return module.origin(callee, call.scope) in _TO_CONTAINER or (callee[0] == form.ATTRIBUTE and "split" in callee[2])


def _may_change(use: Spot) -> bool:
    """Whether a use writes into the value, which other functions would no longer see."""
    while use.parent.tag == form.SUBSCRIPT and use.field == 1:
        use = use.parent
    return use.is_target or (use.parent.tag == form.ATTRIBUTE and use.parent.node[2] not in _READING_METHODS)


def _starts_a_task(module: Module, function: Scope) -> bool:
    """Whether a function runs once, as its task starts: that is when a worker's own parse read the value."""
    owner = function.owner
    if origins := module.decorators(owner):
        return all(origin.startswith("airflow.") and "task" in origin.split(".") for origin in origins)
    uses = module.uses(owner.node[1], owner.scope)
    return bool(uses) and all(use.keyword == "python_callable" for use in uses or ())
