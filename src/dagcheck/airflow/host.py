"""Airflow's side of one DAG file's evaluation: what has been built so far, and what is open."""

from __future__ import annotations

from collections.abc import Mapping

from dagcheck.airflow import arguments, edges, outside_calls, outside_names, subclasses
from dagcheck.airflow.dags import DagFunction
from dagcheck.airflow.library import Library
from dagcheck.airflow.objects import DagValue, GroupValue
from dagcheck.evaluate.library import FUNCTIONS
from dagcheck.evaluate.machine import Machine, Modelled
from dagcheck.evaluate.uncertainty import options
from dagcheck.evaluate.values import Mark, Marks, Value, core
from dagcheck.model import Cost, Span, Task


class AirflowHost:
    functions: Mapping[str, Modelled] = FUNCTIONS
    watched_keywords = arguments.CALLABLES
    imported = staticmethod(outside_names.imported)
    read = staticmethod(outside_names.read)
    call = staticmethod(outside_calls.call_outside)
    call_unknown = staticmethod(outside_calls.call_unknown)
    inherited = staticmethod(subclasses.inherited)
    before_init = staticmethod(subclasses.before_init)
    init_base = staticmethod(subclasses.init_base)
    shift = staticmethod(edges.shift)
    inspect_dag_argument = staticmethod(arguments.inspect_dag_argument)
    inspect_task_argument = staticmethod(arguments.inspect_task_argument)

    def __init__(self, library: Library, dag_folder: str) -> None:
        self.library = library
        self.watched_keys = library.dag_settings
        self.dag_folder = dag_folder
        self.dags: list[DagValue] = []
        self.dag_functions: list[DagFunction] = []
        self.tasks: list[Task] = []
        self.task_code: dict[Value, None] = {}  # the functions that tasks will call
        self.open_dags: list[DagValue] = []
        self.open_groups: list[GroupValue] = []
        self.is_task_time = False
        self.is_seeded = False  # `random` gives the same numbers each time
        self.is_lost = False  # code that we could not follow may have made or exported DAGs

    def is_idle(self) -> bool:
        return not (self.open_dags or self.open_groups or self.is_task_time or self.is_seeded)

    def lose_dag(self) -> None:
        """Something that we cannot see may have added a task or an edge."""
        for dag in self.open_dags[-1:] or self.dags[-1:]:
            dag.model.is_complete = dag.model.is_complete and self.is_task_time

    def lose_track(self, m: Machine) -> None:
        self.is_lost, m.record.is_shareable = self.is_lost or not self.is_task_time, False
        self.lose_dag()

    def rebinding(self, value: Value) -> None:
        for option in options(value):
            if type(dag := core(option)) is DagValue:
                dag.model.loss = "rebound"

    def cost(self, m: Machine, kind: str, subject: str, span: Span, key: str | None = None) -> Marks:
        m.note(Cost(kind, subject, m.moment(span), key))
        return (Mark("cost", subject, m.moment(span)),)
