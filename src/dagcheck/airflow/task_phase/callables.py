"""How Airflow calls a task's Python function, its callbacks and its operator's methods, and whether they fit."""

from __future__ import annotations

from collections.abc import Iterator

from dagcheck.airflow.names import CALLBACKS
from dagcheck.airflow.objects.nodes import Configured, DagValue, TaskValue
from dagcheck.airflow.state import state_of
from dagcheck.airflow.task_phase.context import CONTEXT_TEXT, MAPPINGS, OCCASIONAL_KEYS, context_entries
from dagcheck.api.index import every_release, index_for
from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.binding import mismatch
from dagcheck.evaluate.calls import special
from dagcheck.evaluate.foreign import Partial
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.uncertainty import may_be_missing
from dagcheck.evaluate.values import REST, Bound, Dict, Function, Instance, List, Unknown, Value
from dagcheck.findings import Link
from dagcheck.project.types import Project
from dagcheck.records import NamedTuple
from dagcheck.signatures import Mismatch, Signature
from dagcheck.snapshot.events import Failure
from dagcheck.snapshot.sites import Site, Span
from dagcheck.spelling import near_miss
from dagcheck.templates.vocabulary import vocabulary

# A subclass that defines one of these may call the function in any way.
_OWN_WAYS = frozenset(("execute", "execute_callable", "determine_kwargs", "pre_execute", "poke"))
_RUN_BEFORE = ("pre_execute", "on_execute_callback")  # they get the very context that the function will
_MAY_ADD_KEYS = ("python_callable", "post_execute", *_RUN_BEFORE)
_CALLED = frozenset((*CALLBACKS, "sla_miss_callback", "pre_execute"))
_PLAIN_FLAVOURS = ("@task", "@task.python", "@task.branch", "@task.short_circuit", "@task.bash", "@task.sensor")
_OF_SLA_MISS = ("dag", "task_list", "blocking_task_list", "slas", "blocking_tis")
_NATIVE, _OFF = "render_template_as_native_obj", (None, False)
_NOTHING_FIXED = Call(Span("", 1, 1, 1, 1), [])
_FAULTS = {
    "surplus": "takes no positional argument",
    "missing": "also needs `{}`",
    "repeated": "gets it as `{}`, which `partial` sets too",
    "unexpected": "takes no `{}`, which `partial` sets",
}


class Keys:
    """Those of the context, in the releases that the project may run on."""

    def __init__(self, project: Project) -> None:
        index = index_for(project.airflow, project.requirements)
        words = index.words("context")
        are_known = words.is_complete  # the oldest releases do not declare theirs
        self.possible = (words if are_known else every_release().words("context")).sometimes | OCCASIONAL_KEYS
        self.reserved = words.always - OCCASIONAL_KEYS
        self.strict = context_entries(self.possible, is_strict=True)
        self.lenient = context_entries(self.possible, is_strict=False)
        self.strict |= dict.fromkeys(sorted(vocabulary(index).texts), CONTEXT_TEXT)
        self.of_callable = self.strict | {name: MAPPINGS[name] for name in MAPPINGS if name in self.possible}
        self.current = self.lenient | {"params": MAPPINGS["params"]}  # what `get_current_context` gives

    def were_removed(self, key: str) -> bool:
        return key not in self.possible and key in every_release().words("context").sometimes


class Entry(NamedTuple):
    """One call that Airflow makes."""

    function: Value
    call: Call


def python_callable(m: Machine, keys: Keys, task: TaskValue) -> Entry | None:
    function = task.function if task.operator.is_taskflow else _written(task, "python_callable")
    function, fixed = _unpartial(function)
    if (target := _function_of(function)) is None:
        return None
    inner, code = _unwrapped(target), target.code
    signature = inner.code.signature.without_receiver() if type(function) is Bound else inner.code.signature
    args, given = _positional(task), _keywords(task)
    is_known = args is not None and given is not None and not fixed.is_open and _calls_as_python_operator(m, task)
    call = Call(code.span, fixed.args + (args or []), dict(given or {}), is_open=not is_known)
    if is_known and (args or given):
        call.args[len(fixed.args) :] = [rendered(task, value) for value in args or ()]
        call.kwargs = {name: rendered(task, value) for name, value in call.kwargs.items()}
    context = keys.of_callable if is_known else keys.lenient
    if signature.double_star:
        call.kwargs = fixed.kwargs | context | call.kwargs
    elif call.kwargs or fixed.kwargs or not context.keys().isdisjoint(signature.keywords):
        wanted = {name: context[name] for name in signature.keywords if name in context}
        offered = fixed.kwargs | wanted | call.kwargs
        call.kwargs = {name: value for name, value in offered.items() if name in signature.keywords}
    for name in signature.positional[: len(call.args)] if call.kwargs else ():
        call.kwargs.pop(name, None)
    if is_known and (
        failure := _misfit(keys, task, inner, signature, call, given or {}, len(fixed.args), inner is not target)
    ):
        m.note(failure)
        return Entry(function, call.opened())
    call.is_checked = is_known and (inner is not target or not mismatch(signature, call))
    return Entry(function, call)


def rendered(task: TaskValue, value: Value) -> Value:
    """A template gives text, whatever it pulls or computes, unless Airflow is told otherwise."""
    if type(value) is Unknown:
        is_template = any(type(part) is str and "{{" in part for part in value.parts)
    else:
        is_template = type(value) is str and "{{" in value
    if not is_template or not (dag := task.dag) or dag.is_foreign or "*" in dag.touched or task.operator.own_classes:
        return value
    return CONTEXT_TEXT if _written(task, _NATIVE) in _OFF and _written(dag, _NATIVE) in _OFF else value


def _written(node: Configured, name: str) -> Value:
    return node.settings.value(name)


def _unpartial(value: Value) -> tuple[Value, Call]:
    """The function that a callable comes down to, and the arguments that are fixed for it."""
    fixed = _NOTHING_FIXED
    while type(value) is Partial:
        value, fixed = value.wrapped, fixed.over(value.fixed)
    return special(value, "__call__") if type(value) is Instance and not value.cls.base else value, fixed


def _function_of(value: Value) -> Function | None:
    value = value.function if type(value) is Bound else value
    return value if type(value) is Function else None


def _unwrapped(function: Function) -> Function:
    """Airflow reads the signature through `functools.wraps`."""
    for _ in range(10):
        if type(inner := function.data.get("__wrapped__")) is not Function:
            break
        function = inner
    return function


def _positional(task: TaskValue) -> list[Value] | None:
    if "op_args" in task.touched:
        return None
    value = _written(task, "op_args")
    if type(value) is Dict:
        return None if REST in value.data or any(map(may_be_missing, value.data.values())) else list(value.data)
    if type(value) is List:
        return None if value.data.is_loose or value.data.is_exposed else list(value.data)
    if type(value) is str:
        return None if "{" in value else list(value)
    return [] if value is None else list(value) if type(value) is tuple else None


def _keywords(task: TaskValue) -> dict[str, Value] | None:
    value, mapped = _written(task, "op_kwargs"), task.mapped
    if "op_kwargs" in task.touched or (mapped and (mapped.is_open or "expand_kwargs" in mapped.values)):
        return None
    if value is not None and (type(value) is not Dict or REST in value.data or value.data.is_exposed):
        return None
    entries = {} if value is None else {key: entry for key, entry in value.data.items() if type(key) is str}
    return entries | dict.fromkeys(mapped.values, REST) if mapped and task.operator.is_taskflow else entries


def _calls_as_python_operator(m: Machine, task: TaskValue) -> bool:
    operator = task.operator
    if any(_written(task, name) is not None for name in _RUN_BEFORE) or not _OWN_WAYS.isdisjoint(operator.own_members):
        return False
    if operator.is_taskflow:  # some flavours pass arguments of their own
        return operator.name in _PLAIN_FLAVOURS
    info = state_of(m).library.index.class_info(operator.origin)
    return bool(info and info.ancestor_names & {"PythonOperator", "PythonSensor"})


def _misfit(
    keys: Keys,
    task: TaskValue,
    function: Function,
    signature: Signature,
    call: Call,
    given: dict[str, Value],
    fixed: int,
    is_wrapped: bool,
) -> Failure | None:
    """The first `fixed` arguments come from `functools.partial`, and Airflow does not see them."""
    name, count = function.code.name, len(call.args)
    for taken in signature.positional[fixed:count]:
        if taken in keys.reserved or (taken in given and not may_be_missing(given[taken])):
            owner = "a key of the context" if taken in keys.reserved else "in `op_kwargs` too"
            message = f"`{name}()` gets `{taken}` by position, but `{taken}` is {owner}, so Airflow refuses the call"
            return _misfit_of(
                task, function, "ValueError", "op_args", message, "rename the parameter, or pass it by name", taken
            )
    # A call of a `@task` function is checked when the file is parsed, unless it is mapped.
    if is_wrapped or (task.operator.is_taskflow and not task.mapped) or not (problem := mismatch(signature, call)):
        return None
    if problem.kind == "surplus":
        message = f"`{name}()` takes {len(signature.positional)} positional arguments, and `op_args` gives it {count}"
        is_dict = type(_written(task, "op_args")) is Dict
        help = "a dict belongs in `op_kwargs`" if is_dict else "give `op_args` a list with one item for each parameter"
        return _misfit_of(task, function, "TypeError", "op_args", message, help, "")
    missing = problem.names[0]
    keyword = "op_kwargs" if given else "op_args" if count > fixed else "python_callable"
    message = f"`{name}()` needs `{missing}`, which neither the task's arguments nor the context supply"
    return _misfit_of(
        task,
        function,
        "TypeError",
        keyword,
        message,
        how_to_supply(keys, missing, given.keys() - signature.keywords),
        missing,
    )


def _misfit_of(
    task: TaskValue, function: Function, exception: str, keyword: str, message: str, help: str, subject: str
) -> Failure:
    setting, code = None if task.operator.is_taskflow else task.settings.written(keyword), function.code
    site, related = task.site.at(setting and setting.place), (Link(code.span, "its definition"),)
    return Failure("callable", exception, message, help, site, f"{code.name}({subject})", related)


def how_to_supply(keys: Keys, name: str, given: set[str]) -> str:
    if keys.were_removed(name):
        return "this release of Airflow has no such key; use `logical_date` or the data interval, or pass it yourself"
    if name in keys.reserved:
        return f"a parameter named `{name}` has taken it out of the dict: use that parameter"
    if name == "context":
        return "write `**context` to get the whole context"
    if meant := near_miss(name, given):
        return f"the task passes `{meant}`; spell both the same"
    return (
        f"did you mean `{meant}`?" if (meant := near_miss(name, keys.possible)) else "pass it in the task's arguments"
    )


def has_plain_context(dag: DagValue) -> bool:
    """Whether nothing adds to the context before a callback gets it, as `op_kwargs` or the project's code may."""
    return not (dag.gaps or dag.is_foreign) and not any(
        task.instance
        or task.operator.is_taskflow
        or task.operator.parameters is None
        or any(_written(task, name) is not None for name in _MAY_ADD_KEYS)
        for task in dag.root.members
    )


def has_callbacks(node: Configured) -> bool:
    assigned, arguments, defaults = node.settings.layers
    return not _CALLED.isdisjoint((*assigned.values, *arguments.values, *defaults.values))


def callbacks(
    m: Machine, keys: Keys, node: Configured, seen: set[tuple[Value, Span | None]], is_plain: bool
) -> Iterator[Entry]:
    """Those of a DAG or a task that are not among `seen`. Each gets the context as its one argument."""
    settings = node.settings
    _check_hooks(m, node)
    for name in (name for name in CALLBACKS if any(name in layer.values for layer in settings.layers)):
        if not (setting := settings.written(name)):
            continue
        value: Value = setting.value
        for callback in value.data if type(value) is List else (value,):
            function, fixed = _unpartial(callback)
            if (target := _function_of(function)) is None or (target, setting.place) in seen:
                continue
            seen.add((target, setting.place))
            context = keys.strict if is_plain and callback is value and not fixed.args else keys.lenient
            call = Call(target.code.span, [m.new_dict(context)]).over(fixed)
            signature = target.code.signature.without_receiver() if type(function) is Bound else target.code.signature
            if problem := mismatch(signature, call):
                m.note(_callback_misfit(name, target, problem, node.site.at(setting.place)))
            yield Entry(function, call.opened() if problem else call)


def _check_hooks(m: Machine, node: Configured) -> None:
    """The other functions that Airflow calls, each with arguments of its own."""
    is_airflow_2 = state_of(m).library.airflow.newest < (3, 0)
    is_dag = isinstance(node, DagValue)
    keyword, names = ("sla_miss_callback", _OF_SLA_MISS) if is_dag else ("pre_execute", ("context",))
    if (is_dag and not is_airflow_2) or keyword not in node.settings.arguments.values:
        return
    setting = node.settings.written(keyword)
    function = _written(node, keyword)
    if setting and type(function) is Function and function.code.signature.mismatch(len(names), ()):
        name, listed = function.code.name, ", ".join(names)
        message = f"`{keyword}` is called with `{listed}`, which does not fit `{name}()`"
        related = (Link(function.code.span, "its definition"),)
        site, subject = node.site.at(setting.place), f"{name}({keyword})"
        m.note(Failure("callable", "TypeError", message, "give it just those parameters", site, subject, related))


def _callback_misfit(keyword: str, function: Function, problem: Mismatch, site: Site) -> Failure:
    name = function.code.name
    fault = _FAULTS[problem.kind].format(*problem.names)
    message = f"`{keyword}` is called with the context alone, but `{name}()` {fault}"
    help = "give it one parameter, `context`, and fix any others with `functools.partial`"
    related = (Link(function.code.span, "its definition"),)
    return Failure("callable", "TypeError", message, help, site, f"{name}({keyword})", related)
