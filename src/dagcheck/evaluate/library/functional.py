"""Library helpers that wrap, defer or generate the project's own code."""

from __future__ import annotations

from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.assignments import extend
from dagcheck.evaluate.binding import bind
from dagcheck.evaluate.calls import awaited, call_value, enter, opaque_result, resumed
from dagcheck.evaluate.classes.records import Field, Flavour, check_fields, make_record
from dagcheck.evaluate.control import Manager, protect
from dagcheck.evaluate.exceptions import Raised, caught_names
from dagcheck.evaluate.foreign import Foreign, Native, Partial, name_of
from dagcheck.evaluate.iterating import iterate
from dagcheck.evaluate.library.builtin import is_instance_of
from dagcheck.evaluate.library.collection_methods import copied
from dagcheck.evaluate.library.registry import models
from dagcheck.evaluate.loops import Body
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.mappings import is_exact
from dagcheck.evaluate.operators import binary
from dagcheck.evaluate.uncertainty import join, may_be_missing, present
from dagcheck.evaluate.values import (
    MISSING,
    UNKNOWN,
    Class,
    Descriptor,
    Dict,
    Function,
    Instance,
    Items,
    List,
    Outside,
    Scope,
    Value,
)
from dagcheck.snapshot.sites import Span


@models("functools.partial")
def partial(m: Machine, given: Call) -> Value:
    function, fixed = given.get(0), given.with_args(given.args[1:])
    result = Partial(lambda m, call: call_value(m, function, call.over(fixed)), function)
    result.fixed = fixed
    return result


@models("functools.wraps")
def wraps(m: Machine, given: Call) -> Value:
    return Native(lambda m, call: update_wrapper(m, call.with_args([call.get(0), given.get(0, "wrapped")])))


@models("functools.update_wrapper")
def update_wrapper(m: Machine, call: Call) -> Value:
    if type(wrapper := call.get(0)) is Function:
        m.heap.own(wrapper).update(__name__=name_of(call.get(1)), __wrapped__=call.get(1))
    return wrapper


@models("functools.lru_cache", "functools.cache")
def cached(m: Machine, given: Call) -> Value:
    function, results = given.get(0), m.new_dict({})
    if function is None or type(function) is int:
        return Native(cached)

    def remembered(m: Machine, call: Call) -> Value:
        key = (*call.args, *call.kwargs.items())
        if not is_exact(key):
            return call_value(m, function, call)
        value = results.data.get(key, MISSING)
        if may_be_missing(value):
            value = present(value, call_value(m, function, call))
            m.heap.own(results)[key] = value
        return value

    return Native(remembered, function, binds=True)


models("functools.cached_property", "cached_property.cached_property", "airflow.compat.functools.cached_property")(
    lambda m, call: Descriptor("cached", call.get(0))
)


class Dispatcher(Foreign):
    """A function under `@singledispatch`, or a method under `@singledispatchmethod`."""

    is_callable = True

    def __init__(self, m: Machine, default: Value, is_method: bool = False) -> None:
        self.default = default
        self.binds = is_method
        self.registered = m.new_list(())  # of (class, function)

    def get(self, m: Machine, name: str, span: Span) -> Value:
        return Native(self.register) if name == "register" else name_of(self.default) if name == "__name__" else UNKNOWN

    def register(self, m: Machine, call: Call) -> Value:
        kind, function = call.get(0), call.get(1, "func")
        if type(kind) is Function:
            annotation, function = next(iter(kind.code.annotations.values()), None), kind
            with m.silenced():
                kind = m.eval(annotation, function.closure) if annotation else UNKNOWN
        elif function is None:
            return Native(lambda m, later: self.register(m, call.with_args([kind, later.get(0)])))
        m.heap.own(self.registered).append((kind, function))
        return function

    def call(self, m: Machine, call: Call) -> Value:
        answers = [
            (is_instance_of(m, call.get(int(self.binds)), kind), function) for kind, function in self.registered.data
        ]
        fitting = [function for answer, function in answers if answer is not False]
        is_sure = any(answer for answer, _ in answers)
        return call_value(m, join(*fitting, *() if is_sure else (self.default,)), call)


models("functools.singledispatch")(lambda m, call: Dispatcher(m, call.get(0)))
models("functools.singledispatchmethod")(
    lambda m, call: Dispatcher(m, call.get(0), is_method=True) if type(call.get(0)) is Function else UNKNOWN
)


@models("contextlib.contextmanager")
def context_manager(m: Machine, given: Call) -> Value:
    function = given.get(0)
    if type(function) is not Function:
        return UNKNOWN

    def make(m: Machine, call: Call) -> Value:
        def run(m: Machine, scope: Scope, body: Body) -> int:
            endings: list[int] = []

            def run_body(value: Value, inner_handlers: tuple[frozenset[str], ...]) -> None:
                m.handlers = inner_handlers  # what the body raises comes out at the `yield`
                endings.append(0)
                endings[-1] = body(value)

            def at_yield(value: Value, flags: Items) -> bool:
                resume(value, m.handlers)
                return True

            resume, generator = resumed(m, run_body), bind(m, function, call)
            generator.take_yield = at_yield
            running, m.running = m.running, {}  # nested uses of one manager are not recursion
            try:
                enter(m, generator, call.span)
            finally:
                m.running = running
            return endings[0] if endings else body(UNKNOWN)

        return Manager(run)

    return Native(make, function, binds=True)


class Suppress(Manager):
    def __init__(self, caught: frozenset[str]) -> None:
        super().__init__(lambda m, scope, body: protect(m, scope, lambda: body(None), [(caught, lambda: 0)]))
        self.caught = caught


models("contextlib.suppress")(lambda m, call: Suppress(caught_names(tuple(call.args))))


class ExitStack(Manager):
    """Of what it enters, only `suppress` is followed."""

    def __init__(self) -> None:
        super().__init__(self._run)
        self._caught: frozenset[str] | None = None  # outside its `with`, nothing would catch

    def get(self, m: Machine, name: str, span: Span) -> Value:
        return Native(self._enter) if name == "enter_context" else Outside(f"contextlib.ExitStack().{name}")

    def _enter(self, m: Machine, call: Call) -> Value:
        if isinstance(manager := call.get(0), Suppress) and self._caught is not None:
            self._caught |= manager.caught
            m.handlers = (*m.handlers, manager.caught)
        return opaque_result(m, None, call)

    def _run(self, m: Machine, scope: Scope, body: Body) -> int:
        m.host.entering(m, Outside("contextlib.ExitStack()"), m.at)
        handlers, self._caught = m.handlers, frozenset()
        try:
            return body(self)
        except Raised as error:
            if self._caught.isdisjoint(error.names):
                raise
            return 0
        finally:
            m.handlers, self._caught = handlers, None


models("contextlib.ExitStack")(lambda m, call: ExitStack())
models("contextlib.nullcontext")(lambda m, call: Manager(lambda m, scope, body: body(call.get(0))))
models("asyncio.run", "asyncio.get_event_loop().run_until_complete", "asyncio.new_event_loop().run_until_complete")(
    lambda m, call: awaited(call.get(0))
)
models("asyncio.gather")(lambda m, call: m.new_list((work := call.positional()).like(map(awaited, work))))
models("operator.add", "operator.concat")(lambda m, call: binary(m, "Add", call.get(0), call.get(1), call.span))
models("operator.rshift")(lambda m, call: binary(m, "RightShift", call.get(0), call.get(1), call.span))


@models("operator.iadd", "operator.iconcat")
def add_in_place(m: Machine, call: Call) -> Value:
    if type(first := call.get(0)) is not List:
        return opaque_result(m, None, call)
    extend(m, first, call.get(1), call.span)
    return first


@models("concurrent.futures.ThreadPoolExecutor().submit")
def submit(m: Machine, call: Call) -> Value:
    call_value(m, call.get(0), call.with_args(call.args[1:]))
    return opaque_result(m, None, call)


def _record_decorator(flavour: Flavour, *origins: str) -> None:
    @models(*origins)
    def decorate(m: Machine, given: Call) -> Value:
        if not given.args:
            return Native(lambda m, call: decorate(m, call.over(given)))
        if type(cls := given.args[0]) is Class:
            options = given.kwargs
            make_record(m, cls, flavour, options.get("kw_only") is True, options.get("init") is not False)
            if flavour == "dataclass":
                cls.is_frozen = options.get("frozen") is True
                check_fields(m, cls, given)
        return cls


_record_decorator("dataclass", "dataclasses.dataclass")
_record_decorator("pydantic", "pydantic.dataclasses.dataclass")
_record_decorator("attrs", "attr.s", "attr.dataclass")
_record_decorator(
    "attrs", *(f"{package}.{name}" for package in ("attr", "attrs") for name in ("define", "frozen", "mutable"))
)


@models("dataclasses.field", "attrs.field", "attr.field", "attr.ib", "pydantic.Field")
def field(m: Machine, call: Call) -> Value:
    default, options = call.get(0, "default", MISSING), call.kwargs
    made = Field(MISSING if default is ... else default, options.get("default_factory") or options.get("factory"))
    made.is_parameter = options.get("init") is not False
    made.is_keyword_only = options["kw_only"] is True if "kw_only" in options else None
    made.is_opaque = not options.keys().isdisjoint(("alias", "validation_alias", "converter"))
    return made


models("attrs.Factory", "attr.Factory")(lambda m, call: UNKNOWN)


@models("dataclasses.replace", "attrs.evolve", "attr.evolve")
def replace(m: Machine, call: Call) -> Value:
    record = call.get(0)
    if type(record) is not Instance or record.cls.fields is None:
        return opaque_result(m, None, call)
    kept = {name: value for name, value in _fields(record).items() if record.cls.fields[name].is_parameter}
    return call_value(m, record.cls, call.with_args([]).over(Call(call.span, [], kept)))


@models("dataclasses.asdict", "attrs.asdict", "attr.asdict")
def as_dict(m: Machine, call: Call) -> Value:
    record = call.get(0)
    if type(record) is not Instance or record.cls.fields is None or call.kwargs:
        return opaque_result(m, None, call)
    return _as_plain(m, record, depth=12)


def _as_plain(m: Machine, value: Value, depth: int) -> Value:
    """A deep copy, with a dict for each dataclass in it."""
    if not depth:
        return UNKNOWN
    if type(value) is List:
        return m.new_list(value.data.like(_as_plain(m, item, depth - 1) for item in value.data))
    if type(value) is tuple:
        return tuple(_as_plain(m, item, depth - 1) for item in value)
    is_record = type(value) is Instance and value.cls.fields is not None and value.core is None
    if not is_record and type(value) is not Dict:
        return copied(m, value, depth)
    m.spend(1 + len(entries := _fields(value) if is_record else value.data) // 8)
    return m.new_dict({key: _as_plain(m, entry, depth - 1) for key, entry in entries.items()})


def _fields(record: Instance) -> dict[str, Value]:
    fields = record.cls.fields or {}
    return {name: record.data.get(name, UNKNOWN) for name, field in fields.items() if field.is_stored}


@models("collections.namedtuple")
def named_tuple(m: Machine, call: Call) -> Value:
    name, given = call.get(0, "typename"), call.get(1, "field_names")
    names = given.replace(",", " ").split() if type(given) is str else iterate(m, given, call.span)
    if (
        not all(type(each) is str for each in (name, *names))
        or getattr(names, "is_loose", False)
        or len(call.args + list(call.kwargs)) > 2
    ):
        return UNKNOWN
    cls = Class(m.heap.now, name, {}, [UNKNOWN])
    cls.annotated = dict.fromkeys(names)
    make_record(m, cls, "tuple")
    return cls


models("types.SimpleNamespace", "argparse.Namespace")(lambda m, call: m.new_object(call.span, call.kwargs))
# What these make has the attributes that it is given, which the index cannot list.
models("threading.local", *(f"enum.{name}" for name in ("Enum", "IntEnum", "StrEnum", "Flag", "IntFlag")))(
    lambda m, call: opaque_result(m, None, call)
)
