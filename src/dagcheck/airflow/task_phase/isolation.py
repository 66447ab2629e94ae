"""Functions that run in another interpreter. Airflow sends only their own text there, without their module."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from dagcheck.airflow.objects.nodes import TaskValue
from dagcheck.airflow.state import state_of
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.names import BUILTINS
from dagcheck.evaluate.values import Function, Scope
from dagcheck.snapshot.events import Event, Failure
from dagcheck.snapshot.sites import Site, Trail
from dagcheck.syntax import nodes
from dagcheck.templates.fields import class_of

_ISOLATING = {"_BasePythonVirtualenvOperator", "_DockerDecoratedOperator", "_KubernetesDecoratedOperator"}
# What the script around the function defines, in some release.
_OF_THE_SCRIPT = {"__file__", "cloudpickle", "dill", "os", "pickle", "sys", "types", "virtualenv_string_args"}


def amended(m: Machine, tasks: Iterable[TaskValue], events: list[Event]) -> list[Event]:
    """The events of task code, allowing for the names that such functions have and lack."""
    functions = {function: task for task in tasks if (function := _isolated_function(m, task))}
    if not functions:
        return events
    kept = [
        event
        for event in events
        if not (type(event) is Failure and event.exception == "NameError" and event.subject in _OF_THE_SCRIPT)
        or not any(event.site.span.scope.endswith(function.code.name) for function in functions)
    ]
    return [*kept, *(failure for function, task in functions.items() for failure in _lost_names(function, task))]


def _isolated_function(m: Machine, task: TaskValue) -> Function | None:
    function = task.function if task.operator.is_taskflow else task.settings.value("python_callable")
    if type(function) is not Function or function.data or task.operator.own_classes:
        return None
    info = class_of(task.operator, state_of(m).library.index)
    return function if info and info.ancestor_names & _ISOLATING else None


def _lost_names(function: Function, task: TaskValue) -> Iterator[Failure]:
    """The first use of each name that only the code around the function defines."""
    code = function.code
    uses, bound = _names_in(code)
    if any(use.name == "NameError" for use in uses):
        return
    for use in sorted(uses, key=lambda use: use.span[1:3]):
        if use.name not in bound and use.name not in BUILTINS and _is_defined(use.name, function.closure):
            bound.add(use.name)
            message = f"`{code.name}()` runs apart from its file, so it cannot use `{use.name}`"
            help = "import or define it inside the function, or pass it as an argument"
            site = Site(use.span, Trail(task.site.trail, task.site.span, code.name, "gives Airflow"))
            yield Failure("crash", "NameError", message, help, site, use.name)


def _names_in(code: nodes.Function) -> tuple[list[nodes.Name], set[str]]:
    """Those that it reads, apart from in annotations, and those that anything in it binds."""
    uses, bound = [], {code.name, *_OF_THE_SCRIPT}
    pending: list[tuple[nodes.Node, bool]] = [(code, False)]
    for node, is_target in pending:
        if type(node) is nodes.Function:
            bound |= node.local_names
            pending += ((statement, False) for statement in node.body)
        elif type(node) is nodes.Outer or (type(node) is nodes.Name and is_target):
            bound.add(node.name)
        elif type(node) is nodes.Name:
            uses.append(node)
        elif type(node) is not nodes.Annotate:
            pending += ((child, field in ("target", "targets", "binds")) for field, child in nodes.children(node))
    return uses, bound


def _is_defined(name: str, scope: Scope | None) -> bool:
    return scope is not None and (name in scope.data or _is_defined(name, scope.parent))
