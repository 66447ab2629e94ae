"""What the templates of one task can use. Each set is None where it cannot be known."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from dagcheck.records import NamedTuple
from dagcheck.snapshot.dags import Dag, Task
from dagcheck.snapshot.values import UNKNOWN, Absent, External, Map, Val, options
from dagcheck.templates.texts import has_jinja, texts

# The options of Jinja's environment that change neither what parses nor what is defined.
_HARMLESS = {"trim_blocks", "lstrip_blocks", "keep_trailing_newline", "newline_sequence", "autoescape", "cache_size"}


class Scope(NamedTuple):
    macros: frozenset[str] | None  # `user_defined_macros`
    filters: frozenset[str] | None
    params: frozenset[str] | None
    is_strict: bool  # an undefined name fails the task


def scope_of(task: Task, dag: Dag) -> Scope:
    if dag.is_foreign:
        return Scope(None, None, None, is_strict=False)
    undefined = dag.settings.value("template_undefined", External("jinja2.StrictUndefined"))
    return Scope(
        _keys([setting(dag, "user_defined_macros")]),
        _keys([setting(dag, "user_defined_filters")]),
        _keys(params_of(task, dag)),
        isinstance(undefined, External) and undefined.origin.endswith(".StrictUndefined"),
    )


def declared_keys(mapping: str, task: Task, dag: Dag) -> frozenset[str] | None:
    """Of the `params` or the `templates_dict` that a task's function gets."""
    passed = _keys([task.settings.value("op_kwargs"), task.mapped])
    if passed is None or mapping in passed or mapping in task.touched or dag.is_foreign:
        return None
    return _keys(params_of(task, dag) if mapping == "params" else [task.settings.value(mapping)])


def setting(dag: Dag, name: str) -> Val:
    return UNKNOWN if name in dag.touched else dag.settings.value(name)


def params_of(task: Task, dag: Dag) -> list[Val]:
    """Every mapping that Airflow merges into `params`, strongest first."""
    own, shared = task.settings, dag.settings
    layers = [own.assigned, own.arguments, task.mapped or Map(), own.default_args, shared.assigned, shared.arguments]
    layers += [dag.default_args, *_group_defaults(task, dag)]
    found = [layer.values.get("params", UNKNOWN) for layer in layers if layer.may_hold("params")]
    is_open = "params" in task.touched | dag.touched or bool(task.mapped and "expand_kwargs" in task.mapped.values)
    return [*found, Map(dict.fromkeys(dag.function_params, UNKNOWN), is_open=is_open)]


def default_of(param: Val) -> Val:
    """The value itself, or the one that a `Param` holds."""
    if isinstance(param, External) and param.origin.endswith(".Param()"):
        return param.args[0] if param.args else param.kwargs.values.get("default")
    return param


def has_jinja_in_params(dag: Dag) -> bool:
    settings = dag.settings, *[task.settings for task in dag.tasks]
    layers = [layer for each in settings for layer in (each.arguments, each.default_args)]
    given = [layer.values["params"] for layer in layers if "params" in layer.values]
    distinct = {id(params): params for params in given if isinstance(params, Map)}
    values = (value for params in distinct.values() for value in params.values.values())
    return any(has_jinja(text) for value in values for text in texts(default_of(value)))


def _group_defaults(task: Task, dag: Dag) -> Iterator[Map]:
    number = task.group
    while number is not None:
        yield dag.groups[number].default_args
        number = dag.groups[number].parent


def has_usual_syntax(dag: Dag) -> bool:
    given = _keys([setting(dag, "jinja_environment_kwargs")])
    return given is not None and given <= _HARMLESS


def _keys(mappings: Iterable[Val]) -> frozenset[str] | None:
    keys: set[str] = set()
    for mapping in (option for each in mappings for option in options(each)):
        if isinstance(mapping, Map) and not mapping.is_open:
            keys.update(mapping.names())
        elif mapping is not None and not isinstance(mapping, Absent):
            return None
    return frozenset(keys)
