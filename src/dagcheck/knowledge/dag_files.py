"""Evaluate one file as Airflow's DAG processor would import it, and gather the model."""

from __future__ import annotations

import posixpath
from contextlib import suppress

from dagcheck.evaluate import control, definitions, imports  # noqa: F401  (they register the statements)
from dagcheck.evaluate.calls import call_value
from dagcheck.evaluate.exceptions import Raised
from dagcheck.evaluate.machine import MAX_STEPS, Exhausted, Machine, Record
from dagcheck.evaluate.modules import Importer, Shared, World
from dagcheck.evaluate.values import Bound, Call, Function, Module, Value, core, leaves, options
from dagcheck.knowledge import secrets
from dagcheck.knowledge.host import AirflowHost
from dagcheck.knowledge.library import Library
from dagcheck.knowledge.objects import DagValue, known_text
from dagcheck.model import Event, Fact, Model, Span, index
from dagcheck.project.types import Airflow, DagFolder, Settings


class DagProcessor:
    """Evaluates the files of one DAG folder, sharing the modules that they have in common."""

    def __init__(self, folder: DagFolder, airflow: Airflow, settings: Settings) -> None:
        self._folder = folder
        self._library = Library(airflow, settings)
        self._shared: Shared = {}
        self._may_hold_secret: dict[str, bool] = {}

    def forget(self, changed: set[str]) -> None:
        """Drop what rests on answers from the file system that no longer hold."""
        self._may_hold_secret.clear()
        for key, needed in list(self._shared.items()):
            if any(not changed.isdisjoint(record.reads) for record in needed.values()):
                del self._shared[key]

    def evaluate(self, world: World, path: str, is_parsed: bool) -> tuple[Model, set[str]]:
        """The model, and the questions to the file system that it rests on."""
        archive, is_zipped, _ = path.partition(".zip/")
        roots = (f"{archive}.zip", *self._folder.import_roots) if is_zipped else self._folder.import_roots
        host = AirflowHost(self._library, posixpath.join(world.root, self._folder.path).rstrip("/"))
        importer = Importer(world, roots, self._shared)
        m = Machine(host, importer, path)
        m.heap.begin()
        name = f"unusual_prefix_{posixpath.basename(path).removesuffix('.py')}"
        module, failure = Module(m.heap.now, name, path, None), None
        try:
            try:
                importer.run(m, Record(), module)
            except Raised as error:
                failure = Fact("limit", error.names[0], error.site)
            _find_dags(host, module)
            events = _events(importer.records) + _dag_function_events(host)
            entered = set().union(*(record.entered for record in importer.records))
            parse_time = len(importer.records)
            if is_parsed and self._needs_task_code(world, importer):
                _run_task_code(m, host, path)
            task_events = _events(importer.records[parse_time:])
        finally:
            m.heap.undo()
        dags = [dag.model for dag in host.dags]
        model = Model(
            path, is_parsed, dags, host.tasks, index(events), index(task_events), failure, host.is_lost, entered
        )
        return model, set().union(*(record.reads for record in importer.records))

    def _needs_task_code(self, world: World, importer: Importer) -> bool:
        """Task code is followed only for Airflow 3's ban on the database, and for credentials."""
        if self._library.airflow.oldest >= (3, 0):
            return True
        paths = [record.module.path for record in importer.records if record.module.path.endswith(".py")]
        for path in paths:
            if path not in self._may_hold_secret:
                self._may_hold_secret[path] = secrets.may_hold_secret(world.source(path))
        return any(self._may_hold_secret[path] for path in paths)


def _events(records: list[Record]) -> list[Event]:
    return [event for record in records for event in record.events]


def _dag_function_events(host: AirflowHost) -> list[Event]:
    return [
        Fact(
            "dag-call" if function.is_called or host.is_lost else "dag-function",
            known_text(function.name) or "",
            function.site,
        )
        for function in host.dag_functions
    ]


def _find_dags(host: AirflowHost, module: Module) -> None:
    """Airflow finds the DAGs that are values of the module's globals, besides those that registered themselves."""
    values = module.scope.data.values()
    if not host.dags:
        return
    for value in values:
        for option in options(value):
            if type(dag := core(option)) is DagValue:
                dag.model.is_found = True
    if any(dag.model.is_found is False for dag in host.dags):
        held = leaves([*values, *(tuple(each.data.values()) for each in values if hasattr(each, "mro"))], True)
        for dag in host.dags:
            if dag.model.is_found is False:
                dag.model.loss = "contained" if dag in held else dag.model.loss or "local"
                dag.model.is_found = None if host.is_lost else False
    for dag in host.dags:
        dag.model.is_complete &= not host.has_teardowns


def _run_task_code(m: Machine, host: AirflowHost, path: str) -> None:
    host.is_task_time = True
    record = m.record = Record()
    record.module = Module(m.heap.now, "", path, None)
    m.importer.records.append(record)
    m.enters_once = True
    for function in list(host.task_code):
        m.steps = MAX_STEPS // 20
        if span := _span_of(function):
            with suppress(Raised, Exhausted, RecursionError):
                call_value(m, function, Call(span, [], is_open=True))


def _span_of(function: Value) -> Span | None:
    while type(function) is not Function:
        function = function.function if type(function) is Bound else getattr(function, "wrapped", None)
        if function is None:
            return None
    return function.code.span
