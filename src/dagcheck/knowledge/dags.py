"""`DAG`, `@dag`, `@asset`, `TaskGroup` and `@task_group`."""

from __future__ import annotations

from collections.abc import Callable

from dagcheck.evaluate.calls import call_value
from dagcheck.evaluate.containers import update
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.operators import known, truth
from dagcheck.evaluate.values import (
    MISSING,
    UNKNOWN,
    Call,
    Either,
    Foreign,
    Function,
    Native,
    Value,
    core,
    leaves,
    may_be_missing,
    name_of,
    present,
)
from dagcheck.knowledge.arguments import inspect_dag_argument
from dagcheck.knowledge.edges import link
from dagcheck.knowledge.objects import (
    METHODS,
    DagValue,
    GroupValue,
    Output,
    TaskValue,
    as_arguments,
    as_dict,
    host_of,
    known_text,
    split_suffix,
)
from dagcheck.model import Arguments, Dag, Fact, Group, Site, Span


def make_dag(m: Machine, call: Call, site: Site | None = None) -> DagValue:
    site = site or m.site(call.span)
    values = {**dict(zip(("dag_id", "description"), call.args, strict=False)), **call.kwargs}
    defaults = as_dict(m, call.get(99, "default_args"), call.span)
    arguments = Arguments(values, call.spans, call.is_open or len(call.args) > 2)
    model = Dag(known_text(values.get("dag_id")), site, arguments, as_arguments(defaults))
    for name, value in values.items():
        inspect_dag_argument(m, name, defaults if name == "default_args" else value, site.at(call.spans.get(name)))
    m.record.is_shareable = False
    dag = DagValue(model, defaults)
    host_of(m).dags.append(dag)
    return dag


def _enter_dag(m: Machine, dag: DagValue, call: Call) -> DagValue:
    host_of(m).open_dags.append(dag)
    return dag


def _exit_dag(m: Machine, dag: DagValue, call: Call) -> None:
    host = host_of(m)
    del host.open_dags[-1:]
    registers = truth(m, dag.model.setting("auto_register", True)) if not dag.model.arguments.is_open else True
    if registers is not False and host.library.airflow.newest >= (2, 4):
        dag.model.is_found = dag.model.is_found or registers


def _add_tasks(m: Machine, dag: DagValue, call: Call) -> None:
    for task in map(core, leaves(call.args)):
        if type(task) is not TaskValue:
            dag.model.is_complete = False
        elif not task.dag:
            task.join_dag(m, dag)


def _has_task(m: Machine, dag: DagValue, call: Call) -> Value:
    task = dag.find_task(m, call.get(0, "task_id"))
    return False if task is MISSING else UNKNOWN if may_be_missing(task) else True


METHODS[DagValue, "__enter__"] = _enter_dag
METHODS[DagValue, "__exit__"] = _exit_dag
METHODS[DagValue, "add_task"] = METHODS[DagValue, "add_tasks"] = _add_tasks
METHODS[DagValue, "has_task"] = _has_task
METHODS[DagValue, "get_task"] = lambda m, dag, call: present(dag.find_task(m, call.get(0, "task_id")), MISSING)


def decorator(build: Callable[[Machine, Value, Call], Value]) -> Callable[[Machine, Call], Value]:
    """A decorator that can be used bare or with arguments. `build` gets the function and the arguments."""

    def modelled(m: Machine, given: Call) -> Value:
        first = given.get(0, "python_callable")
        if type(first) is Function or getattr(first, "is_callable", False) or type(first).__name__ == "Bound":
            kwargs = {name: value for name, value in given.kwargs.items() if name != "python_callable"}
            return build(m, first, Call(given.span, [], kwargs, given.spans, given.is_open))
        return Native(lambda m, call: build(m, call.get(0), given))

    return modelled


class DagFunction(Foreign):
    """A function under `@dag`, which makes its DAG only when it is called."""

    is_callable = True

    def __init__(self, m: Machine, function: Value, given: Call) -> None:
        self.function = function
        self.given = given
        self.name = name_of(function)
        self.site = m.site(given.span)
        self.is_called = False
        m.record.is_shareable = False
        host_of(m).dag_functions.append(self)

    def get(self, m: Machine, name: str, span: Span) -> Value:
        return self.name if name == "__name__" else UNKNOWN

    def call(self, m: Machine, call: Call) -> Value:
        self.is_called = True
        given = self.given
        if not given.args and given.kwargs.get("dag_id", "") == "":
            given = Call(
                given.span, [], {**given.kwargs, "dag_id": given.get(0, "", self.name)}, given.spans, given.is_open
            )
        trail = m.trail, call.span, known_text(self.name) or "a @dag function"
        dag = make_dag(m, given, Site(given.span, trail, m.guard))
        # Its parameters arrive as DagParam objects, not as the values passed.
        names = self.function.code.keywords if type(self.function) is Function else ()
        arguments = Call(call.span, [], {name: Foreign() for name in names}) if names else call
        _enter_dag(m, dag, call)
        try:
            call_value(m, self.function, arguments)
        finally:
            _exit_dag(m, dag, call)
        return dag

    def escape(self) -> None:
        self.is_called = True


def dag_decorator(m: Machine, given: Call) -> Value:
    if type(given.get(0)) is Function and host_of(m).library.airflow.newest < (3, 0):
        m.note(
            Fact("rejected", "Airflow 2 cannot use `@dag` without parentheses", m.moment(given.span), "write `@dag()`")
        )
    return decorator(DagFunction)(m, given)


@decorator
def asset(m: Machine, function: Value, given: Call) -> Value:
    dag_id = given.kwargs.get("dag_id") or given.kwargs.get("name") or name_of(function)
    model = make_dag(m, Call(given.span, [dag_id], is_open=True)).model
    model.is_found, model.is_complete = True, False
    host_of(m).task_code[function] = None
    return UNKNOWN


def make_group(m: Machine, call: Call, site: Site | None = None) -> Value:
    host, site = host_of(m), site or m.site(call.span)
    dag, parent = host.surroundings(
        call.get(3, "dag") if "dag" in call.kwargs else None, call.kwargs.get("parent_group")
    )
    if type(dag) is Either:
        return m.each(dag, lambda option: make_group(m, Call(call.span, [], {"dag": option}).over(call), site))
    if type(dag) is not DagValue:
        host.lose_dag()
        dag = None
    parent = parent or (dag and dag.root)
    label = known_text(call.get(0, "group_id"))
    group_id = parent.child_id(label) if parent else None
    renames = truth(m, call.get(99, "add_suffix_on_collision", False))
    if dag and parent and label and group_id and renames is not False:
        number = dag.all_names.next_number(group_id, m.guard)
        dag.all_names.add(group_id, m.guard)
        if number != 0:
            group_id = parent.child_id(f"{split_suffix(label)[0]}__{number}") if number and renames else None
    defaults = as_dict(m, parent.default_args if parent and parent.parent else None, call.span)
    if (own := call.get(99, "default_args")) is not None:
        inspect_dag_argument(m, "default_args", own, site)
        update(m, defaults, as_dict(m, own, call.span), call.span)
    if dag:
        dag.model.groups.append(Group(group_id, label, call.spans.get("group_id"), site, as_arguments(defaults)))
        if group_id:
            dag.all_names.add(group_id, m.guard)
            dag.model.names.append((group_id, site))
    m.record.is_shareable = False
    return GroupValue(dag, parent, group_id, defaults, known(truth(m, call.get(1, "prefix_group_id", True))))


def _enter_group(m: Machine, group: GroupValue, call: Call) -> GroupValue:
    host_of(m).open_groups.append(group)
    return group


def _exit_group(m: Machine, group: GroupValue, call: Call) -> None:
    del host_of(m).open_groups[-1:]


METHODS[GroupValue, "__enter__"] = _enter_group
METHODS[GroupValue, "__exit__"] = _exit_group
METHODS[GroupValue, "child_id"] = lambda m, group, call: group.child_id(known_text(call.get(0))) or UNKNOWN


class Decorated(Foreign):
    """A function under `@task` or `@task_group`, with the arguments gathered for it so far."""

    is_callable = True

    def __init__(self, function: Value, settings: Call, flavour: str = "", fixed: Call | None = None) -> None:
        self.function = function
        self.settings = settings  # for the operator or the group
        self.flavour = flavour  # "sensor" in `@task.sensor`
        self.fixed = fixed  # by `.partial()`

    def get(self, m: Machine, name: str, span: Span) -> Value:
        kind, function, settings, flavour, fixed = type(self), self.function, self.settings, self.flavour, self.fixed
        if name == "override":
            return Native(lambda m, call: kind(function, call.over(settings), flavour, fixed))
        if name == "partial":
            return Native(lambda m, call: kind(function, settings, flavour, call.over(fixed) if fixed else call))
        if name in ("expand", "expand_kwargs"):
            return Native(lambda m, call: self.build(m, fixed or Call(call.span, []), call))
        if name in ("function", "__wrapped__"):
            return function
        return name_of(function) if name == "__name__" else UNKNOWN

    def call(self, m: Machine, call: Call) -> Value:
        return self.build(m, call, None)

    def build(self, m: Machine, call: Call, mapped: Call | None) -> Value:
        raise NotImplementedError


class GroupFunction(Decorated):
    def build(self, m: Machine, call: Call, mapped: Call | None) -> Value:
        span = (mapped or call).span
        named = {"add_suffix_on_collision": True} | ({} if self.settings.args else {"group_id": name_of(self.function)})
        settings = self.settings.over(Call(span, [], named))
        settings.span = span
        if settings.args and "group_id" in settings.kwargs:  # overridden
            settings.args = []
        group = make_group(m, settings)
        if type(group) is not GroupValue:
            host_of(m).lose_dag()
            return call_value(m, self.function, call)
        if mapped:
            each = {name: value if type(value) is Output else Foreign() for name, value in mapped.kwargs.items()}
            call = Call(span, [], each, is_open=bool(mapped.args)).over(call)
            group.escape()  # Airflow's releases differ in the edges that they add here
        _enter_group(m, group, call)
        try:
            result = call_value(m, self.function, call)
        finally:
            _exit_group(m, group, call)
        if mapped:
            link(
                m,
                tuple(leaf for leaf in leaves([*mapped.args, *mapped.kwargs.values()]) if type(leaf) is Output),
                group,
                span,
            )
        return group if result is None else result


task_group = decorator(lambda m, function, given: GroupFunction(function, given))
