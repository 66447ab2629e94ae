"""Library helpers that wrap, defer or generate the project's own code."""

from __future__ import annotations

from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.calls import awaited, bind, call_value, enter, opaque_result
from dagcheck.evaluate.containers import is_exact, iterate
from dagcheck.evaluate.control import Body, Manager, protect
from dagcheck.evaluate.definitions import Field, make_record
from dagcheck.evaluate.exceptions import caught_names
from dagcheck.evaluate.foreign import Native, name_of
from dagcheck.evaluate.library.registry import models
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.operators import binary
from dagcheck.evaluate.uncertainty import may_be_missing, present
from dagcheck.evaluate.values import MISSING, UNKNOWN, Class, Descriptor, Function, Instance, Scope, Value


@models("functools.partial")
def partial(m: Machine, given: Call) -> Value:
    function, fixed = given.get(0), given.with_args(given.args[1:])
    return Native(lambda m, call: call_value(m, function, call.over(fixed)), function)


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


@models("contextlib.contextmanager")
def context_manager(m: Machine, given: Call) -> Value:
    function = given.get(0)
    if type(function) is not Function:
        return UNKNOWN

    def make(m: Machine, call: Call) -> Value:
        def run(m: Machine, scope: Scope, body: Body) -> int:
            outside, endings = (m.trail, m.depth), []

            def at_yield(value: Value) -> None:
                inside = m.trail, m.depth
                m.trail, m.depth = outside
                try:
                    endings.append(body(value))
                finally:
                    m.trail, m.depth = inside

            generator = bind(m, function, call)
            generator.take_yield = at_yield
            running, m.running = m.running, {}  # nested uses of one manager are not recursion
            try:
                enter(m, generator, call.span)
            finally:
                m.running = running
            return endings[0] if endings else body(UNKNOWN)

        return Manager(run)

    return Native(make, function, binds=True)


@models("contextlib.suppress")
def suppress(m: Machine, call: Call) -> Value:
    caught = caught_names(tuple(call.args))
    return Manager(lambda m, scope, body: protect(m, scope, lambda: body(None), [(caught, lambda: 0)]))


models("contextlib.nullcontext")(lambda m, call: Manager(lambda m, scope, body: body(call.get(0))))
models("asyncio.run", "asyncio.get_event_loop().run_until_complete", "asyncio.new_event_loop().run_until_complete")(
    lambda m, call: awaited(call.get(0))
)
models("asyncio.gather")(lambda m, call: m.new_list((work := call.positional()).like(map(awaited, work))))
models("operator.rshift")(lambda m, call: binary(m, "RightShift", call.get(0), call.get(1), call.span))


@models("concurrent.futures.ThreadPoolExecutor().submit")
def submit(m: Machine, call: Call) -> Value:
    call_value(m, call.get(0), call.with_args(call.args[1:]))
    return opaque_result(m, None, call)


@models("dataclasses.dataclass", "pydantic.dataclasses.dataclass", "attr.s", "attr.dataclass")
@models(*(f"{package}.{name}" for package in ("attr", "attrs") for name in ("define", "frozen", "mutable")))
def dataclass(m: Machine, call: Call) -> Value:
    if not call.args:
        return Native(dataclass)
    if type(cls := call.args[0]) is Class:
        make_record(m, cls)
    return cls


@models("dataclasses.field", "attrs.field", "attr.field", "attr.ib", "pydantic.Field")
def field(m: Machine, call: Call) -> Value:
    default = call.get(0, "default", MISSING)
    factory = call.kwargs.get("default_factory") or call.kwargs.get("factory")
    return Field(MISSING if default is ... else default, factory, call.kwargs.get("init") is not False)


models("attrs.Factory", "attr.Factory")(lambda m, call: UNKNOWN)


@models("dataclasses.replace", "attrs.evolve", "attr.evolve")
def replace(m: Machine, call: Call) -> Value:
    record = call.get(0)
    if type(record) is not Instance or record.cls.fields is None:
        return opaque_result(m, None, call)
    return call_value(m, record.cls, call.with_args([]).over(Call(call.span, [], _fields(record))))


@models("dataclasses.asdict", "attrs.asdict", "attr.asdict")
def as_dict(m: Machine, call: Call) -> Value:
    record = call.get(0)
    if type(record) is not Instance or record.cls.fields is None or call.kwargs:
        return opaque_result(m, None, call)
    fields = _fields(record).items()
    return m.new_dict({name: UNKNOWN if type(value) is Instance else value for name, value in fields})


def _fields(record: Instance) -> dict[str, Value]:
    return {name: record.data.get(name, UNKNOWN) for name in record.cls.fields or ()}


@models("collections.namedtuple")
def named_tuple(m: Machine, call: Call) -> Value:
    name, given = call.get(0, "typename"), call.get(1, "field_names")
    names = given.replace(",", " ").split() if type(given) is str else iterate(m, given, call.span)
    if not all(type(each) is str for each in (name, *names)) or getattr(names, "is_loose", False):
        return UNKNOWN
    cls = Class(m.heap.now, name, {}, [UNKNOWN])
    cls.annotated = list(names)
    make_record(m, cls, is_tuple=True)
    return cls


models("types.SimpleNamespace", "argparse.Namespace")(lambda m, call: m.new_object(call.span, call.kwargs))
