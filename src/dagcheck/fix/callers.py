"""When a function runs, as far as its uses tell."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from dagcheck.fix.module import Module
from dagcheck.fix.sources import NotProved, Sources
from dagcheck.syntax import nodes
from dagcheck.syntax.nodes import Node
from dagcheck.syntax.symbols import Spot

# These call their function once, in the worker's own process.
_RUN_ONCE = ("PythonOperator", "BranchPythonOperator", "ShortCircuitOperator")
_RUN_ONCE_DECORATOR = re.compile(r"airflow\..*\.task(\.(python|branch|short_circuit|bash))?")
_BUILDS_TASK = ("override", "partial", "expand", "expand_kwargs")
_BUILDER = re.compile(r"airflow\..*\.(dag|task_group)")
_TASK_METHODS = re.compile(r"(pre_|post_)?execute.*|poke|on_kill|run|notify")


def starts_a_task(sources: Sources, function: Spot[nodes.Function]) -> bool:
    """Whether a function runs once, as its task starts: that is when a worker's own parse read the value."""
    module = sources.module_of(function)
    try:
        uses = sources.uses(module, function.node.name, function.scope, only_in_dags=True)
    except NotProved:
        return False
    if function.node.is_generator or function.node.is_async:
        return False
    if origins := module.decorators(function):
        return all(map(_RUN_ONCE_DECORATOR.fullmatch, origins)) and all(map(_builds_task, uses))
    return bool(uses) and all(_is_run_once(sources.module_of(use), use) for use in uses)


def _builds_task(use: Spot[Node]) -> bool:
    return use.field == "callee" or (type(use.parent.node) is nodes.Attribute and use.parent.node.name in _BUILDS_TASK)


def _is_run_once(module: Module, use: Spot[Node]) -> bool:
    if use.keyword != "python_callable" or not (call := use.taker) or not module.calls_airflow(call):
        return False
    return module.origin(call.node, call.scope).removesuffix(".partial").rpartition(".")[2] in _RUN_ONCE


def runs_only_when_parsed(sources: Sources, spot: Spot[Node], seen: set[Spot[Node]]) -> bool:
    """Whether no task gets to this code. An operator that a task builds for itself renders no template."""
    owners = (scope.owner.of(nodes.Function) for scope in spot.scope.outwards())
    function = next(filter(None, owners), None)
    if not function or function in seen:
        return True
    seen.add(function)
    module, name = sources.module_of(function), function.node.name
    if origins := module.decorators(function):
        if all(map(_BUILDER.fullmatch, origins)):
            return True
        if not set(origins) <= {"builtins.staticmethod", "builtins.classmethod"}:
            return False
    if function.scope.is_class:  # its callers are known only by its name, and only in its own file
        if _TASK_METHODS.fullmatch(name):
            return False
        uses: list[Spot[Node]] = [*module.attributes.get(name, ())]
    elif not (uses := sources.uses(module, name, function.scope, only_in_dags=True)):
        return False  # whatever calls it is out of sight
    return all(use.field == "callee" and runs_only_when_parsed(sources, use, seen) for use in handling(uses))


def handling(uses: Iterable[Spot[Node]]) -> Iterator[Spot[Node]]:
    """The uses of a function that do more than ask for its name."""
    return (use for use in uses if type(use.parent.node) is not nodes.Attribute or use.parent.node.name != "__name__")
