"""What Airflow needs of the project's own operator classes when it starts a task."""

from __future__ import annotations

from collections.abc import Iterator

from dagcheck.airflow.objects.nodes import TaskValue
from dagcheck.airflow.task_phase.callables import Entry, Keys
from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.values import MISSING, REST, Bound, Function, Instance
from dagcheck.snapshot.events import Failure
from dagcheck.snapshot.sites import Site, Span, Trail
from dagcheck.spelling import near_miss

# With one of these, a class may have any attribute, render in its own way, or never be executed.
_OWN_WAYS = (
    *("__getattr__", "__getattribute__", "__setattr__", "__new__", "render_template_fields"),
    *("_do_render_template_fields", "inherits_from_empty_operator", "start_from_trigger"),
)
_CALLED_BY = {"poke": "BaseSensorOperator", "choose_branch": "BaseBranchOperator"}


def methods(m: Machine, keys: Keys, task: TaskValue) -> Iterator[Entry]:
    _check_members(m, task)
    for name in ("execute", *_CALLED_BY):
        if type(method := task.instance.cls.find(name)) is Function:
            if name == "execute":
                _check_execute(m, method, task)
            elif "execute" not in task.operator.own_members:
                _check_takes_context(m, method, task)
            yield Entry(Bound(method, task.instance), Call(method.code.span, [m.new_dict(keys.lenient)], is_open=True))


def _check_execute(m: Machine, method: Function, task: TaskValue) -> None:
    """Airflow passes the context by name."""
    if task.operator.parameters is not None and method.code.signature.mismatch(1, ["context"]):
        _note_misfit(m, method, task, "execute", "context=...")


def _check_takes_context(m: Machine, method: Function, task: TaskValue) -> None:
    """Airflow's own `execute` passes it by position."""
    name = method.code.name
    if task.operator.origin.endswith(f".{_CALLED_BY[name]}") and method.code.signature.mismatch(2, ()):
        _note_misfit(m, method, task, name, "context")


def _note_misfit(m: Machine, method: Function, task: TaskValue, name: str, passed: str) -> None:
    message = f"Airflow calls `{name}({passed})`, which does not fit `{task.operator.name}.{name}`"
    site = _site(task, method.code.span)
    m.note(Failure("callable", "TypeError", message, f"write `{name}(self, context)`", site, f"{name}(context)"))


def _check_members(m: Machine, task: TaskValue) -> None:
    """Only of a class that stands right on one of Airflow's bases, and of which everything is known."""
    instance: Instance = task.instance
    cls, name = instance.cls, task.operator.name
    is_open = cls.is_open or REST in instance.data or instance.data.is_exposed or "*" in task.touched
    if is_open or not cls.span or cls.fields is not None or any(_has(instance, each) for each in _OWN_WAYS):
        return
    site, members = _site(task, cls.span), [*instance.data, *task.operator.own_members]
    for field in () if _has_own_fields(task) else task.operator.template_fields:
        if not _has(instance, field) and m.host.lacks_member(m, cls, field):
            meant = near_miss(field, (each for each in members if type(each) is str))
            message = f"`{name}` lists `{field}` in `template_fields`, but has no such attribute"
            help = f"did you mean `{meant}`?" if meant else f"set `self.{field}` in `__init__`, or take it off the list"
            m.note(Failure("crash", "AttributeError", message, help, site, field))
    is_bare = task.operator.parameters is not None and task.operator.origin.endswith(".BaseOperator")
    if is_bare and not _has(instance, "execute"):
        help = "define `execute(self, context)`, or inherit from `EmptyOperator`"
        m.note(Failure("crash", "NotImplementedError", f"`{name}` has no `execute` method", help, site, "execute"))


def _has(instance: Instance, name: str) -> bool:
    return name in instance.data or instance.cls.find(name) is not MISSING


def _has_own_fields(task: TaskValue) -> bool:
    """Whether this task may have other template fields than its class."""
    return task.operator.parameters is None or "template_fields" in task.instance.data


def _site(task: TaskValue, span: Span) -> Site:
    return Site(span, Trail(task.site.trail, task.site.span, task.operator.name))
