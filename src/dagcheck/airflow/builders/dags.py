"""`DAG`, `@dag` and `@asset`."""

from __future__ import annotations

from collections.abc import Collection

from dagcheck.airflow.builders.arguments import inspect_dag_argument
from dagcheck.airflow.builders.decorators import decorator
from dagcheck.airflow.builders.placement import adopt, as_dict
from dagcheck.airflow.objects.nodes import METHODS, DagValue, TaskValue, known_text
from dagcheck.airflow.state import building, reject, state_of
from dagcheck.airflow.validation.building import check_dag
from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.binding import bind
from dagcheck.evaluate.calls import call_value
from dagcheck.evaluate.comparison import truth
from dagcheck.evaluate.contents import leaves
from dagcheck.evaluate.describing import advice
from dagcheck.evaluate.foreign import Foreign, name_of
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.mappings import look_up
from dagcheck.evaluate.uncertainty import may_be_missing, present
from dagcheck.evaluate.values import MISSING, UNKNOWN, Function, Value, core
from dagcheck.snapshot.events import DagFunction
from dagcheck.snapshot.sites import Site, Span, Trail
from dagcheck.snapshot.values import Map


def make_dag(m: Machine, call: Call, site: Site | None = None, is_foreign: bool = False) -> DagValue:
    site = site or m.site(call.span)
    if len(call.args) > 1 and state_of(m).library.airflow.oldest >= (3, 1):
        reject(
            m,
            "TypeError",
            call.span,
            "since Airflow 3.1 a DAG takes only its id by position",
            "name the other arguments",
        )
    # Releases of Airflow 2 differ in the order of the rest.
    values = {**dict(zip(("dag_id", "description"), call.args, strict=False)), **call.kwargs}
    arguments = Map(values, call.spans, call.is_open or len(call.args) > 2)
    defaults = as_dict(m, call.get(99, "default_args"), call.span)
    for name, value in values.items():
        inspect_dag_argument(m, name, defaults if name == "default_args" else value, call.spans.get(name, site.span))
    dag = DagValue(m, values.get("dag_id"), site, arguments, defaults, state_of(m).changes)
    dag.is_foreign = is_foreign
    check_dag(m, dag)
    building(m).dags.append(dag)
    return dag


def _enter(m: Machine, dag: DagValue, call: Call) -> DagValue:
    building(m).open_dags.append(dag)
    return dag


def _exit(m: Machine, dag: DagValue, call: Call) -> None:
    state = state_of(m)
    del state.open_dags[-1:]
    registers = truth(m, dag.assigned.get("auto_register", dag.settings.arguments.values.get("auto_register", True)))
    if registers is not False and state.library.airflow.newest >= (2, 4):
        dag.is_found = dag.is_found or (registers if m.guard <= dag.site.guard else None)


def _add_tasks(m: Machine, dag: DagValue, call: Call) -> None:
    for task in map(core, leaves([*call.args, *call.kwargs.values()])):
        if type(task) is TaskValue:
            adopt(m, task, dag)
        else:
            dag.blur("a task that is not known is added to it")


def _has_task(m: Machine, dag: DagValue, call: Call) -> Value:
    task = look_up(dag.by_id(m), call.get(0, "task_id"))
    return False if task is MISSING else UNKNOWN if may_be_missing(task) else True


def _get_task(m: Machine, dag: DagValue, call: Call) -> Value:
    task = look_up(dag.by_id(m), call.get(0, "task_id"))
    m.risks += may_be_missing(task) and task is not MISSING
    if task is MISSING:
        task_id = str(known_text(call.get(0, "task_id")))
        return m.fail_to_find("TaskNotFound", call.span, f"the DAG has no task `{task_id}`", task_id, dag.by_id(m).data)
    return present(task)


METHODS[DagValue, "__enter__"] = _enter
METHODS[DagValue, "__exit__"] = _exit
METHODS[DagValue, "add_task"] = METHODS[DagValue, "add_tasks"] = _add_tasks
METHODS[DagValue, "has_task"] = _has_task
METHODS[DagValue, "get_task"] = _get_task


class DagParam(Foreign):
    """What the body of a `@dag` function gets for each of its parameters."""

    noun, is_iterable, is_placeholder = "a parameter of a `@dag` function", False, True

    def get(self, m: Machine, name: str, span: Span) -> Value:
        return MISSING if name[0] != "_" and (hasattr(str, name) or hasattr(dict, name)) else UNKNOWN

    def instead_of(self, name: str) -> str:
        return advice(self)


class DagFactory(Foreign):
    """A function under `@dag`, which makes its DAG only when it is called."""

    is_callable = True

    def __init__(self, m: Machine, function: Value, given: Call) -> None:
        self.function = function
        self.given = given
        self.name = name_of(function)
        self.site = m.site(given.span)
        self.is_bare = False
        self._functions = building(m).dag_functions
        self._number = len(self._functions)
        self._functions.append(DagFunction(known_text(self.name) or "", False, self.site))

    def get(self, m: Machine, name: str, span: Span) -> Value:
        return self.name if name == "__name__" else UNKNOWN

    def call(self, m: Machine, call: Call) -> Value:
        self.escape()
        given = self.given
        if self.is_bare and state_of(m).library.airflow.newest < (3, 0):
            reject(m, "TypeError", given.span, "Airflow 2 cannot use `@dag` without parentheses", "write `@dag()`")
        if given.get(0, "dag_id") in (None, ""):
            given = Call(given.span, [], {**given.kwargs, "dag_id": self.name}, given.spans, given.is_open)
        docstring = self.function.code.docstring if type(self.function) is Function else None
        if docstring and not given.is_open and given.kwargs.get("doc_md") in (None, ""):
            given = Call(given.span, given.args, {**given.kwargs, "doc_md": docstring}, given.spans)
        trail = Trail(m.trail, call.span, known_text(self.name) or "a @dag function")
        dag = make_dag(m, given, Site(given.span, trail, m.guard))
        # Its arguments and defaults become the DAG's `params`, and arrive as DagParam objects.
        names: Collection[str] = ()
        if type(self.function) is Function:
            names, params = self.function.code.signature.keywords, bind(m, self.function, call).data
            inspect_dag_argument(m, "params", m.new_dict(params), self.site.span)
            dag.function_params = {name: params.get(name, UNKNOWN) for name in names}
        arguments = Call(call.span, [], {name: DagParam() for name in names}) if names else call
        _enter(m, dag, call)
        try:
            call_value(m, self.function, arguments)
        finally:
            _exit(m, dag, call)
        return dag

    def escape(self) -> None:
        self._functions[self._number] = self._functions[self._number]._replace(is_called=True)


def dag_decorator(m: Machine, given: Call) -> Value:
    made = decorator(DagFactory)(m, given)
    if type(made) is DagFactory:
        made.is_bare = True
    return made
