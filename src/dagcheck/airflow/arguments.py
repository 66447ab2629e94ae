"""What the values given to a DAG, task, hook or connection carry with them: the clock, a lookup, a secret, an XCom."""

from __future__ import annotations

from dagcheck.airflow.edges import link
from dagcheck.airflow.objects import DagValue, Output, TaskValue, host_of
from dagcheck.catalogue import secrets
from dagcheck.evaluate.arguments import Produced
from dagcheck.evaluate.contents import leaves
from dagcheck.evaluate.foreign import name_of
from dagcheck.evaluate.library.builtin import can_be_called
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.values import CONSTANT_TYPES, Bound, Dict, Function, List, Mark, Unknown, Value
from dagcheck.model import Fact, Site, Use

CALLBACKS = frozenset(f"on_{event}_callback" for event in ("failure", "success", "retry", "execute", "skipped"))
CALLABLES = CALLBACKS | {"python_callable", "sla_miss_callback", "pre_execute", "post_execute"}
_CALLED_IN_TASKS = ("execution_date_fn", "response_check", "response_filter", "handler")
# Airflow does not serialise the content of these, so a value that moves there changes nothing.
_NOT_SERIALISED = CALLABLES | {"user_defined_macros", "user_defined_filters"}


def inspect_dag_argument(m: Machine, name: str, value: Value, site: Site) -> None:
    if name == "default_args" and type(value) is Dict:
        for key, entry in value.data.items():
            _note_task_code(m, key, entry)
            inspect_dag_argument(m, key if type(key) is str else "a default", entry, site.at(value.data.spans.get(key)))
        return
    _inspect_literal(m, name, value, site)
    for mark in _marks(value):
        if mark.kind != "unstable":
            m.note(Use(mark.site.span, "dag", name))
        elif name not in _NOT_SERIALISED:
            m.note(Fact("unstable", mark.subject, mark.site, f"`{name}`"))


def inspect_task_argument(m: Machine, task: TaskValue, name: str, value: Value, site: Site) -> None:
    if name == "default_args":
        inspect_dag_argument(m, name, value, site)
        return
    _inspect_literal(m, name, value, site)
    if type(value) in CONSTANT_TYPES:
        return
    operator = task.model.operator
    is_templated = name in operator.template_fields
    takes_outputs = is_templated or name in task.mapped_over
    _note_task_code(m, name, value)
    for leaf in leaves([value]):
        if type(leaf) is Output:
            if takes_outputs:
                link(m, leaf if _holds_surely(value, leaf) else Unknown(), task, task.model.site.span)
            elif operator.parameters is None:
                leaf.escape()
        elif type(leaf) is DagValue and name == "subdag":
            leaf.model.is_found, leaf.model.is_subdag = True, True
        elif isinstance(leaf, Unknown):
            if takes_outputs and leaf.kind == "any" and not leaf.marks:
                task.blur()  # it may be an XCom
            for mark in leaf.marks:
                if mark.kind != "unstable":
                    m.note(Use(mark.site.span, "template" if is_templated else "task", name, site.place, task.model))
                elif name not in _NOT_SERIALISED and (is_templated or _is_serialised(m, task, name)):
                    m.note(Fact("unstable", mark.subject, mark.site, f"`{name}`"))


def _note_task_code(m: Machine, name: Value, value: Value) -> None:
    if name in CALLABLES or name in _CALLED_IN_TASKS:
        host_of(m).task_code.update(dict.fromkeys(leaf for leaf in leaves([value]) if can_be_called(leaf)))


def _holds_surely(container: Value, wanted: Value, depth: int = 6) -> bool:
    if container is wanted:
        return True
    if type(container) is List and not container.data.is_loose:
        container = tuple(container.data)
    elif type(container) is Dict:
        container = tuple(container.data.values())
    if not depth or type(container) is not tuple:
        return False
    return wanted in container or any(_holds_surely(item, wanted, depth - 1) for item in container)


def _is_serialised(m: Machine, task: TaskValue, name: str) -> bool:
    """An operator's own arguments are left out of the stored DAG unless they are templated."""
    is_known = task.model.operator.parameters is not None
    is_given = name in task.model.arguments.values
    return name in host_of(m).library.task_parameters or name in task.mapped_over or (is_given and not is_known)


def _marks(value: Value) -> list[Mark]:
    return [mark for leaf in leaves([value]) if isinstance(leaf, Unknown) for mark in leaf.marks]


def _inspect_literal(m: Machine, name: str, value: Value, site: Site) -> None:
    inspect_secret(m, name, value, site)
    if type(site.span) is Produced and _is_mistaken(name, value, site.span.callee):
        called = name_of(site.span.callee)
        m.note(Fact("called", called if type(called) is str else "the function", m.moment(site.place), name))


def inspect_secret(m: Machine, name: str, value: Value, site: Site) -> None:
    if type(value) is str:
        if secret := secrets.literal_secret(name, value):
            m.note(Fact("secret", name, m.moment(site.place), secret))
    elif type(value) is Dict:
        for key, entry in value.data.items():
            if type(key) is str and type(entry) is str:
                inspect_secret(m, key, entry, site.at(value.data.spans.get(key)))


def _is_mistaken(name: str, value: Value, callee: Value) -> bool:
    """Whether a call was made for its work where a function was wanted. A factory is not."""
    function = callee.function if type(callee) is Bound else callee
    if type(value) is List and name != "python_callable":
        return bool(value.data) and _is_mistaken(name, value.data[-1], callee)
    if value is None and name != "python_callable":  # a factory may decide on no callback
        return not function.code.returns_value if type(function) is Function else getattr(callee, "name", "") == "print"
    is_lookup = isinstance(value, Unknown) and any(mark.kind == "cost" for mark in value.marks)
    is_data = getattr(value, "origin", "").startswith(("pandas.", "numpy.", "polars.", "datetime.", "json."))
    return can_be_called(value) is False or ((is_lookup or is_data) and type(function) is Function)
