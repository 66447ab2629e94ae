"""Running the code of one DAG file's tasks, once its import is done."""

from __future__ import annotations

from collections.abc import Container, Hashable, Iterable
from functools import cached_property

from dagcheck.airflow.objects.nodes import DagValue, TaskValue
from dagcheck.airflow.state import state_of
from dagcheck.airflow.task_phase import callables, gathering, isolation, operators
from dagcheck.airflow.task_phase.callables import Entry, Keys
from dagcheck.airflow.task_phase.context import TaskCode, instance_in
from dagcheck.airflow.task_phase.likeness import Likenesses
from dagcheck.airflow.task_phase.quiet import QuietCalls
from dagcheck.airflow.task_phase.starting import Starter, identity
from dagcheck.airflow.task_phase.summaries import Circumstances, Summaries, Summariser, Summary
from dagcheck.api.index import index_for
from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.exceptions import ancestry
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.modules import Record, resting_on
from dagcheck.evaluate.values import Bound, Dict, Function, Value
from dagcheck.project.types import Project
from dagcheck.snapshot.dags import Operator, Reference
from dagcheck.snapshot.events import Event, Failure
from dagcheck.snapshot.sites import Span, is_certain
from dagcheck.spelling import near_miss

# A subclass that defines one of these may change the ids that its function chooses.
_OWN_BRANCHING = frozenset(("execute", "execute_callable", "do_branch", "skip_all_except"))


class TaskPhase:
    """For the files of one DAG folder, which share their summaries."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._summaries: dict[Circumstances, Summaries] = {}

    def forget(self, changed: set[str]) -> None:
        """Those that rest on a module which is not shared are of no use to the next run either."""
        is_stale = resting_on(lambda each: not (changed.isdisjoint(each.reads) and _may_last(each)))
        for circumstances, summaries in self._summaries.items():
            self._summaries[circumstances] = {key: each for key, each in summaries.items() if not is_stale(each)}

    def prepare(self) -> None:
        self._keys  # noqa: B018

    @cached_property
    def _keys(self) -> Keys:
        return Keys(self._project)

    def run(self, m: Machine, path: str, questions: set[str]) -> list[Event]:
        """Give each task its references, and return the events. The questions that they rest on are added."""
        state, loaded = state_of(m), set(m.modules.loaded)
        if not (state.task_code or any(task.instance or task.function for task in state.tasks)):
            return []
        state.is_task_time, state.context = True, self._keys.current
        circumstances = Circumstances.of(m)
        summariser = Summariser(m, self._summaries.setdefault(circumstances, {}))
        starter = Starter(m, summariser, quiet := QuietCalls(m, path, circumstances))
        m.is_in_task, m.on_missing_key = True, self._missing_key
        owners: list[DagValue | TaskValue] = [*state.dags, *state.tasks]
        with_callbacks = dict.fromkeys(filter(callables.has_callbacks, owners))
        started = self._start_tasks(m, starter, with_callbacks)
        self._call_back(m, starter, with_callbacks)
        for function in state.task_code:
            if identity(function) not in starter.started and (span := _span_of(function)):
                starter.start(Entry(function, Call(span, [], is_open=True)))
        # A module that a task imports can change them. Task code sets attributes of libraries' objects all the time.
        if Circumstances.of(m)._replace(patched=circumstances.patched) == circumstances:
            summariser.share()
            quiet.keep(each.key for each, _ in starter.roots if each.is_quiet and summariser.is_shared(each))
        questions |= starter.record.reads
        events = [*starter.record.events, *gathering.events_of(starter.roots.values(), loaded, questions)]
        return isolation.amended(m, started, events)

    def _start_tasks(self, m: Machine, starter: Starter, with_callbacks: Container[object]) -> list[TaskValue]:
        """Those that were started. A task is left out if it repeats one that had nothing of its own to tell."""
        likenesses, started = Likenesses(), []
        uneventful: set[Hashable] = set()
        for task in state_of(m).tasks:
            # A callback may change what the function gets.
            if (likeness := None if task in with_callbacks else likenesses.of(task)) in uneventful:
                starter.started.add(task.function)
                continue
            started.append(task)
            for entry in self._entries(m, task):
                if starter.start_task(task, entry, self._is_branch(task.operator, entry)) and likeness:
                    uneventful.add(likeness)
        return started

    def _call_back(self, m: Machine, starter: Starter, owners: Iterable[DagValue | TaskValue]) -> None:
        called_back: dict[DagValue | None, set[tuple[Value, Span | None]]] = {}
        plain = {dag for dag in state_of(m).dags if callables.has_plain_context(dag)}
        for node in owners:
            dag, askers = (node, node.root.members[:1]) if isinstance(node, DagValue) else (node.dag, [node])
            for entry in callables.callbacks(m, self._keys, node, called_back.setdefault(dag, set()), dag in plain):
                for root in starter.start(entry, node.site):
                    named = [_of_callback(reference) for reference in starter.take_notes(root).references]
                    for task in askers:
                        task.references += named

    def _entries(self, m: Machine, task: TaskValue) -> list[Entry]:
        entry = callables.python_callable(m, self._keys, task)
        entries = [entry] if entry and _is_run_here(m, task) else []
        return [*entries, *operators.methods(m, self._keys, task)] if task.instance else entries

    def _is_branch(self, operator: Operator, entry: Entry) -> bool:
        if operator.is_taskflow:
            return operator.name == "@task.branch"
        if type(entry.function) is Bound and entry.function.function.code.name in ("execute", "poke"):
            return False
        info = index_for(self._project.airflow, self._project.requirements).class_info(operator.origin)
        is_branch = bool(info and info.ancestor_names & {"BranchPythonOperator", "BaseBranchOperator"})
        return is_branch and _OWN_BRANCHING.isdisjoint(operator.own_members)

    def _missing_key(self, m: Machine, mapping: Dict, key: str, span: Span, raises: bool) -> bool:
        if not (instance := instance_in(mapping)):
            return mapping.born.owner is not m.record  # other task code may have filled it
        keys, record = self._keys, m.record
        given = {name for name in mapping.data if type(name) is str} - keys.possible
        if raises:
            is_wrong = instance.is_strict or keys.were_removed(key) or bool(near_miss(key, keys.possible))
            # `context.get("logical_date") or context["execution_date"]` is there for an older Airflow.
            is_wrong &= not (keys.were_removed(key) and any(".get(" in condition.test for condition in m.guard))
        else:  # `get` may well be for an optional key
            is_wrong = instance.is_strict and is_certain(m.guard) and bool(near_miss(key, given))
        if raises and m.catches(ancestry("KeyError")):
            return False
        is_plainly_reached = all(condition.kind not in ("except", "option") for condition in m.guard)
        is_taken = raises and instance.is_strict and key in keys.reserved  # out of `**kwargs`, by a parameter
        is_taken &= not any(key in condition.test for condition in m.guard)  # as in `ds or kwargs["ds"]`
        is_wrong = is_taken or (is_wrong and key not in keys.possible)
        if is_wrong and is_plainly_reached and isinstance(record, TaskCode):
            message = f"nothing supplies `{key}` to this function" + ("" if raises else ", so it always gets None")
            help = callables.how_to_supply(keys, key, given)
            record.notes.misses.append(Failure("callable", "KeyError" * raises, message, help, m.site(span), key))
        return True


def _may_last(record: Record) -> bool:
    return record.is_shareable or type(record) is Summary


def _of_callback(reference: Reference) -> Reference:
    """It runs after any task, and is often shared by DAGs of which only some have the one that it names."""
    return reference._replace(site=reference.site.perhaps, is_from_earlier_runs=True)


def _is_run_here(m: Machine, task: TaskValue) -> bool:
    """A function that runs in another environment may import other things."""
    return not task.operator.is_taskflow or task.function in state_of(m).task_code


def _span_of(function: Value) -> Span | None:
    while type(function) is not Function:
        function = function.function if type(function) is Bound else getattr(function, "wrapped", None)
        if function is None:
            return None
    return function.code.span
