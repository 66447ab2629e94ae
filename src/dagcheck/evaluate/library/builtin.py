"""Builtins that look at objects, scopes and the process."""

from __future__ import annotations

import builtins
from collections.abc import Callable

from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.attributes import (
    TYPE_NAMES,
    Super,
    find_attribute,
    get_attribute,
    set_attribute,
    store_attribute,
)
from dagcheck.evaluate.calls import apply, initialise, instantiate, opaque_result, special
from dagcheck.evaluate.comparison import known, truth
from dagcheck.evaluate.contents import escape, marks_of
from dagcheck.evaluate.control import deliberately, protect
from dagcheck.evaluate.describing import advice, describe, is_placeholder
from dagcheck.evaluate.exceptions import ancestry
from dagcheck.evaluate.foreign import Foreign
from dagcheck.evaluate.formatting import format_value, to_text
from dagcheck.evaluate.iterating import iterate
from dagcheck.evaluate.library.registry import CONSTANTS, models
from dagcheck.evaluate.machine import Machine, skip
from dagcheck.evaluate.mappings import keys_of, put
from dagcheck.evaluate.uncertainty import join, may_be_missing, options, present
from dagcheck.evaluate.values import (
    CONSTANT_TYPES,
    FLAG,
    MISSING,
    REST,
    TEXT,
    UNKNOWN,
    Attributes,
    Bound,
    Class,
    ClassBody,
    Descriptor,
    Dict,
    Either,
    Function,
    Instance,
    Iterator,
    List,
    Mark,
    Module,
    Outside,
    Scope,
    Unknown,
    Value,
    core,
    is_view,
)
from dagcheck.snapshot.sites import Span

models("print", "warnings.warn")(lambda m, call: None)
models("str")(lambda m, call: to_text(m, call.get(0, "object", ""), call.span) if len(call.args) < 2 else TEXT)
models("repr")(lambda m, call: format_value(m, call.get(0), "r", "", call.span))
models("format")(lambda m, call: format_value(m, call.get(0), None, call.get(1, "", ""), call.span))
models("bool")(lambda m, call: known(truth(m, call.get(0))))
models("globals")(lambda m, call: m.caller.module.scope)
models("object")(lambda m, call: Foreign())
models("typing.cast")(lambda m, call: call.get(1, "val"))
models("property", "abc.abstractproperty")(
    lambda m, call: Descriptor("property", call.get(0, "fget"), call.get(1, "fset"))
)
models("classmethod")(
    lambda m, call: UNKNOWN if type(call.get(0)) is Descriptor else Descriptor("classmethod", call.get(0))
)
models("staticmethod")(lambda m, call: Descriptor("staticmethod", call.get(0)))


def _exception(name: str) -> None:
    models(name)(lambda m, call: Outside(f"builtins.{name}()", given=call))


for _name, _builtin in vars(builtins).items():
    if isinstance(_builtin, type) and issubclass(_builtin, BaseException):
        _exception(_name)


@models("locals", "vars")
def names(m: Machine, call: Call) -> Value:
    owner = call.get(0, default=m.caller)
    if type(owner) is Module or owner is m.caller.module.scope:
        return getattr(owner, "scope", owner)
    if type(owner) is Instance and owner.core is None:
        return Attributes(owner)
    if type(owner) is ClassBody:
        return owner
    return m.new_dict(owner.data) if isinstance(owner, Scope) else UNKNOWN


@models("len")
def length(m: Machine, call: Call) -> Value:
    value = call.get(0)
    if method := special(value, "__len__"):
        return apply(m, method, call.span)
    if type(value := core(value)) in (str, bytes, tuple):
        return len(value)
    if is_placeholder(value):
        return m.fail("TypeError", call.span, f"{describe(value)} has no length", advice(value))
    if isinstance(value, Foreign) or type(value) is Iterator:
        return UNKNOWN
    if type(value) is Either:
        return m.each(value, lambda option: length(m, call.with_args([option])))
    items = value.data if type(value) is List else keys_of(value) if isinstance(value, Dict) else None
    items = iterate(m, value, call.span) if items is None else items
    return UNKNOWN if items.is_loose else len(items)


@models("super")
def parent(m: Machine, call: Call) -> Value:
    if len(call.args) == 2:
        return Super(call.args[0], call.args[1]) if type(call.args[0]) is Class else UNKNOWN
    scope: Scope | None = m.caller
    while scope and not (scope.function and scope.function.body):
        scope = scope.parent
    body = scope and scope.function and scope.function.body
    return Super(body.built, scope.receiver) if scope and body and hasattr(body, "built") else UNKNOWN


@models("builtins.type.__call__")
def call_class(m: Machine, call: Call) -> Value:
    return instantiate(m, cls, call.with_args(call.args[1:])) if type(cls := call.get(0)) is Class else UNKNOWN


@models("object.__new__", "builtins.type.__new__")
def new_instance(m: Machine, call: Call) -> Value:
    if len(call.args) == 4 and type(namespace := call.args[3]) is Dict:  # a metaclass makes its class
        return namespace.data.get("__class__", UNKNOWN)
    if type(cls := call.get(0)) is not Class:
        return UNKNOWN
    instance = Instance(m.heap.now, cls, m.site(call.span))
    is_record = any(each.fields is not None for each in cls.own_mro)
    if is_record and (call.args[1:] or call.kwargs or call.is_open):  # a named tuple gets its items here
        initialise(m, instance, call.with_args(call.args[1:]), after=None)
    return instance


@models("type")
def type_of(m: Machine, call: Call) -> Value:
    value = call.get(0)
    if len(call.args) == 3:
        return opaque_result(m, None, call)
    may_be_no_list = type(value) is List and (value.data.is_loose or value.data.is_view)
    stands_in = may_be_no_list or getattr(value, "factory", None) is not None
    if type(value) in TYPE_NAMES and not stands_in:
        return Outside(TYPE_NAMES[type(value)])
    return value.cls if type(value) is Instance else UNKNOWN


@models("inspect.isabstract")
def is_abstract(m: Machine, call: Call) -> Value:
    is_known = type(cls := call.get(0)) is Class and not (cls.base or cls.is_open)
    return bool(cls.undefined()) if is_known else FLAG


@models("callable")
def is_callable(m: Machine, call: Call) -> Value:
    return known(can_be_called(call.get(0)))


def can_be_called(value: Value) -> bool | None:
    if type(value) is Either:
        answers = set(map(can_be_called, value.options))
        return answers.pop() if len(answers) == 1 else None
    if isinstance(value, Unknown):
        return None if value.kind == "any" else False
    if type(value) is Instance:
        return True if special(value, "__call__") else None if value.cls.base else False
    return value.is_callable if isinstance(value, Foreign) else type(value) in (Function, Bound, Class, Descriptor)


@models("isinstance")
def is_instance(m: Machine, call: Call) -> Value:
    kinds = call.get(1) if type(call.get(1)) is tuple else (call.get(1),)
    results = []
    for value in options(call.get(0)):
        answers = {is_instance_of(m, value, kind) for kind in kinds}
        results.append(True if True in answers else UNKNOWN if None in answers else False)
    return join(*results)


_NUMBERS = {"builtins.int()": 0, "builtins.float()": 0.0}  # one of the type that each conversion gives


def is_instance_of(m: Machine, value: Value, kind: Value) -> bool | None:
    if type(kind) is Class and (kind.is_protocol or kind.is_open):
        return True if type(value) is Instance and kind in value.cls.mro else None
    if type(kind) is Class:
        return (
            kind in value.cls.mro if type(value) is Instance else None if isinstance(value, (Unknown, Class)) else False
        )
    if type(kind) is not Outside or type(value) is Either or is_view(value):
        return None
    if type(value) is Instance and value.core is None:
        return None if value.cls.base or not kind.origin.startswith("builtins.") else kind.name == "object"
    if type(value) is Instance and not kind.origin.startswith("builtins."):  # its base may be more than its core
        is_base = any(getattr(base, "origin", "") == kind.origin for base in value.cls.library_bases)
        return is_base or is_instance_of(m, value.core, kind) or None
    if isinstance(value := core(value), Foreign):
        return value.is_a(kind)
    if type(value) in (Function, Bound, Class, Module):
        return False if kind.origin in TYPE_NAMES.values() else None
    if type(value) is Outside and value.origin in _NUMBERS:
        value = _NUMBERS[value.origin]
    name = "builtins.str" if getattr(value, "kind", "any") in ("text", "filled") else TYPE_NAMES.get(type(value))
    if name is None or name == kind.origin:
        return None if name is None else True
    if kind.origin.startswith("builtins.") and isinstance(real := getattr(builtins, kind.name, None), type):
        if type(value) in CONSTANT_TYPES:
            return isinstance(value, real)
        return None if real in (tuple, frozenset) and type(value) is not Dict else real is object
    if kind.origin in TYPE_NAMES.values() and name.startswith("builtins.") and not kind.origin.startswith("types."):
        return False
    # Abstract types and subclasses are not worth telling apart; any other library's class is not a builtin.
    return (
        None
        if kind.origin.startswith(
            ("collections.", "typing.", "numbers.", "datetime.", "pendulum.", "pathlib.", "os.", "six.", "types.")
        )
        else False
    )


@models("getattr")
def get(m: Machine, call: Call) -> Value:
    owner, default = call.get(0), call.get(2, default=MISSING)
    if type(name := core(call.get(1))) is not str:
        return Unknown(marks_of(owner))
    if default is MISSING:
        return get_attribute(m, owner, name, call.span)
    return present(_try_attribute(m, owner, name, call.span), default)


def _try_attribute(m: Machine, owner: Value, name: str, span: Span) -> Value:
    """A property or `__getattr__` says that there is no such attribute by raising."""
    found = m.new_dict({"": MISSING})

    def look() -> int:
        value = find_attribute(m, owner, name, span)
        m.heap.own(found)[""] = join(value, MISSING) if None in options(owner) and not hasattr(None, name) else value
        return 0

    if not isinstance(owner, (Instance, Module, Either, Outside, Foreign, *CONSTANT_TYPES)):
        look()
    else:
        protect(m, m.caller, look, [(frozenset(["AttributeError"]), skip)])
    value = found.data[""]
    if value is MISSING and m.is_in_task and type(owner) in (Instance, Class, Module):
        value = UNKNOWN  # other task code may have set it
    return join(value, MISSING) if isinstance(value, Unknown) else value


@models("hasattr")
def has(m: Machine, call: Call) -> Value:
    owner, name = call.get(0), call.get(1)
    if type(name) is not str or type(owner) not in (Instance, Class, Module, type(None)):
        return UNKNOWN
    value = _try_attribute(m, owner, name, call.span)
    return False if value is MISSING else FLAG if may_be_missing(value) else True


models("setattr")(lambda m, call: _store(m, call, set_attribute))
models("object.__setattr__")(lambda m, call: _store(m, call, store_attribute))


def _store(m: Machine, call: Call, action: Callable[[Machine, Value, str, Value, Span], None]) -> None:
    owner, name, value = call.get(0), core(call.get(1)), call.get(2)
    if type(name) is str:
        action(m, owner, name, value, call.span)
    elif type(owner) is Module:
        put(m, owner.scope, name, value)
    else:
        escape([owner, value])
        if type(owner) is Outside and owner.origin == "builtins":
            m.change("builtins")
        if type(owner) in (Instance, Class):
            data = m.heap.own(owner)
            data.update(
                {key: join(old, UNKNOWN) for key, old in data.items() if type(old) is not Function} | {REST: UNKNOWN}
            )


@models("exec", "eval")
def run_text(m: Machine, call: Call) -> Value:
    for scope in (m.caller, m.caller.module.scope) if not m.is_in_task else (m.caller,):
        m.heap.own(scope)[REST] = UNKNOWN
    m.host.lose_track(m, "code is run from a string")
    return opaque_result(m, None, call)


@models("sys.exit", "exit", "quit")
def leave(m: Machine, call: Call) -> Value:
    raise deliberately(m, ancestry("SystemExit"), call.span)


@models("os.getenv", "os.environ.get")
def environment(m: Machine, call: Call) -> Value:
    default = call.get(1, "default")
    return TEXT if type(default) is str else Unknown(marks_of(default))


@models("hash")
def hashed(m: Machine, call: Call) -> Value:
    """Python salts the hash of a string afresh in each process."""
    value = call.get(0)
    is_salted = type(value) in (str, bytes) or getattr(value, "kind", "any") in ("text", "filled")
    return Unknown((Mark("unstable", "hash", m.moment(call.span)),) if is_salted else marks_of(value))


models("gettext.install")(lambda m, call: m.change("builtins"))
CONSTANTS.update({"sys.version_info.major": 3, "six.PY2": False, "six.PY3": True})
