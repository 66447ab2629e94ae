"""Which arguments of a task Airflow renders, and which of their texts it takes for the names of files."""

from __future__ import annotations

from functools import cache

from dagcheck.api.classes import ClassInfo, Words
from dagcheck.api.index import Index
from dagcheck.records import NamedTuple
from dagcheck.snapshot.dags import Operator, Task
from dagcheck.snapshot.values import Seq, Val

# An operator with its own version of one of these may define names, look elsewhere, or render later or not at all.
_TAKE_OVER = ("render_template_fields", "render_template", "get_template_env", "resolve_template_files")
_OWN_TAKE_OVER = frozenset((*_TAKE_OVER, "_do_render_template_fields", "prepare_template", "__getattribute__"))


class Rendering(NamedTuple):
    """Nothing is in `always` if the operator renders in its own way."""

    fields: Words = Words()
    endings: Words = Words()


COMMAND = "bash_command"  # where the result of a `@task.bash` goes
_UNKNOWN = Rendering()
_CALL = frozenset(("op_args", "op_kwargs"))


def class_of(operator: Operator, index: Index) -> ClassInfo | None:
    """The library's class that it is or descends from."""
    if operator.is_taskflow:
        return index.task_decorator(operator.name.partition(".")[2] or "python")
    return index.class_info(operator.origin)


def rendering_of(task: Task, index: Index) -> Rendering:
    operator, settings = task.operator, task.settings
    assigned, given = settings.assigned.values, settings.value("templates_exts")
    fields, endings = inherited = _of_class(class_of(operator, index), operator.is_taskflow)
    if inherited is _UNKNOWN or not (operator.own_classes or assigned or given is not None):
        return inherited
    if operator.own_classes:
        if operator.parameters is None or not _OWN_TAKE_OVER.isdisjoint(operator.own_members):
            return _UNKNOWN
        if "template_fields" in operator.own_members:
            own = frozenset(operator.template_fields)  # which may take in the base's, of whichever release
            fields = Words(own, own | (fields.sometimes - fields.always), fields.is_complete)
        if "template_ext" in operator.own_members:
            endings = _words(Seq("tuple", operator.template_ext))
    if "templates_dict" in fields.sometimes and given is not None:
        endings = _words(given) if not settings.arguments.is_open else endings
    fields = _words(assigned["template_fields"]) if "template_fields" in assigned else fields
    endings = _words(assigned["template_ext"]) if "template_ext" in assigned else endings
    # A property may hold anything, and be made from any argument.
    if properties := fields.always & operator.own_members - assigned.keys():
        fields = Words(fields.always - properties, fields.sometimes)
    return Rendering(fields, endings)


@cache
def _of_class(info: ClassInfo | None, is_taskflow: bool) -> Rendering:
    if is_taskflow:
        fields, endings = _of_class(info, False)
        return Rendering(fields._replace(always=fields.always | _CALL, sometimes=fields.sometimes | _CALL), endings)
    if info is None or any(map(info.overrides, _TAKE_OVER)):
        return _UNKNOWN
    return Rendering(info.template_fields, info.template_ext)


def _words(value: Val) -> Words:
    if not isinstance(value, Seq):
        return Words()
    names = frozenset(item for item in value.items if isinstance(item, str))
    is_complete = all(isinstance(item, str) for item in value.items)
    return Words(frozenset() if value.is_loose else names, names, is_complete)
