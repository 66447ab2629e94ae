"""The state of one DAG file's evaluation, and the forking of it at an unknown condition."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import count
from operator import attrgetter
from typing import Any, Literal, Protocol, TypeVar

from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.doubt import OPTION, UNWRITTEN_TEST, Choice, Doubt
from dagcheck.evaluate.exceptions import Raised
from dagcheck.evaluate.heap import Changes, Heap
from dagcheck.evaluate.modules import Changed, Modules, Record, Setup
from dagcheck.evaluate.reporting import Reporter, Withheld
from dagcheck.evaluate.uncertainty import join
from dagcheck.evaluate.values import (
    NO_SPANS,
    UNKNOWN,
    Class,
    Dict,
    Either,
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
from dagcheck.snapshot.events import Failure, Use
from dagcheck.snapshot.sites import Condition, Gap, Guard, Span, Trail
from dagcheck.syntax import nodes

MAX_STEPS = 1_000_000  # statements, for the top level of one module with all that it calls
MAX_GUESSES = 3_000  # forks inside several others, likewise; past that, each function and loop is tried only once
NESTED = 4  # unknown conditions, from which a fork counts as such a guess
MAX_DEPTH = 400  # nested calls
MAX_ITEMS = 100_000  # in one collection or loop
MAX_TEXT = 2_000_000  # characters in one computed string

# How a statement ends. 0 is plainly going on; GOES_ON beside another flag means that either may happen.
GOES_ON, RETURNS, BREAKS, CONTINUES = 1, 2, 4, 8

T = TypeVar("T")
N = TypeVar("N", bound=nodes.Node)
Handler = Callable[["Machine", N, Scope], Any]
HANDLERS: dict[type, Handler[Any]] = {}
Modelled = Callable[["Machine", Call], Value]
Sequel = Callable[[nodes.Block], int]  # in place of an ending, from a statement that runs the rest of its block itself
_arm_numbers = count(1)


def handles(kind: type[N]) -> Callable[[Handler[N]], Handler[N]]:
    """Register the function that evaluates one kind of node."""

    def register(handler: Handler[N]) -> Handler[N]:
        HANDLERS[kind] = handler
        return handler

    return register


def skip() -> int:
    """An arm that does nothing."""
    return 0


class Exhausted(Exception):
    """A bound was hit. The message says which."""


class Watcher(Protocol):
    def using(self, m: Machine, value: Value, span: Span, member: str = "") -> None:
        """The code calls this value or inherits from it, or reads this member of it."""


class Host(Protocol):
    """What the layer above knows about libraries."""

    functions: Mapping[str, Modelled]  # by origin
    watched_keywords: frozenset[str]  # for these, the span of a value that a call produced says so
    watched_keys: frozenset[str]  # reading one of these from a dict is noted as a use of its entry
    packages: Container[str]  # the top-level packages that are known to be other people's
    is_task_time: bool  # the DAG file has run to its end
    defers_annotations: bool  # the project may run on a Python that does not evaluate them

    @property
    def watcher(self) -> Watcher | None:
        """None unless some names are of interest wherever they are used."""

    def is_idle(self) -> bool:
        """Whether importing a module now would be the same as at any other time."""

    def near_package(self, name: str) -> str | None:
        """The library that a package's name is a slip for."""

    def imported(self, m: Machine, module: str, name: str | None, span: Span) -> Marks: ...

    def read(self, m: Machine, attribute: Outside, span: Span) -> Value: ...

    def inherited(self, m: Machine, cls: Class, attribute: Value) -> Value:
        """A class attribute that a project class gets from a library base."""

    def lacks_member(self, m: Machine, cls: Class, name: str) -> bool:
        """Whether its instances surely get no such attribute from their library base."""

    def check_call(self, m: Machine, callee: Outside, call: Call) -> bool:
        """Report the call if the library refuses it, and say whether it does."""

    def call(self, m: Machine, callee: Outside, call: Call) -> Value: ...

    def rebinding(self, m: Machine, value: Value, is_global: bool) -> None:
        """The global name or the attribute that holds this value is being given another."""

    def entering(self, m: Machine, manager: Value, span: Span) -> None:
        """A library's value is used in `with`."""

    def patching(self, m: Machine, origin: str) -> None:
        """The code gives a library's attribute a value of its own."""

    def lose_track(self, m: Machine, reason: str) -> None:
        """Code was abandoned, so what it would have done is not known."""

    def rejoining(self, m: Machine, arms: Sequence[Condition]) -> None:
        """A fork has ended, and the import gets past it only through one of these arms."""

    def cost(self, m: Machine, kind: str, subject: str, span: Span) -> Marks: ...

    def call_unknown(self, m: Machine, callee: Value, call: Call) -> None: ...

    def shift(self, m: Machine, rightwards: bool, left: Value, right: Value, span: Span) -> Value:
        """`>>` or `<<` between things that are not numbers."""

    def before_init(self, m: Machine, instance: Instance, init: Function, call: Call) -> Call: ...

    def after_init(self, m: Machine, cls: Class, instance: Instance) -> None: ...

    def init_base(self, m: Machine, instance: Instance, base: Outside, call: Call) -> None: ...


class Machine(Reporter):
    __slots__ = (
        *("at", "caller", "guesses", "handling", "heap", "host", "last_callee", "loops", "modules", "on_missing_key"),
        *("on_return", "open_loops", "run_function", "running", "shuffles", "steps", "undefined", "watcher"),
    )

    def __init__(self, host: Host, modules: Modules, path: str) -> None:
        super().__init__(path)
        self.host = host
        self.watcher = host.watcher
        self.modules = modules
        self.heap = Heap()
        self.at = Span(path, 1, 1, 1, 1)  # the call or operation at hand
        self.steps = MAX_STEPS
        self.guesses = 0
        self.handling: Raised | None = None
        self.running: dict[Function, Guard] = {}  # with the guard under which each was first entered
        self.shuffles: tuple[tuple[Mark, int], ...] = ()  # the rounds of the enclosing loops over sets
        self.loops = 0  # enclosing loops
        self.open_loops = 0  # those whose one round stands for any number
        self.last_callee: Value = None
        # The scope of the call being made, for `globals()` and `super()`.
        self.caller = Module(self.heap.now, "", path, None).scope
        self.undefined: set[tuple[str, str]] = set()  # the names that were found missing, each with its file
        # How the task phase takes part.
        self.run_function: Callable[[Machine, Scope, Span], Value] | None = None  # in place of entering it
        self.on_return: Callable[[Machine, Scope, Value, Span], None] | None = None
        # Told of a dict, a key that it lacks, and whether that raises. It says whether it has dealt with it.
        self.on_missing_key: Callable[[Machine, Dict, str, Span, bool], bool] | None = None

    @contextmanager
    def apart(self, record: Record, trail: Trail, steps: int) -> Iterator[None]:
        """Run a module or a task's function with bounds of its own, so that it does not depend on what led there."""
        saved, copied = _get_position(self), self.heap.copied
        self.record, self.trail, self.steps, self.running = record, trail, steps, {}
        self.depth = self.risks = self.loops = self.guesses = self.heap.copied = 0
        try:
            yield
        finally:
            self.heap.copied = copied
            for name, value in zip(_POSITION, saved, strict=True):
                setattr(self, name, value)

    @property
    def setup(self) -> Setup:
        return Setup(self.modules.roots, self.modules.has_changed, self.host.is_task_time)

    def eval(self, node: nodes.Expression, scope: Scope) -> Value:
        return HANDLERS[type(node)](self, node, scope)

    def run(self, block: nodes.Block, scope: Scope) -> int:
        self.steps -= len(block)
        statements = iter(block)
        for statement in statements:
            ending: int | Sequel = HANDLERS[type(statement)](self, statement, scope)
            if ending:
                if not isinstance(ending, int):
                    return ending(tuple(statements))
                return self.go_on(ending, statements, scope) if ending & GOES_ON else ending
        return 0

    def go_on(self, ending: int, statements: Iterable[nodes.Statement], scope: Scope) -> int:
        """Run what follows a statement that may have left its block."""
        if ending & GOES_ON and (rest := tuple(statements)):
            return self.branch(
                scope, UNWRITTEN_TEST, partial(self._run_rest, rest, scope, self.doubt), partial(int, ending & ~GOES_ON)
            )
        return ending

    def _run_rest(self, block: nodes.Block, scope: Scope, doubt: Doubt) -> int:
        """What follows a `return` that may be taken is as doubtful as that is, and kept out by the same tests."""
        if scope.exits and not self.loops:
            self.doubt = max(doubt, *(each for each, _ in scope.exits))
            self.choices += tuple(choice for _, choices in scope.exits[-8:] for choice in choices[-3:])
        return self.run(block, scope)

    def spend(self, steps: int = 1) -> None:
        self.steps -= steps
        if self.heap.copied > 63:
            self.steps -= self.heap.copied >> 6
            self.heap.copied &= 63
        if self.steps < 0:
            raise Exhausted("it takes too many steps" if self.is_in_task else f"it takes more than {MAX_STEPS:,} steps")

    def gives_up(self, span: Span) -> bool:
        """Whether to leave out what would be one more guess among too many. Nested guesses multiply."""
        if self.guesses <= MAX_GUESSES or not self.guard:
            return False
        if not self.record.has_given_up:
            reason = "too many conditions that are not known lie inside each other"
            self.note(Gap(reason, self.moment(span)))
            self.record.has_given_up = True
        if not self.is_in_task:
            self.host.lose_track(self, "too many conditions are not known")
            self.is_adrift = True
        return True

    def change(self, what: Changed) -> None:
        """The code alters these in a way that cannot be followed, which may supply what seems to be missing."""
        if not self.is_in_task:
            self.modules.has_changed |= {what}

    # Forks.

    def under(self, kind: Literal["test", "round", "option", "try", "except"]) -> Guard:
        """The guard, with one more condition that has no text."""
        return self.guard | {Condition(next(_arm_numbers), kind)}

    def attempt(self, choice: Choice, arms: Iterable[Callable[[], T]]) -> list[tuple[T, Changes]]:
        """Run each arm from the same state. An arm that raises leaves no outcome, unless all do."""
        outcomes: list[tuple[T, Changes]] = []
        guard, doubt, choices, withheld, raised = self.guard, self.doubt, self.choices, self.withheld, None
        kind, test, _, first_holds = choice
        text, place = (test.text, test.span) if test else ("", None)
        inner = doubt if doubt >= Doubt.MUCH else max(doubt, choice.doubt(self.loops > 0, self.depth > 0))
        self.guesses += len(guard) >= NESTED
        fork, holds, survivors = next(_arm_numbers), first_holds, []
        in_each_arm: list[Withheld] = []
        for arm in arms:
            condition, holds = Condition(next(_arm_numbers), kind, text, holds, place, fork), not first_holds
            in_each_arm.append({})
            if arm is skip:
                outcomes.append((arm(), {}))
                survivors.append(condition)
                continue
            self.guard, self.doubt, self.choices = guard | {condition}, inner, (*choices, choice)
            self.withheld = in_each_arm[-1]
            self.heap.begin()
            try:
                result = arm()
            except Raised as error:
                self.risks += 1
                raised = error.with_traceback(None)  # which would tie this frame to itself, and keep all its values
                if error.is_slip and not self.catches(error.names):  # it was raised again, or not caught after all
                    self.note(error.failure)
                continue
            finally:
                changes = self.heap.undo()
                self.guard, self.doubt, self.choices, self.withheld = guard, doubt, choices, withheld
            outcomes.append((result, changes))
            survivors.append(condition)
        if raised and not outcomes:
            raise raised
        if kind == "test" and all(in_each_arm):
            self._report_common(in_each_arm)
        if survivors and kind != "except" and not (raised and self.handlers):
            self.host.rejoining(self, survivors)
        return outcomes

    def _report_common(self, in_each_arm: list[Withheld]) -> None:
        """What fails whichever way a test goes is no more doubtful than the test's own place."""
        for key, (failure, despite) in in_each_arm[0].items():
            if all(key in others for others in in_each_arm):
                self.report(failure._replace(site=failure.site._replace(guard=self.guard)), despite)

    def branch(self, scope: Scope, choice: Choice, *arms: Callable[[], int], widen: bool = False) -> int:
        """Run blocks of which only one really runs, and say how they may end."""
        self.open_loops += widen
        try:
            return self.settle(scope, self.attempt(choice, arms), widen)
        finally:
            self.open_loops -= widen

    def settle(self, scope: Scope, outcomes: Sequence[tuple[int, Changes]], widen: bool = False) -> int:
        endings, arms, staying = 0, [], None
        for ending, changes in outcomes:
            endings |= ending or GOES_ON
            arms.append(changes)
            if staying is None and ending != RETURNS:
                staying = changes
        for ending, changes in outcomes:
            if ending == RETURNS and staying is not None:  # its locals matter no more, except to closures
                changes[scope] = {**changes.get(scope, {}), **staying.get(scope, scope.data)}
        if any(arms):
            self.heap.merge(arms, widen)
        return 0 if endings == GOES_ON else endings

    def either(self, choice: Choice, *arms: Callable[[], Value]) -> Value:
        """Evaluate expressions of which only one really is."""
        values, changes = zip(*self.attempt(choice, arms), strict=True)
        if any(changes):
            self.heap.merge(changes)
        return join(*values)

    def each(self, value: Value, action: Callable[[Value], Value]) -> Value:
        """Act on each option of an Either. None is left out, and the action fails only if it fails for all."""
        return self._on_each(value.options, action) if type(value) is Either else action(value)

    def _on_each(self, values: tuple[Value, ...], action: Callable[[Value], Value]) -> Value:
        usable = [option for option in values if option is not None] or [None]
        outer = self.trying
        failures: list[Failure] = []

        def act(option: Value) -> Value:
            found: list[Failure] = []
            self.trying = self.depth, doubt, found
            try:
                return action(option)
            finally:
                self.trying = outer
                failures.extend(found[:1])

        doubt = self.doubt
        result = act(usable[0]) if len(usable) == 1 else self.either(OPTION, *(partial(act, each) for each in usable))
        if len(failures) == len(usable):
            self.report(failures[0]._replace(site=failures[0].site._replace(guard=self.guard)), Doubt.MUCH)
        return result

    def note_key(self, mapping: Dict, key: Value) -> None:
        if type(key) is str and key in self.host.watched_keys and (span := getattr(mapping.data, "spans", {}).get(key)):
            self.note(Use(span, "code", key))

    # New objects.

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


_POSITION = [name for name in (*Reporter.__slots__, *Machine.__slots__) if name != "is_adrift"]
_get_position = attrgetter(*_POSITION)
