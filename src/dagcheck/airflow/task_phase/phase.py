"""Running the code of one DAG file's tasks, once its import is done."""

from __future__ import annotations

from collections.abc import Container, Hashable, Iterable
from contextlib import suppress
from functools import cached_property, partial

from dagcheck.airflow.objects.nodes import DagValue, TaskValue
from dagcheck.airflow.state import state_of
from dagcheck.airflow.task_phase import callables, gathering, isolation, operators, returns
from dagcheck.airflow.task_phase.callables import Entry, Keys
from dagcheck.airflow.task_phase.context import TaskCode, instance_in, named_ids
from dagcheck.airflow.task_phase.gathering import Gathered
from dagcheck.airflow.task_phase.likeness import Likenesses
from dagcheck.airflow.task_phase.outlines import names_in
from dagcheck.airflow.task_phase.quiet import QuietCalls
from dagcheck.airflow.task_phase.summaries import Callee, Summaries, Summariser, Summary, depends_on_constants
from dagcheck.api.index import index_for
from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.calls import call_value
from dagcheck.evaluate.exceptions import Raised, ancestry
from dagcheck.evaluate.machine import Exhausted, Machine
from dagcheck.evaluate.modules import Record, Setup, resting_on
from dagcheck.evaluate.uncertainty import options
from dagcheck.evaluate.values import UNKNOWN, Bound, Dict, Function, Scope, Value
from dagcheck.project.types import Project
from dagcheck.snapshot.dags import Operator, Reference
from dagcheck.snapshot.events import Event, Failure
from dagcheck.snapshot.sites import Site, Span, Trail, is_certain
from dagcheck.spelling import near_miss

# A subclass that defines one of these may change the ids that its function chooses.
_OWN_BRANCHING = frozenset(("execute", "execute_callable", "do_branch", "skip_all_except"))
_NOTHING = Gathered()


class TaskPhase:
    """For the files of one DAG folder, which share their summaries."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._summaries: dict[Setup, Summaries] = {}  # their code may import more

    def forget(self, changed: set[str]) -> None:
        """Those that rest on a module which is not shared are of no use to the next run either."""
        is_stale = resting_on(lambda each: not (changed.isdisjoint(each.reads) and _may_last(each)))
        for setup, summaries in self._summaries.items():
            self._summaries[setup] = {key: summary for key, summary in summaries.items() if not is_stale(summary)}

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
        summariser, quiet = Summariser(m, self._summaries.setdefault(m.setup, {})), QuietCalls(m, path)
        run = _Run(m, summariser, quiet)
        m.is_in_task, m.on_missing_key = True, self._missing_key
        owners: list[DagValue | TaskValue] = [*state.dags, *state.tasks]
        with_callbacks = dict.fromkeys(filter(callables.has_callbacks, owners))
        started = self._start_tasks(m, run, with_callbacks)
        self._call_back(m, run, with_callbacks)
        for function in state.task_code:
            if _identity(function) not in run.started and (span := _span_of(function)):
                run.start(Entry(function, Call(span, [], is_open=True)))
        summariser.share()
        quiet.keep(summary.key for summary, _ in run.roots if summary.is_quiet and summariser.is_shared(summary))
        questions |= run.record.reads
        events = [*run.record.events, *gathering.events_of(run.roots.values(), loaded, questions)]
        return isolation.amended(m, started, events)

    def _start_tasks(self, m: Machine, run: _Run, with_callbacks: Container[object]) -> list[TaskValue]:
        """Returns them, apart from those that repeat one which came to nothing of its own."""
        likenesses, started = Likenesses(), []
        uneventful: set[Hashable] = set()
        for task in state_of(m).tasks:
            # A callback may change what the function gets.
            if (likeness := None if task in with_callbacks else likenesses.of(task)) in uneventful:
                run.started.add(task.function)
                continue
            started.append(task)
            particulars, entries = run.particulars, self._entries(m, task)
            for entry in entries:
                run.start_task(task, entry, self._is_branch(task.operator, entry))
            if likeness and entries and run.particulars == particulars:
                uneventful.add(likeness)
        return started

    def _call_back(self, m: Machine, run: _Run, owners: Iterable[DagValue | TaskValue]) -> None:
        called_back: dict[DagValue | None, set[tuple[Value, Span | None]]] = {}
        plain = {dag for dag in state_of(m).dags if callables.has_plain_context(dag)}
        for node in owners:
            dag, askers = (node, node.root.members[:1]) if isinstance(node, DagValue) else (node.dag, [node])
            for entry in callables.callbacks(m, self._keys, node, called_back.setdefault(dag, set()), dag in plain):
                for root in run.start(entry, node.site):
                    named = [_of_callback(reference) for reference in run.take_notes(root).references]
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


class _Run:
    """The calls that Airflow makes into one file's code."""

    def __init__(self, m: Machine, summariser: Summariser, quiet: QuietCalls) -> None:
        self._m = m
        self._summariser = summariser
        self._quiet = quiet
        self.roots: dict[tuple[Summary, frozenset[str]], Callee] = {}  # the first call of each
        self._reached: list[Callee] = []  # from the entry at hand
        self._owned: dict[Summary, Trail] = {}  # the way to the first task that runs each
        self._notes: dict[tuple[Summary, bool, bool, bool], Gathered] = {}
        self.particulars = 0  # how often a call came to something that another of the same outlines might not
        self.started: set[Value] = set()
        self.record = m.record = Record()

    def start_task(self, task: TaskValue, entry: Entry, is_branch: bool) -> None:
        is_command = task.operator.name == "@task.bash" and not entry.call.is_open
        self.particulars += entry.call.is_open
        for root in self.start(entry, task.site, is_branch, is_branch or is_command or bool(task.keys_taken)):
            if (key := (root.summary, root.has_dropped, is_branch, is_command)) not in self._notes:
                self._notes[key] = self.take_notes(root, is_branch, is_command)
            if (gathered := self._notes[key]) is not _NOTHING:
                self.particulars += is_command or not root.summary.is_quiet
                _give(task, entry, gathered, is_command)
            if task.keys_taken and not gathered.pushes:
                self.record.events.update(dict.fromkeys(returns.missing_keys(task, root)))

    def start(
        self, entry: Entry, owner: Site | None = None, wants_constants: bool = False, wants_result: bool = False
    ) -> list[Callee]:
        """`owner` is where the task or DAG is made."""
        m, self._reached = self._m, []
        m.run_function, m.steps = partial(self._at_root, owner, wants_constants, wants_result, m.trail), 1000
        self.started.add(_identity(entry.function))
        with suppress(Raised, Exhausted):
            call_value(m, entry.function, entry.call)
        return self._reached

    def _at_root(
        self,
        owner: Site | None,
        wants_constants: bool,
        wants_result: bool,
        trail: Trail,
        m: Machine,
        scope: Scope,
        span: Span,
    ) -> Value:
        wants_constants = wants_constants or depends_on_constants(scope)
        self.particulars += wants_constants
        key, has_dropped = self._summariser.key_of(scope, wants_constants)
        if not wants_result and self._quiet.has(key):
            return UNKNOWN
        at_root, m.run_function = m.run_function, self._summariser.run
        summary, _, caught, has_dropped = self._summariser.summary_of(m, scope, span, key, has_dropped)
        if owner and summary not in self._owned:
            self._owned[summary] = Trail(owner.trail, owner.span, summary.title, "gives Airflow")
        self._reached.append(root := Callee(summary, Site(span, self._owned.get(summary, trail)), caught, has_dropped))
        self.roots.setdefault((summary, caught), root)
        m.run_function = at_root
        return UNKNOWN

    def take_notes(self, root: Callee, is_branch: bool = False, is_command: bool = False) -> Gathered:
        if not (root.summary.reaches_notes or is_branch or is_command):
            return _NOTHING
        notes = gathering.notes_of(root)
        chosen = notes.returns if is_branch else ()
        self.record.events.update(dict.fromkeys([*notes.misses, *filter(None, map(returns.wrong_choice, chosen))]))
        named = [Reference("branch", name, site) for value, site in chosen for name in named_ids(value) if name]
        return notes._replace(references=[*notes.references, *named])


def _give(task: TaskValue, entry: Entry, notes: Gathered, is_command: bool) -> None:
    task.references += notes.references
    if notes.key_reads and not entry.call.is_open:  # otherwise, other code may have changed the context
        task.key_reads += notes.key_reads
    if is_command and not notes.writes_keys and not _may_add_names(entry.function):
        # Which of several it returns may depend on an argument that we did not pass on.
        task.commands += tuple(each for each in notes.returns if len(options(each.value)) == 1)


def _may_add_names(function: Value) -> bool:
    """To the context with which its result is rendered."""
    return type(function) is not Function or "get_current_context" in names_in(function.code)


def _may_last(record: Record) -> bool:
    return record.is_shareable or type(record) is Summary


def _of_callback(reference: Reference) -> Reference:
    """It runs after any task, and is often shared by DAGs of which only some have the one that it names."""
    return reference._replace(site=reference.site.perhaps, is_from_earlier_runs=True)


def _identity(function: Value) -> object:
    return (function.function, function.receiver) if type(function) is Bound else function


def _is_run_here(m: Machine, task: TaskValue) -> bool:
    """A function that runs in another environment may import other things."""
    return not task.operator.is_taskflow or task.function in state_of(m).task_code


def _span_of(function: Value) -> Span | None:
    while type(function) is not Function:
        function = function.function if type(function) is Bound else getattr(function, "wrapped", None)
        if function is None:
            return None
    return function.code.span
