"""Airflow's side of one DAG file's evaluation: what has been built so far, and what is open."""

from __future__ import annotations

from collections.abc import Callable
from operator import attrgetter

from dagcheck.airflow.library import Library
from dagcheck.airflow.objects.nodes import Change, DagValue, GroupValue, TaskValue
from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.doubt import Doubt
from dagcheck.evaluate.foreign import Foreign
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.values import Set, Value
from dagcheck.snapshot.events import DagFunction
from dagcheck.snapshot.sites import Span


class FileState:
    def __init__(self, library: Library, dag_folder: str) -> None:
        self.library = library
        self.dag_folder = dag_folder
        self.dags: list[DagValue] = []
        self.dag_functions: list[DagFunction] = []
        self.tasks: list[TaskValue] = []
        self.task_code: dict[Value, None] = {}  # the functions that tasks will call
        self.first_calls: dict[Value, Call] = {}  # of the project's operators whose constructors are running
        self.without_base: set[Value] = set()  # those for which Airflow's own constructor has not been called
        self.open_dags: list[DagValue] = []
        self.open_groups: list[GroupValue] = []
        self.open_contexts: list[Foreign] = []  # of setups and teardowns
        self.changes: list[Change] = []  # those made to a DAG under a condition
        # Each set of `upstream_task_ids` or the like that the code has had, with what it held then.
        self.lent_ids: list[tuple[TaskValue, Set, dict[Value, Value]]] = []
        self.has_results = False  # the code has got hold of a task's result
        self.patched: set[str] = set()  # the libraries' attributes that the code has replaced or added
        self.is_task_time = False
        self.context: dict[Value, Value] = {}  # what `get_current_context` gives then
        self.is_seeded = False  # `random` gives the same numbers each time
        self.has_entered_unknown = False  # something that is not followed may have opened a DAG
        self.is_lost = False  # code that we could not follow may have made or exported DAGs

    def is_idle(self) -> bool:
        return not (self.open_dags or self.open_groups or self.is_seeded)

    def has_patched(self, name: str) -> bool:
        """Whether the code has set an attribute of this name on anything of a library's."""
        return any(each.endswith(f".{name}") for each in self.patched)

    def lose_dag(self, reason: str, only_edges: bool = False) -> None:
        """Something that we cannot see may have added a task or an edge."""
        for dag in () if self.is_task_time else self.open_dags[-1:] or self.dags[-1:]:
            dag.blur(reason, only_edges)

    def lose_track(self, m: Machine, reason: str) -> None:
        building(m).is_lost |= not self.is_task_time
        self.lose_dag(reason)


state_of: Callable[[Machine], FileState] = attrgetter("host")  # to be read only


def building(m: Machine) -> FileState:
    """To be changed. What the running module does then belongs to this DAG file, and no other may share it."""
    m.depend_on_importer()
    return state_of(m)


def reject(m: Machine, exception: str, span: Span, message: str, help: str, subject: str = "") -> Value:
    """Airflow refuses an argument."""
    return m.fail(exception, span, message, help, cause="argument", subject=subject, despite=Doubt.MUCH)
