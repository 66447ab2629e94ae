"""The evaluator's questions about libraries, each wired to the module that answers it."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence

from dagcheck.airflow.builders import arguments, edges, members, roles  # noqa: F401  (the last two register themselves)
from dagcheck.airflow.dispatch import outside_calls, subclasses
from dagcheck.airflow.effects import costs, outside_names
from dagcheck.airflow.library import Library
from dagcheck.airflow.objects.arms import rejoin
from dagcheck.airflow.objects.nodes import DagValue
from dagcheck.airflow.state import FileState, building
from dagcheck.airflow.validation.calls import check_call
from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.library import FUNCTIONS
from dagcheck.evaluate.machine import Machine, Modelled
from dagcheck.evaluate.uncertainty import options
from dagcheck.evaluate.values import UNKNOWN, Outside, Value, core
from dagcheck.snapshot.sites import Condition, Span


class AirflowHost(FileState):
    functions: Mapping[str, Modelled] = FUNCTIONS
    watched_keywords = arguments.CALLABLES
    imported = staticmethod(outside_names.imported)
    read = staticmethod(outside_names.read)
    cost = staticmethod(costs.note_cost)
    call = staticmethod(outside_calls.call_outside)
    check_call = staticmethod(check_call)
    call_unknown = staticmethod(outside_calls.call_unknown)
    inherited = staticmethod(subclasses.inherited)
    lacks_member = staticmethod(subclasses.lacks_member)
    before_init = staticmethod(subclasses.before_init)
    after_init = staticmethod(subclasses.after_init)
    init_base = staticmethod(subclasses.init_base)
    shift = staticmethod(edges.shift)

    def __init__(self, library: Library, dag_folder: str) -> None:
        super().__init__(library, dag_folder)
        self.watcher = library.bans
        self.watched_keys = library.dag_settings
        self.packages: Container[str] = library.packages
        python = library.project.requirements.python
        self.defers_annotations = bool(python and python.oldest >= (3, 14))

    def near_package(self, name: str) -> str | None:
        return self.library.packages.meant_by(name)

    def rebinding(self, m: Machine, value: Value, is_global: bool) -> None:
        for option in options(value):
            if type(dag := core(option)) is not DagValue:
                continue
            if is_global:
                dag.loss = "rebound"
            elif m.trail.name.endswith(".__init__"):  # a subclass puts its own DAG in place of its parent's
                dag.is_found = dag.is_found or None

    def rejoining(self, m: Machine, arms: Sequence[Condition]) -> None:
        if self.changes:
            rejoin(self.changes, m.guard, arms)

    def patching(self, m: Machine, origin: str) -> None:
        building(m).patched.add(origin)

    def entering(self, m: Machine, manager: Value, span: Span) -> None:
        self.has_entered_unknown |= not getattr(manager, "origin", "").startswith(("builtins.", "pathlib."))
        if manager is UNKNOWN:
            self.lose_dag("`with` is used on something that is not known, and may be a group")
        elif type(manager) is Outside:
            costs.charge(m, self.library.meaning(f"{manager.origin}.__enter__"), Call(span, []))
