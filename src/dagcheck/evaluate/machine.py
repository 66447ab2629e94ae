"""The state of one DAG file's evaluation, and the forking of it at an unknown condition."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeVar

from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.exceptions import Raised, ancestry
from dagcheck.evaluate.heap import Changes, Heap
from dagcheck.evaluate.uncertainty import join, options
from dagcheck.evaluate.values import (
    NO_SPANS,
    UNKNOWN,
    Class,
    Dict,
    Entries,
    Function,
    Instance,
    Items,
    List,
    Mark,
    Marks,
    Module,
    Outside,
    Scope,
    Value,
)
from dagcheck.model import Event, Fact, Guard, Site, Span, Trail, Use
from dagcheck.syntax import nodes

if TYPE_CHECKING:
    from dagcheck.evaluate.modules import Importer

MAX_STEPS = 1_000_000  # statements, for the top level of one module with all that it calls
MAX_DEPTH = 400  # nested calls
MAX_ITEMS = 100_000  # in one collection or loop
MAX_TEXT = 2_000_000  # characters in one computed string

# How a statement ends. 0 is plainly going on; GOES_ON beside another flag means that either may happen.
GOES_ON, RETURNS, BREAKS, CONTINUES = 1, 2, 4, 8

N = TypeVar("N", bound=nodes.Node)
Handler = Callable[["Machine", N, Scope], Any]
HANDLERS: dict[type[nodes.Node], Handler[Any]] = {}
Modelled = Callable[["Machine", Call], Value]
T = TypeVar("T")
_arm_numbers = count(1)


def handles(kind: type[N]) -> Callable[[Handler[N]], Handler[N]]:
    """Register the function that evaluates one kind of node."""

    def register(handler: Handler[N]) -> Handler[N]:
        HANDLERS[kind] = handler
        return handler

    return register


class Exhausted(Exception):
    """A bound was hit. The message says which."""


class Host(Protocol):
    """What the layer above knows about libraries."""

    functions: Mapping[str, Modelled]  # by origin
    watched_keywords: frozenset[str]  # for these, the span of a value that a call produced says so
    watched_keys: frozenset[str]  # reading one of these from a dict is noted as a use of its entry

    def is_idle(self) -> bool:
        """Whether importing a module now would be the same as at any other time."""

    def imported(self, m: Machine, module: str, name: str | None, span: Span) -> Marks: ...

    def read(self, m: Machine, attribute: Outside, span: Span) -> Value: ...

    def inherited(self, m: Machine, cls: Class, attribute: Value) -> Value:
        """A class attribute that a project class gets from a library base."""

    def call(self, m: Machine, callee: Outside, call: Call) -> Value: ...

    def rebinding(self, value: Value) -> None:
        """The global name that holds this value is being given another."""

    def lose_track(self, m: Machine) -> None:
        """A statement was abandoned, so what it would have done is not known."""

    def cost(self, m: Machine, kind: str, subject: str, span: Span) -> Marks: ...

    def call_unknown(self, m: Machine, callee: Value, call: Call) -> None: ...

    def shift(self, m: Machine, rightwards: bool, left: Value, right: Value, span: Span) -> Value:
        """`>>` or `<<` between things that are not numbers."""

    def before_init(self, m: Machine, instance: Instance, init: Function, call: Call) -> Call: ...

    def init_base(self, m: Machine, instance: Instance, base: Outside, call: Call) -> None: ...


class Record:
    """What running the top level of one module did, apart from what its imports did."""

    def __init__(self) -> None:
        self.module: Module
        self.events: dict[Event, None] = {}
        self.reads: set[str] = set()  # the questions that it asked of the file system
        self.imports: dict[str, Record] = {}
        self.entered: set[Span] = set()  # the functions that ran
        self.classes: list[Class] = []
        self.is_done = False
        self.is_shareable = True  # it would do the same for any importer
        self.may_raise = False


class Machine:
    def __init__(self, host: Host, importer: Importer, path: str) -> None:
        self.host = host
        self.importer = importer
        self.heap = Heap()
        self.record = Record()
        self.trail: Trail = (None, None, path)
        self.guard: Guard = frozenset()
        self.steps = MAX_STEPS
        self.depth = 0
        self.doubts = 0  # operations so far that might have raised
        self.handlers: tuple[frozenset[str], ...] = ()  # what each enclosing `try` catches
        self.handling: Raised | None = None
        self.running: dict[Function, Guard] = {}  # with the guard under which each was first entered
        self.shuffles: tuple[tuple[Mark, int], ...] = ()  # the rounds of the enclosing loops over sets
        self.open_loops = 0  # enclosing loops whose one round stands for any number
        self.last_callee: Value = None
        self.caller: Scope  # of the call being made, for `globals()` and `super()`
        self.enters_once = False  # a quick look at what code may do, for which no value is needed

    def eval(self, node: nodes.Expression | nodes.Outer | nodes.Class, scope: Scope) -> Value:
        return HANDLERS[type(node)](self, node, scope)

    def run(self, block: nodes.Block, scope: Scope) -> int:
        self.steps -= len(block)
        statements = iter(block)
        for statement in statements:
            ending: int = HANDLERS[type(statement)](self, statement, scope)
            if ending:
                if ending & GOES_ON and (rest := tuple(statements)):
                    return self.branch(scope, partial(self.run, rest, scope), partial(int, ending & ~GOES_ON))
                return ending
        return 0

    def spend(self, steps: int = 1) -> None:
        self.steps -= steps + (self.heap.copied >> 4)
        self.heap.copied &= 15
        if self.steps < 0:
            raise Exhausted(f"it takes more than {MAX_STEPS:,} steps")

    def attempt(self, arms: Iterable[Callable[[], T]]) -> list[tuple[T, Changes]]:
        """Run each arm from the same state. An arm that raises leaves no outcome, unless all do."""
        guard, outcomes, raised = self.guard, [], None
        for arm in arms:
            self.guard = guard | {next(_arm_numbers)}
            self.heap.begin()
            try:
                result = arm()
            except Raised as error:
                self.doubts += 1
                raised = error
                continue
            finally:
                changes = self.heap.undo()
                self.guard = guard
            outcomes.append((result, changes))
        if raised and not outcomes:
            raise raised
        return outcomes

    def branch(self, scope: Scope, *arms: Callable[[], int], widen: bool = False) -> int:
        """Run blocks of which only one really runs, and say how they may end."""
        self.open_loops += widen
        try:
            return self.settle(scope, self.attempt(arms), widen)
        finally:
            self.open_loops -= widen

    def settle(self, scope: Scope, outcomes: Sequence[tuple[int, Changes]], widen: bool = False) -> int:
        staying = [changes for ending, changes in outcomes if ending != RETURNS]
        endings = 0
        for ending, changes in outcomes:
            endings |= ending or GOES_ON
            if ending == RETURNS and staying:  # its locals matter no more, except to closures
                changes[scope] = {**changes.get(scope, {}), **staying[0].get(scope, scope.data)}
        self.heap.merge([changes for _, changes in outcomes], widen)
        return 0 if endings == GOES_ON else endings

    def either(self, *arms: Callable[[], Value]) -> Value:
        """Evaluate expressions of which only one really is."""
        outcomes = self.attempt(arms)
        self.heap.merge([changes for _, changes in outcomes])
        return join(*(value for value, _ in outcomes))

    def each(self, value: Value, action: Callable[[Value], Value]) -> Value:
        """Act on each option of an Either. None is left out, since acting on it would fail."""
        usable = [option for option in options(value) if option is not None] or [None]
        if len(usable) == 1:
            return action(usable[0])
        return self.either(*(lambda option=option: action(option) for option in usable))

    def fresh_guard(self, sign: int = 1) -> Guard:
        return self.guard | {sign * next(_arm_numbers)}

    def site(self, span: Span) -> Site:
        return Site(span, self.trail, self.guard)

    def moment(self, span: Span) -> Site:
        """A site for an event, which is the same event in whichever arm it happens."""
        return Site(span, self.trail)

    def note(self, event: Event) -> None:
        self.record.events[event] = None

    def note_use(self, marks: Marks, how: Literal["structure", "code", "base-class", "annotation"], name: str) -> None:
        for mark in marks:
            if mark.kind != "unstable":
                self.note(Use(mark.site.span, how, name))

    def note_key(self, mapping: Dict, key: Value) -> None:
        if type(key) is str and key in self.host.watched_keys and (span := getattr(mapping.data, "spans", {}).get(key)):
            self.note(Use(span, "code", key))

    def too_large(self, span: Span) -> Value:
        self.note(Fact("limit", "a value is too large to compute", self.moment(span)))
        return UNKNOWN

    def catches(self, exception: str) -> bool:
        self.record.is_shareable = False  # the answer may depend on the importer
        names = ancestry(exception)
        return any(not caught.isdisjoint(names) for caught in self.handlers)

    def fail(self, exception: str, span: Span) -> Value:
        """An operation fails. Unless the code expects that, the fault may well be ours, so evaluation goes on."""
        if self.catches(exception):
            raise Raised(ancestry(exception), self.site(span))
        return UNKNOWN

    def new_list(self, items: Iterable[Value]) -> List:
        return List(self.heap.now, items if type(items) is Items else Items(items))

    def new_dict(self, entries: Mapping[Value, Value], spans: Mapping[str, Span] = NO_SPANS) -> Dict:
        data = Entries(entries)
        data.spans = spans
        return Dict(self.heap.now, data)

    def new_object(self, span: Span, attributes: Mapping[str, Value], core: Value = None) -> Instance:
        """A library's object, of which only these attributes are known."""
        instance = Instance(self.heap.now, Class(self.heap.now, "object", {}, [UNKNOWN]), self.site(span))
        instance.data.update(attributes)
        instance.core = core
        return instance
