"""The calls that Airflow makes into one file's code, and what each leaves on its task."""

from __future__ import annotations

from contextlib import suppress
from functools import partial

from dagcheck.airflow.objects.nodes import TaskValue
from dagcheck.airflow.task_phase import gathering, returns
from dagcheck.airflow.task_phase.callables import Entry
from dagcheck.airflow.task_phase.context import named_ids
from dagcheck.airflow.task_phase.gathering import Gathered
from dagcheck.airflow.task_phase.outlines import names_in
from dagcheck.airflow.task_phase.quiet import QuietCalls
from dagcheck.airflow.task_phase.summaries import Callee, Summariser, Summary, depends_on_constants
from dagcheck.evaluate.calls import call_value
from dagcheck.evaluate.exceptions import Raised
from dagcheck.evaluate.machine import Exhausted, Machine
from dagcheck.evaluate.modules import Record
from dagcheck.evaluate.uncertainty import options
from dagcheck.evaluate.values import UNKNOWN, Bound, Function, Scope, Value
from dagcheck.records import NamedTuple
from dagcheck.snapshot.dags import Reference
from dagcheck.snapshot.sites import Site, Span, Trail

_NOTHING = Gathered()


class _Purpose(NamedTuple):
    """Of one call."""

    owner: Site | None  # where the task or DAG is made
    is_branch: bool = False
    wants_result: bool = False


class Starter:
    def __init__(self, m: Machine, summariser: Summariser, quiet: QuietCalls) -> None:
        self._m = m
        self._summariser = summariser
        self._quiet = quiet
        self.roots: dict[tuple[Summary, frozenset[str]], Callee] = {}  # the first call of each
        self._reached: list[Callee] = []  # from the entry at hand
        self._saw_constants = False  # likewise
        self._owned: dict[Summary, Trail] = {}  # the way to the first task that runs each
        self._notes: dict[tuple[Summary, bool, bool, bool], Gathered] = {}
        self.started: set[Value] = set()
        self.record = m.record = Record()

    def start_task(self, task: TaskValue, entry: Entry, is_branch: bool) -> bool:
        """Says whether a task with arguments of the same outlines would have nothing to add."""
        is_command = task.operator.name == "@task.bash" and not entry.call.is_open
        wants_result = is_branch or is_command or bool(task.keys_taken)
        is_uneventful = not (wants_result or entry.call.is_open)
        for root in self._start(entry, _Purpose(task.site, is_branch, wants_result)):
            if (key := (root.summary, root.has_dropped, is_branch, is_command)) not in self._notes:
                self._notes[key] = self.take_notes(root, is_branch, is_command)
            if (gathered := self._notes[key]) is not _NOTHING:
                is_uneventful &= root.summary.is_quiet
                _give(task, entry, gathered, is_command)
            if task.keys_taken and not gathered.pushes:
                self.record.events.update(dict.fromkeys(returns.missing_keys(task, root)))
        return is_uneventful and not self._saw_constants

    def start(self, entry: Entry, owner: Site | None = None) -> list[Callee]:
        """`owner` is where the task or DAG is made."""
        return self._start(entry, _Purpose(owner))

    def _start(self, entry: Entry, purpose: _Purpose) -> list[Callee]:
        m, self._reached, self._saw_constants = self._m, [], False
        m.run_function, m.steps = partial(self._at_root, purpose, m.trail), 1000
        self.started.add(identity(entry.function))
        with suppress(Raised, Exhausted):
            call_value(m, entry.function, entry.call)
        return self._reached

    def _at_root(self, purpose: _Purpose, trail: Trail, m: Machine, scope: Scope, span: Span) -> Value:
        wants_constants = purpose.is_branch or depends_on_constants(scope)
        self._saw_constants |= wants_constants
        key, has_dropped = self._summariser.key_of(m, scope, wants_constants)
        if not purpose.wants_result and self._quiet.has(key):
            return UNKNOWN
        at_root, m.run_function = m.run_function, self._summariser.run
        summary, _, caught, has_dropped = self._summariser.summary_of(m, scope, span, key, has_dropped)
        if (owner := purpose.owner) and summary not in self._owned:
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


def identity(function: Value) -> object:
    return (function.function, function.receiver) if type(function) is Bound else function
