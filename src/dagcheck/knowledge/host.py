"""Airflow's side of one DAG file's evaluation: what has been built, what is open, and what outside calls do."""

from __future__ import annotations

import sys
from collections.abc import Mapping

from dagcheck.evaluate.calls import call_value, opaque_result
from dagcheck.evaluate.library import CONSTANTS, FUNCTIONS
from dagcheck.evaluate.machine import Machine, Modelled
from dagcheck.evaluate.values import (
    TEXT,
    UNKNOWN,
    Bound,
    Call,
    Class,
    Descriptor,
    Either,
    Function,
    Instance,
    Mark,
    Marks,
    Native,
    Outside,
    Scope,
    Unknown,
    Value,
    core,
    options,
)
from dagcheck.knowledge import arguments, edges, releases, versions
from dagcheck.knowledge.dags import DagFunction, make_dag, make_group
from dagcheck.knowledge.library import Library, subject_of
from dagcheck.knowledge.objects import DagValue, GroupValue, known_text
from dagcheck.knowledge.tasks import PartialOperator, defaults_in_force, library_operator, make_task, project_operator
from dagcheck.model import Cost, Fact, Span, Task

_SESSION = Outside("airflow.utils.session.create_session()")
_DAG_FOLDER_NAMES = ("airflow.settings.DAGS_FOLDER", "airflow.configuration.conf.get", "airflow.sdk.conf.get")


class AirflowHost:
    functions: Mapping[str, Modelled] = FUNCTIONS
    watched_keywords = arguments.CALLABLES
    inspect_dag_argument = staticmethod(arguments.inspect_dag_argument)
    inspect_task_argument = staticmethod(arguments.inspect_task_argument)
    shift = staticmethod(edges.shift)

    def __init__(self, library: Library, dag_folder: str) -> None:
        self.library = library
        self.dag_folder = dag_folder
        self.constants: Mapping[str, Value] = {**CONSTANTS, _DAG_FOLDER_NAMES[0]: dag_folder}
        self.dags: list[DagValue] = []
        self.dag_functions: list[DagFunction] = []
        self.tasks: list[Task] = []
        self.task_code: dict[Value, None] = {}  # the functions that tasks will call
        self.open_dags: list[DagValue] = []
        self.open_groups: list[GroupValue] = []
        self.is_task_time = False
        self.is_seeded = False
        self.has_teardowns = False
        self.is_lost = False  # code that we could not follow may have made or exported DAGs

    def is_idle(self) -> bool:
        return not (self.open_dags or self.open_groups or self.is_task_time or self.is_seeded)

    def surroundings(self, dag: Value, group: Value) -> tuple[Value, GroupValue | None]:
        """The DAG and the group that a new task or group joins, given its `dag=` and its own choice of group."""
        dag, group = core(dag), core(group)
        if group is not None and type(group) is not GroupValue:
            return UNKNOWN, None
        if dag is None:
            dag = group.dag if group else self.open_dags[-1] if self.open_dags else None
        if type(dag) is Either and None in dag.options and self.open_dags:
            return UNKNOWN, None
        if group is None and self.open_groups and (dag is None or self.open_groups[-1].dag in (dag, None)):
            group = self.open_groups[-1]
        return dag or (group and (group.dag or UNKNOWN)), group

    def lose_dag(self) -> None:
        """Something that we cannot see may have added a task or an edge."""
        for dag in self.open_dags[-1:] or self.dags[-1:]:
            dag.model.is_complete = dag.model.is_complete and self.is_task_time

    def lose_track(self) -> None:
        self.is_lost = True
        self.lose_dag()

    def rebinding(self, value: Value) -> None:
        for option in options(value):
            if type(dag := core(option)) is DagValue:
                dag.model.loss = "rebound"

    def imported(self, m: Machine, module: str, name: str | None, span: Span) -> Marks:
        package, dotted = module.partition(".")[0], f"{module}.{name}" if name else module
        if package in sys.stdlib_module_names:
            return ()
        if package == "airflow":
            self._import_from_airflow(m, dotted, span)
            return ()
        m.doubts += 1
        if heavy := self.library.catalogue.heavy_import(dotted):
            m.note(Cost("import", heavy.library, m.moment(span), milliseconds=heavy.milliseconds))
            return (Mark("import", heavy.library, m.moment(span)),)
        return ()

    def _import_from_airflow(self, m: Machine, dotted: str, span: Span) -> None:
        airflow = self.library.airflow
        if removal := releases.removed_name(dotted, airflow):
            m.fail("ModuleNotFoundError", span)
            advice = f"use {removal.instead}" if removal.instead else "delete it, with what uses it"
            m.note(
                Fact(
                    "removed",
                    f"`{removal.name}` was removed in Airflow {removal.since[0]}.{removal.since[1]}",
                    m.moment(span),
                    advice,
                )
            )
        elif airflow.newest < (3, 0) and f"{dotted}.".startswith("airflow.sdk."):
            m.fail("ModuleNotFoundError", span)

    def cost(self, m: Machine, kind: str, subject: str, span: Span, key: str | None = None) -> Marks:
        m.note(Cost(kind, subject, m.moment(span), key))
        return (Mark("cost", subject, m.moment(span)),)

    def read(self, m: Machine, attribute: Outside, span: Span) -> Value:
        if attribute.origin in self.constants:
            return self.constants[attribute.origin]
        kind, value = self.library.attribute(attribute.origin)
        if kind:
            return Outside(attribute.origin, self.cost(m, kind, subject_of(attribute.origin), span))
        return attribute if value is None else value

    def inherited(self, m: Machine, cls: Class, attribute: Value) -> Value:
        if type(attribute) is Outside and type(base := cls.base) is Outside and attribute.name == "partial":
            return Native(
                lambda m, call: PartialOperator(m, project_operator(m, cls, base, call.span), base.origin, call)
            )
        return attribute

    def call(self, m: Machine, callee: Outside, call: Call) -> Value:
        origin = callee.origin
        meaning = self.library.meaning(origin)
        if meaning.modelled:
            return UNKNOWN if self.is_task_time else meaning.modelled(m, call)
        if meaning.takes_credentials:
            self._inspect_credentials(m, call)
        if meaning.needs and call.get(0, meaning.needs) is None:
            return opaque_result(m, callee, call)
        if meaning.may_be_task and _names_a_task(origin, call):
            if meaning.cost:
                self.cost(m, meaning.cost, meaning.subject, call.span)
            return make_task(m, library_operator(origin), origin, call, m.site(call.span))
        if meaning.may_be_dag and "dag_id" in call.kwargs and not self.is_task_time:
            if meaning.cost:
                self.cost(m, meaning.cost, meaning.subject, call.span)
            return self._foreign_dag(m, call, None)
        if meaning.cost:
            return self._costly_call(m, callee, call, meaning.cost, meaning.subject)
        if meaning.is_unstable and not (self.is_seeded and origin.startswith("random.")):
            marks = (Mark("unstable", meaning.subject, m.moment(call.span)), *opaque_result(m, callee, call).marks)
            return Outside(f"{origin}()", marks)
        if meaning.is_transparent and _is_code(call.get(0)):
            return _with_session(call.args[0]) if callee.name == "provide_session" else call.args[0]
        return self._other_call(m, callee, call)

    def _other_call(self, m: Machine, callee: Outside, call: Call) -> Value:
        origin = callee.origin
        owner, _, name = origin.rpartition(".")
        if name == "partial" and self.library.meaning(owner).may_be_task and _names_a_task(owner, call):
            return PartialOperator(m, library_operator(owner), owner, call)
        if name == "__init__" and type(instance := call.get(0)) is Instance:
            self.init_base(m, instance, Outside(owner), call.with_args(call.args[1:]))
            return None
        if origin in _DAG_FOLDER_NAMES and [str(arg).lower() for arg in call.args] == ["core", "dags_folder"]:
            return self.dag_folder
        if origin == "importlib.metadata.version" and call.get(0) == "apache-airflow":
            return versions.version_text(self.library.airflow) or TEXT
        if origin == "random.seed" and call.args:
            self.is_seeded, m.record.is_shareable = True, False
        package = origin.partition(".")[0]
        if package not in sys.stdlib_module_names and package != "airflow" and not self.is_task_time:
            given = (*call.args, *call.kwargs.values())
            if "dag" in origin.lower() or "dag_id" in call.kwargs or any(isinstance(each, Scope) for each in given):
                self.is_lost, m.record.is_shareable = True, False
            if "task" in origin.lower() or "task_id" in call.kwargs or "(" not in origin:
                self._lose_open_dag()
        return opaque_result(m, callee, call)

    def call_unknown(self, m: Machine, callee: Value, call: Call) -> None:
        if callee is UNKNOWN:  # and not a method of some looked-up value
            self._lose_open_dag()
            if "dag_id" in call.kwargs or any(isinstance(each, Scope) for each in call.args):
                self.is_lost, m.record.is_shareable = True, False

    def _lose_open_dag(self) -> None:
        if self.open_dags:
            self.lose_dag()

    def _costly_call(self, m: Machine, callee: Outside, call: Call, kind: str, subject: str) -> Value:
        result = opaque_result(m, callee, call)
        marks = self.cost(m, kind, subject, call.span, known_text(call.get(0, "key")) if kind == "variable" else None)
        if kind == "sleep":
            return None
        if kind != "variable":
            return Outside(result.origin, marks) if type(result) is Outside else Unknown(marks)
        default = call.get(1, "default" if "default" in call.kwargs else "default_var", "")
        is_text = type(default) is str and call.get(2, "deserialize_json", False) is False
        return Unknown(marks, "text" if is_text else "any")

    def _inspect_credentials(self, m: Machine, call: Call) -> None:
        for name, value in (*(("an argument", value) for value in call.args), *call.kwargs.items()):
            arguments.inspect_secret(m, name, value, m.moment(call.spans.get(name, call.span)))

    def _foreign_dag(self, m: Machine, call: Call, instance: Instance | None) -> DagValue:
        """Another library's DAG class, which may add tasks and arguments, and may register itself."""
        dag = make_dag(m, Call(call.span, [], call.kwargs, call.spans, True), instance.site if instance else None)
        dag.model.is_foreign = True
        dag.escape()
        return dag

    def before_init(self, m: Machine, instance: Instance, init: Function, call: Call) -> Call:
        """Airflow fills the named parameters of an operator's constructors from `default_args`."""
        base = instance.cls.base
        if type(base) is not Outside or not self.library.meaning(base.origin).may_be_task:
            return call
        defaults = defaults_in_force(m, call)
        found = {name: defaults.values[name] for name in init.code.keywords if name in defaults.values}
        return call.over(
            Call(call.span, [], found, defaults.spans, defaults.is_open and not call.is_open and bool(init.defaults))
        )

    def init_base(self, m: Machine, instance: Instance, base: Outside, call: Call) -> None:
        meaning, site = self.library.meaning(base.origin), instance.site
        if meaning.cost and not (meaning.needs and call.get(0, meaning.needs) is None):
            self.cost(m, meaning.cost, meaning.subject, call.span)
        if meaning.takes_credentials:
            self._inspect_credentials(m, call)
        if self.is_task_time:
            return
        if meaning.modelled and base.name == "DAG":
            instance.core = make_dag(m, call, site)
        elif meaning.modelled and base.name == "TaskGroup":
            instance.core = make_group(m, call, site)
        elif meaning.may_be_dag and "dag_id" in call.kwargs:
            instance.core = self._foreign_dag(m, call, instance)
        elif meaning.may_be_task and _names_a_task(base.origin, call):
            task = instance.core = make_task(
                m, project_operator(m, instance.cls, base, call.span), base.origin, call, site
            )
            for name, value in instance.data.items() if hasattr(task, "model") else ():
                if name in task.model.operator.template_fields:
                    task.set(m, name, value, site.span)
            if getattr(task, "dag", None):
                inits = (ancestor.data.get("__init__") for ancestor in instance.cls.mro if type(ancestor) is Class)
                task.dag.model.own_parameters.update(*(init.code.keywords for init in inits if type(init) is Function))
            for name in ("execute", "poke"):
                if type(method := instance.cls.find(name)) is Function:
                    self.task_code[Bound(method, instance)] = None
        else:
            opaque_result(m, None, call)


def _names_a_task(origin: str, call: Call) -> bool:
    return "task_id" in call.kwargs or (call.is_open and origin.endswith(("Operator", "Sensor")))


def _is_code(value: Value) -> bool:
    return type(value) in (Function, Bound, Class, Descriptor) or getattr(value, "is_callable", False)


def _with_session(function: Value) -> Native:
    """What `@provide_session` makes of a function."""

    def provide(m: Machine, call: Call) -> Value:
        positional = function.code.positional[: len(call.args)] if type(function) is Function else ()
        provided = call if "session" in positional else call.over(Call(call.span, [], {"session": _SESSION}))
        return call_value(m, function, provided)

    return Native(provide, function, binds=True)
