"""What the values given to a DAG, task, hook or connection carry with them: the clock, a lookup, a secret, an XCom."""

from __future__ import annotations

from dagcheck.airflow.builders.results import follow_results
from dagcheck.airflow.effects.costs import inspect_secret
from dagcheck.airflow.names import CALLBACKS
from dagcheck.airflow.objects.nodes import DagValue, Output, TaskValue, known_text
from dagcheck.airflow.state import state_of
from dagcheck.evaluate.arguments import Produced
from dagcheck.evaluate.contents import leaves, marks_of
from dagcheck.evaluate.foreign import name_of
from dagcheck.evaluate.library.builtin import can_be_called
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.values import CONSTANT_TYPES, Bound, Dict, Either, Function, List, Mark, Unknown, Value
from dagcheck.snapshot.events import OTHER_HOLE, OWN_HOLE, Called, Failure, Unstable, Use
from dagcheck.snapshot.sites import Span

CALLABLES = frozenset(CALLBACKS) | {"python_callable", "sla_miss_callback", "pre_execute", "post_execute"}
_CALLED_IN_TASKS = ("execution_date_fn", "response_check", "response_filter", "handler")
# Airflow does not serialise the content of these, so a value that moves there changes nothing.
_NOT_SERIALISED = CALLABLES | {"user_defined_macros", "user_defined_filters"}


def inspect_dag_argument(m: Machine, name: str, value: Value, span: Span) -> None:
    if name == "default_args" and type(value) is Dict:
        for key, entry in value.data.items():
            inspect_dag_argument(m, key if type(key) is str else "a default", entry, value.data.spans.get(key, span))
        return
    _note_task_code(m, name, value)
    _inspect_literal(m, name, value, span)
    for mark in _marks(value):
        if mark.kind != "unstable":
            m.note(Use(mark.site.span, "dag", name))
        elif name not in _NOT_SERIALISED:
            m.note(Unstable(mark.subject, f"`{name}`", mark.site))


def inspect_task_argument(m: Machine, task: TaskValue, name: str, value: Value, span: Span) -> None:
    if name == "default_args":
        inspect_dag_argument(m, name, value, span)
        return
    _inspect_literal(m, name, value, span)
    if type(value) in CONSTANT_TYPES:
        return
    if not (parts := leaves([value])):
        return
    is_templated = name in task.operator.template_fields
    _note_task_code(m, name, value)
    follow_results(m, task, name, value, parts)
    for leaf in parts:
        if type(leaf) is DagValue and name == "subdag":
            leaf.is_found, leaf.is_subdag = True, True
        elif type(leaf) is Output:
            leaf.pull()
        elif isinstance(leaf, Unknown):
            for mark in leaf.marks:
                if mark.kind != "unstable":
                    text = _with_holes(leaf, mark) if is_templated else ""
                    m.note(Use(mark.site.span, "template" if is_templated else "task", name, span, task.number, text))
                elif name not in _NOT_SERIALISED and (is_templated or _is_serialised(m, task, name)):
                    m.note(Unstable(mark.subject, f"`{name}`", mark.site))


def _with_holes(text: Unknown, mark: Mark) -> str:
    return "".join(
        part if type(part) is str else OWN_HOLE if mark in marks_of(part) else OTHER_HOLE
        for part in text.parts or (text,)
    )


def _is_mapped(task: TaskValue, name: str) -> bool:
    return task.mapped is not None and name in task.mapped.values


def _note_task_code(m: Machine, name: Value, value: Value) -> None:
    if name in CALLABLES or name in _CALLED_IN_TASKS:
        state_of(m).task_code.update(dict.fromkeys(leaf for leaf in leaves([value]) if can_be_called(leaf)))


def _is_serialised(m: Machine, task: TaskValue, name: str) -> bool:
    """An operator's own arguments are left out of the stored DAG unless they are templated."""
    is_known = task.operator.parameters is not None
    is_given = name in task.settings.arguments.values
    return name in state_of(m).library.task_parameters or _is_mapped(task, name) or (is_given and not is_known)


def _marks(value: Value) -> list[Mark]:
    return [mark for leaf in leaves([value]) if isinstance(leaf, Unknown) for mark in leaf.marks]


def _inspect_literal(m: Machine, name: str, value: Value, span: Span) -> None:
    inspect_secret(m, name, value, span)
    if type(span) is Produced and _is_mistaken(name, value, span.callee):
        called, site = known_text(name_of(span.callee)) or "the function", m.moment(Span(*span))
        m.note(Called(called, name, site))
        if name == "python_callable":
            m.note(Failure("called", "AirflowException", "`python_callable` must be a function", "", site))


def _is_mistaken(name: str, value: Value, callee: Value) -> bool:
    """Whether a call was made for its work where a function was wanted. A factory is not."""
    function = callee.function if type(callee) is Bound else callee
    if type(value) is Either:
        return all(_is_mistaken(name, option, callee) for option in value.options)
    if type(value) is List and name != "python_callable":
        return bool(value.data) and _is_mistaken(name, value.data[-1], callee)
    if value is None and name != "python_callable":  # a factory may decide on no callback
        return not function.code.returns_value if type(function) is Function else getattr(callee, "name", "") == "print"
    # A notifier that was only given the result of a lookup is not that result.
    origin, marks = getattr(value, "origin", ""), value.marks if isinstance(value, Unknown) else ()
    is_lookup = any(mark.kind == "cost" and (not origin or mark.subject.rpartition(".")[2] in origin) for mark in marks)
    is_data = origin.startswith(("pandas.", "numpy.", "polars.", "datetime.", "json."))
    return can_be_called(value) is False or ((is_lookup or is_data) and type(function) is Function)
