"""Evaluate one file as Airflow's DAG processor would import it, and gather the model."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from dagcheck.airflow import collection
from dagcheck.airflow.host import AirflowHost
from dagcheck.airflow.library import Library
from dagcheck.airflow.task_time import run_task_code
from dagcheck.catalogue import secrets
from dagcheck.evaluate import control, definitions, imports  # noqa: F401  (they register the statements)
from dagcheck.evaluate.exceptions import Raised
from dagcheck.evaluate.machine import Machine, Record
from dagcheck.evaluate.modules import Importer, Shared, World
from dagcheck.evaluate.values import Module
from dagcheck.findings import Place
from dagcheck.model import Event, Fact, Model, index
from dagcheck.project.types import Airflow, DagFolder, Settings


class DagProcessor:
    """Evaluates the files of one DAG folder, sharing the modules that they have in common."""

    def __init__(self, folder: DagFolder, airflow: Airflow, settings: Settings) -> None:
        self._folder = folder
        self.library = Library(airflow, settings)
        self._shared: Shared = {}
        self._may_hold_secret: dict[str, bool] = {}

    def forget(self, changed: set[str]) -> None:
        """Drop what rests on answers from the file system that no longer hold."""
        for question in changed:
            self._may_hold_secret.pop(question.removeprefix("data:"), None)
        for key, needed in list(self._shared.items()):
            if any(not changed.isdisjoint(record.reads) for record in needed.values()):
                del self._shared[key]

    def evaluate(self, world: World, path: str, is_parsed: bool) -> tuple[Model, set[str]]:
        """The model, and the questions to the file system that it rests on."""
        name = f"unusual_prefix_{posixpath.basename(path).removesuffix('.py')}"
        model, questions = self._run(world, path, name, is_parsed)
        is_bare = not (model.dags or model.may_hide_dags or model.facts("dag-function"))
        if is_parsed and is_bare and b"__main__" in world.source(path) and b"DAG(" in world.source(path):
            as_script, more = self._run(world, path, "__main__", is_parsed=False)
            questions |= more
            for dag in as_script.found_dags:
                dag.is_found, dag.loss = False, "script"
                model.dags.extend([dag] if dag.site.module == path else [])
        return model, questions

    def _run(self, world: World, path: str, name: str, is_parsed: bool) -> tuple[Model, set[str]]:
        archive, is_zipped, _ = path.partition(".zip/")
        roots = (f"{archive}.zip", *self._folder.import_roots) if is_zipped else self._folder.import_roots
        with self._fresh(world, roots, path) as (m, host):
            importer = m.importer
            model = _import(m, host, Module(m.heap.now, name, path, None), is_parsed)
            if is_parsed and host.task_code and self._needs_task_code(world, importer):
                parse_time = len(importer.records)
                run_task_code(m, path)
                model.task_events.update(index(_events(importer.records[parse_time:])))
                collection.drop_staged_writes(model.task_events)
        return model, _questions(m)

    def preload(self, world: World, modules: Iterable[str]) -> set[str]:
        """Evaluate these modules ahead of the file that will share them, and return the questions asked."""
        with self._fresh(world, self._folder.import_roots, "") as (m, _), suppress(Raised):
            for name in modules:
                m.importer.import_absolute(m, name, Place("", 1, 1, 1, 1))
        return _questions(m)

    @contextmanager
    def _fresh(self, world: World, roots: tuple[str, ...], path: str) -> Iterator[tuple[Machine, AirflowHost]]:
        host = AirflowHost(self.library, posixpath.join(world.root, self._folder.path).rstrip("/"))
        m = Machine(host, Importer(world, roots, self._shared), path)
        m.heap.begin()
        try:
            yield m, host
        finally:
            m.heap.undo()

    def _needs_task_code(self, world: World, importer: Importer) -> bool:
        if self.library.airflow.oldest >= (3, 0):
            return True
        paths = [record.module.path for record in importer.records if record.module.path.endswith(".py")]
        for path in paths:
            if path not in self._may_hold_secret:
                self._may_hold_secret[path] = secrets.may_hold_secret(world.source(path))
        return any(self._may_hold_secret[path] for path in paths)


def _import(m: Machine, host: AirflowHost, module: Module, is_parsed: bool) -> Model:
    failure = None
    try:
        m.importer.run(m, Record(), module)
    except Raised as error:
        failure = Fact("limit", error.names[0], error.site)
    collection.find_dags(m, module)
    dags = [dag.model for dag in host.dags]
    events = index(_events(m.importer.records) + collection.dag_function_events(m))
    collection.drop_settings_read_back(dags, events)
    collection.drop_staged_writes(events)
    collection.drop_free_imports(host.library, events)
    entered = set().union(*(record.entered for record in m.importer.records))
    may_hide_dags = collection.may_hide_dags(m, module)
    return Model(module.path, is_parsed, dags, host.tasks, events, {}, failure, may_hide_dags, entered)


def _questions(m: Machine) -> set[str]:
    return set[str]().union(*(record.reads for record in m.importer.records))


def _events(records: list[Record]) -> list[Event]:
    return [event for record in records for event in record.events]
