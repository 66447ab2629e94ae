"""Evaluate one file as Airflow's DAG processor would import it, and take its snapshot."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

import dagcheck.evaluate.statements  # noqa: F401
from dagcheck.airflow import collection
from dagcheck.airflow.freeze import freeze
from dagcheck.airflow.host import AirflowHost
from dagcheck.airflow.library import Library
from dagcheck.airflow.task_phase.phase import TaskPhase
from dagcheck.airflow.templating import with_templates
from dagcheck.airflow.validation.trigger_rules import refused_rules
from dagcheck.api.index import DAG
from dagcheck.evaluate.exceptions import Raised
from dagcheck.evaluate.importing import loading
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.modules import Modules, Record, Shared, World
from dagcheck.evaluate.values import Module
from dagcheck.project.types import DagFolder, Project
from dagcheck.snapshot.events import DagFunction, Event, Events
from dagcheck.snapshot.files import Snapshot
from dagcheck.snapshot.sites import Span, is_certain


class DagProcessor:
    """Evaluates the files of one DAG folder, sharing the modules that they have in common."""

    def __init__(self, project: Project, folder: DagFolder) -> None:
        self._folder = folder
        self.library = Library(project)
        self._shared = Shared()
        self._task_phase = TaskPhase(project)

    def forget(self, changed: set[str]) -> None:
        """Drop what rests on answers from the file system that no longer hold."""
        self._task_phase.forget(changed)
        self._shared.forget(changed)

    def evaluate(self, world: World, path: str, is_parsed: bool) -> tuple[Snapshot, set[str]]:
        """The snapshot, and the questions to the file system that it rests on."""
        name = f"unusual_prefix_{posixpath.basename(path).removesuffix('.py')}"
        snapshot, questions = self._run(world, path, name, is_parsed)
        is_bare = not (snapshot.dags or snapshot.may_hide_dags or snapshot.at_import.of(DagFunction))
        if is_parsed and is_bare and b"__main__" in world.source(path) and b"DAG(" in world.source(path):
            as_script, more = self._run(world, path, "__main__", is_parsed=False)
            questions |= more
            # A script that builds one only now and then does so for its own ends, such as to run an operator.
            own = (dag for dag in as_script.found_dags if dag.site.module == path and is_certain(dag.site.guard))
            lost = (dag._replace(is_found=False, loss="script", tasks=(), groups=(), edges=()) for dag in own)
            snapshot = snapshot._replace(dags=tuple(lost))
        return snapshot, questions

    def _run(self, world: World, path: str, name: str, is_parsed: bool) -> tuple[Snapshot, set[str]]:
        archive, is_zipped, _ = path.partition(".zip/")
        roots = (f"{archive}.zip", *self._folder.import_roots) if is_zipped else self._folder.import_roots
        with self._fresh(world, roots, path) as (m, state):
            module, records = Module(m.heap.now, name, path, None), m.modules.records
            is_cut_short = not loading.run_main(m, module)
            collection.find_dags(m, module)
            collection.allow_for_rewiring(m)
            functions = (each._replace(is_called=each.is_called or state.is_lost) for each in state.dag_functions)
            events = [*_events(records), *functions, *refused_rules(state)]
            events = collection.without_free_imports(self.library, events)
            at_import = Events(collection.without_staged_writes(events))
            entered = frozenset(code.span for record in records for code in record.entered)
            hiding_places = collection.hiding_places(m, module)
            questions: set[str] = set()
            task_events = self._task_phase.run(m, path, questions) if is_parsed else []
            in_tasks = Events(collection.without_staged_writes(task_events))
            dags, tasks = freeze(state, at_import)
            snapshot = Snapshot(path, is_parsed, dags, tasks, at_import, in_tasks, is_cut_short, hiding_places, entered)
            snapshot = with_templates(m, self.library.project, snapshot)
            questions |= m.record.reads  # the task phase has left a record of its own in place
        return snapshot, questions | _questions(m)

    def prepare(self) -> None:
        """Read what nearly every file needs to know of Airflow and other libraries."""
        self.library.catalogue.knows("")  # which it can deny only once it has read all its data
        self.library.index.class_info(DAG)
        self._task_phase.prepare()

    def preload(self, world: World, modules: Iterable[str]) -> set[str]:
        """Evaluate these modules ahead of the file that will share them, and return the questions asked."""
        with self._fresh(world, self._folder.import_roots, "") as (m, _), suppress(Raised):
            m.record.module = Module(m.heap.now, "", "", None)
            for name in modules:
                loading.import_absolute(m, name, Span("", 1, 1, 1, 1))
        return _questions(m)

    @contextmanager
    def _fresh(self, world: World, roots: tuple[str, ...], path: str) -> Iterator[tuple[Machine, AirflowHost]]:
        state = AirflowHost(self.library, posixpath.join(world.root, self._folder.path).rstrip("/"))
        m = Machine(state, Modules(world, roots, self._shared), path)
        m.heap.begin()
        try:
            yield m, state
        finally:
            m.heap.undo()


def _questions(m: Machine) -> set[str]:
    return set[str]().union(*(record.reads for record in m.modules.records))


def _events(records: list[Record]) -> list[Event]:
    return [event for record in records for event in record.events]
