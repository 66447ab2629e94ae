"""Evaluating each function of task code once, and standing in for it at every further call."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from functools import cached_property

from dagcheck.airflow.state import state_of
from dagcheck.airflow.task_phase.alterations import Alterations, Seen
from dagcheck.airflow.task_phase.context import TYPED_ENTRIES, Notes, RunObject, TaskCode, instance_in
from dagcheck.airflow.task_phase.outlines import (
    KEPT_IN_OBJECTS,
    Constant,
    Keyed,
    Listed,
    Named,
    Nested,
    Outline,
    Outliner,
    owners_in,
    tells_something,
    value_of,
)
from dagcheck.catalogue.secrets import literal_secret
from dagcheck.evaluate.calls import enter
from dagcheck.evaluate.containers import scramble
from dagcheck.evaluate.doubt import Doubt
from dagcheck.evaluate.exceptions import Raised
from dagcheck.evaluate.importing.loading import unexpected
from dagcheck.evaluate.machine import MAX_STEPS, Exhausted, Machine
from dagcheck.evaluate.modules import Record, Setup, resting_on
from dagcheck.evaluate.values import REST, UNKNOWN, Dict, Function, Instance, List, Scope, Set, Value
from dagcheck.records import NamedTuple
from dagcheck.snapshot.events import Cost, Event, ProviderImport, Use
from dagcheck.snapshot.sites import Gap, Site, Span, Trail

MAX_VARIANTS = 12  # sets of constants that one function is evaluated with for one DAG file
MAX_OUTLINES = 100  # of any kind
BASE = Trail.of_module("")  # stands for whatever calls a summarised function
_NOTHING = frozenset[str]()
_NAMES_TASKS = frozenset(("xcom_pull", "get_task", "get_task_instance"))


class Callee(NamedTuple):
    summary: Summary
    site: Site  # of the call
    caught: frozenset[str]  # the exceptions that the caller swallows there
    has_dropped: bool  # the callee was told less than the caller knew


Key = tuple[Outline, Named]  # of the function, and of each argument


class Circumstances(NamedTuple):
    """What a DAG file's import leaves that bears on all task code. Only files that agree in it share summaries."""

    setup: Setup  # task code may import more
    is_adrift: bool
    undefined: frozenset[tuple[str, str]]
    patched: frozenset[str]

    @staticmethod
    def of(m: Machine) -> Circumstances:
        return Circumstances(m.setup, m.is_adrift, frozenset(m.undefined), frozenset(state_of(m).patched))


class Summary(Record, TaskCode):
    """What one function does, apart from what its callees do."""

    def __init__(self, function: Function, key: Key) -> None:
        super().__init__()
        self.key = key
        self.module = function.closure.module
        self.title = function.title
        self.notes = Notes.empty()
        self.callees: list[Callee] = []
        self.returns: list[tuple[Value, Site]] = []
        self.result: Value = UNKNOWN
        self.attributes: dict[str, dict[Value, Value]] = {}  # that it leaves on each argument that is an instance
        self.changes_context = False
        self.knows_arguments = False  # something of them, beyond its own class and the context
        self.reaches_notes = False  # it or a callee has any
        self.is_quiet = False  # neither it nor a callee has anything to tell, or asks about a file
        self.saw: Seen = {}

    def needs(self) -> Iterable[Record]:
        return self._needs

    @cached_property
    def _needs(self) -> set[Record]:
        """They are asked for only once it is done."""
        given = {owner for owner in owners_in(self.key) if isinstance(owner, Record)}
        return {*given, *super().needs(), *(callee.summary for callee in self.callees)}


Summaries = dict[Key, Summary]


class Summariser:
    """For one DAG file. It shares the summaries that rest neither on it, nor on what it has changed."""

    def __init__(self, m: Machine, shared: Summaries) -> None:
        self._shared = shared
        self._summaries: Summaries = {}  # those that this file has used
        self._loaded = dict(m.modules.loaded)  # by the import
        self._alterations = Alterations(m.heap)
        self._is_private = resting_on(self._is_spoilt)
        self._variants: dict[Span, set[Key]] = {}
        self._evaluated: Counter[Span] = Counter()
        self._running: list[Span] = []

    def share(self) -> None:
        for key, summary in self._summaries.items():
            if self.is_shared(summary):
                self._shared[key] = summary

    def is_shared(self, summary: Summary) -> bool:
        return not self._is_private(summary)

    def _is_spoilt(self, record: Record) -> bool:
        if record.module.is_main or any(map(self._is_another, record.imports, record.imports.values())):
            return True
        if isinstance(record, Summary):
            return record.looks_around or self._alterations.differ_for(record, record.saw)
        return self._alterations.spoil(record)

    def _is_another(self, key: str, imported: Record) -> bool:
        """Whether this file would get another evaluation of the module."""
        return self._loaded[key] is not imported if key in self._loaded else not imported.is_of_task_time

    def run(self, m: Machine, scope: Scope, span: Span) -> Value:
        """In place of entering a function."""
        function, caller = scope.function, m.record
        assert function
        if function.born.owner is caller:  # it was defined by the function at hand, whose variables it sees
            result = enter(m, scope, span)
        else:
            callee = self.summary_of(m, scope, span, *self.key_of(m, scope, depends_on_constants(scope)))
            if isinstance(caller, Summary):
                caller.callees.append(callee)
                caller.reaches_notes |= callee.summary.reaches_notes or not callee.summary.is_done
            _take_effects(m, scope, callee.summary)
            result = callee.summary.result
        m.risks += 1
        return UNKNOWN if function.code.is_generator or function.code.is_async else result

    def key_of(self, m: Machine, scope: Scope, wants_constants: bool) -> tuple[Key, bool]:
        """Of a call, and whether it tells less than the caller knows."""
        assert scope.function
        if wants_constants:
            key, has_dropped = _key(scope, Outliner(keeps_constants=True))
            variants = self._variants.setdefault(scope.function.code.span, set())
            if len(variants) < MAX_VARIANTS:
                variants.add(key)
            if key in variants:
                return key, has_dropped
            _ran_out(m)
        return _key(scope, Outliner(keeps_constants=False))

    def summary_of(self, m: Machine, scope: Scope, span: Span, key: Key, has_dropped: bool) -> Callee:
        function = scope.function
        assert function
        code = function.code
        summary = self._known(key)
        # A recursive function would meet ever new outlines, and so may a dense web of calls.
        if summary is None and (code.span in self._running or self._evaluated[code.span] >= MAX_OUTLINES):
            if code.span not in self._running:
                _ran_out(m)
            key, has_dropped = (key[0], tuple((name, None) for name in scope.data)), True
            summary = self._known(key)
        if summary is None:
            summary = self._summaries[key] = Summary(function, key)
            self._evaluated[code.span] += 1
            self._running.append(code.span)
            try:
                _evaluate(m, summary, *key)
            finally:
                self._running.pop()
            summary.saw = self._alterations.seen_by(summary)
        return Callee(summary, m.site(span), _NOTHING.union(*m.handlers), has_dropped)

    def _known(self, key: Key) -> Summary | None:
        summary = self._summaries.get(key)
        if summary is None and (shared := self._shared.get(key)) and self.is_shared(shared):
            summary = self._summaries[key] = shared
        return summary


def _ran_out(m: Machine) -> None:
    """A callee is told less, as this file has evaluated it too often. The caller is then of no use to another file."""
    m.depend_on_imports()


def depends_on_constants(scope: Scope) -> bool:
    """Whether the function may name tasks, or has the context, with which it could."""
    if scope.function and not _NAMES_TASKS.isdisjoint(scope.function.code.called_attributes):
        return True
    kinds = set(map(type, scope.data.values()))
    return RunObject in kinds or (Dict in kinds and any(map(instance_in, scope.data.values())))


def _key(scope: Scope, outliner: Outliner) -> tuple[Key, bool]:
    assert scope.function
    signature, arguments = scope.function.code.signature, []
    for name, value in scope.data.items():
        outline: Outline
        if name == signature.double_star:
            outline = outliner.of_keywords(value)
        elif name == signature.star and type(value) is tuple:
            outline = Listed(tuple, tuple(map(outliner.of, value)))
        elif type(value) is str and literal_secret(name, value):
            outline = Constant(str, value)
        else:
            outline = outliner.of(value)
        arguments.append((name, outline))
    return (outliner.of_function(scope.function), tuple(arguments)), outliner.has_dropped


def _evaluate(m: Machine, summary: Summary, function: Outline, arguments: Named) -> None:
    touched, changer, roots = m.heap.touched, m.heap.changer, m.modules.roots
    m.heap.begin(owner=summary)
    own: Function = value_of(function, m.heap.now)
    values = {name: value_of(outline, m.heap.now) for name, outline in arguments}
    scope = Scope(m.heap.now, dict(values), own.closure, own.closure.module)
    scope.function, scope.receiver = own, next((values[name] for name in own.code.signature.positional), UNKNOWN)
    try:
        with m.apart(summary, BASE, MAX_STEPS // 20):
            _enter(m, summary, scope, own.code.span)
    finally:
        m.heap.undo()
        m.heap.touched, m.heap.changer, m.modules.roots = touched, changer, roots
    summary.attributes = {name: _lasting(value) for name, value in values.items() if type(value) is Instance}
    summary.changes_context = any(
        type(outline) is Keyed and _has_changed(values[name], outline)
        for name, outline in arguments
        if name != own.code.signature.double_star
    )
    others = (outline for name, outline in arguments if own.body is None or values[name] is not scope.receiver)
    summary.knows_arguments = tells_something(function) or any(
        type(each) in (Function, Nested) or tells_something(each) for each in others
    )
    summary.reaches_notes |= any(summary.notes)
    summary.events = {event: None for event in summary.events if _matters(m, event)}
    has_news = summary.notes.may_be_wrong or summary.reads or summary.imports or summary.events
    summary.is_quiet = not has_news and all(callee.summary.is_quiet for callee in summary.callees)
    summary.is_done = True


def _matters(m: Machine, event: Event) -> bool:
    """A task may take its time, so of its costs only the metadata database counts, which Airflow 3 keeps from it."""
    if type(event) is Cost:
        return event.kind == "metadata-db" and 3 in state_of(m).library.majors
    return type(event) not in (Use, ProviderImport)


def _has_changed(context: Dict, outline: Keyed) -> bool:
    data = context.data
    is_resized = len(data) != len(outline.entries) + outline.is_open
    return is_resized or any(data.get(key) is not was for key, was in outline.entries if was in TYPED_ENTRIES)


def _enter(m: Machine, summary: Summary, scope: Scope, span: Span) -> None:
    def on_return(m: Machine, where: Scope, value: Value, span: Span) -> None:
        if where is scope:
            summary.returns.append((value, m.site(span)))

    m.caller, m.on_return, m.handling, m.trying, m.withheld = scope, on_return, None, None, {}
    m.guard, m.handlers, m.choices, m.shuffles, m.open_loops = frozenset(), (), (), (), 0
    m.doubt = Doubt.SOME  # a None may have been replaced by code that is not followed
    try:
        summary.result = enter(m, scope, span)
    except Raised as error:
        if error.is_slip:
            m.note(error.failure)
    except Exception as error:
        m.note(Gap(str(error) if isinstance(error, Exhausted) else unexpected(error), m.moment(span)))


def _lasting(instance: Instance) -> dict[Value, Value]:
    kept = {name: value if type(value) in KEPT_IN_OBJECTS else UNKNOWN for name, value in instance.data.items()}
    return kept | {REST: UNKNOWN}


def _take_effects(m: Machine, scope: Scope, summary: Summary) -> None:
    """The callee saw only outlines, so the caller must allow for whatever it may have done to the real arguments."""
    for value in scope.data.values():
        if type(value) is Dict and instance_in(value):
            if summary.changes_context:
                own = m.heap.own(value)
                own.update({key: UNKNOWN for key, entry in own.items() if entry in TYPED_ENTRIES} | {REST: UNKNOWN})
        else:
            _forget(m, value, depth=2)
    for name, attributes in summary.attributes.items():
        own = m.heap.own(scope.data[name])
        own.update({key: value for key, value in attributes.items() if value is not UNKNOWN or key not in own})


def _forget(m: Machine, value: Value, depth: int) -> None:
    kind = type(value)
    if kind is tuple:
        inner = value
    elif kind in (Dict, List, Set, Instance) and value.born.owner is m.record:  # nothing is assumed of older ones
        inner = tuple(value.data if kind is List else value.data.values())
        if kind is Instance:
            m.heap.own(value).update(_lasting(value))
        else:
            scramble(m, value)
    else:
        return
    for item in inner if depth else ():
        _forget(m, item, depth - 1)
