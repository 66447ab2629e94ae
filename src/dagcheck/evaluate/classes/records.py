"""Dataclasses and their like, whose constructor is made from their annotations."""

from __future__ import annotations

from functools import partial
from itertools import pairwise
from typing import Literal

from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.binding import checked
from dagcheck.evaluate.calls import apply, special
from dagcheck.evaluate.classes.coercion import coerced, words_of
from dagcheck.evaluate.describing import describe
from dagcheck.evaluate.foreign import Foreign, Native
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.uncertainty import join, may_be_missing, present
from dagcheck.evaluate.values import MISSING, REST, UNKNOWN, Class, Dict, Instance, List, Unknown, Value
from dagcheck.signatures import Signature

Flavour = Literal["dataclass", "tuple", "attrs", "pydantic"]
RECORD_BASES: dict[str, Flavour] = {
    "typing.NamedTuple": "tuple",
    "pydantic.BaseModel": "pydantic",
    "pydantic.v1.BaseModel": "pydantic",
    "msgspec.Struct": "attrs",
}


class Field(Foreign):
    """What `dataclasses.field` and its like return, and what an annotation stands for."""

    def __init__(self, default: Value = MISSING, factory: Value = None) -> None:
        self.default = default
        self.factory = factory
        self.is_parameter = True
        self.is_keyword_only: bool | None = None  # None leaves it to the class
        self.is_stored = True  # an InitVar is only passed on to `__post_init__`
        self.is_opaque = False  # it has an alias or a converter
        self.owner: Class | None = None


def make_record(m: Machine, cls: Class, flavour: Flavour, is_keyword_only: bool = False, has_init: bool = True) -> None:
    fields: dict[str, Field] = {}
    for ancestor in reversed(cls.mro[1:]):
        fields.update(ancestor.fields or {} if type(ancestor) is Class else {})
    for name in cls.annotated or [name for name, value in cls.data.items() if type(value) is Field]:
        words = words_of(cls.annotated.get(name))
        if "KW_ONLY" in words:
            is_keyword_only = True
        elif "ClassVar" not in words:
            default = cls.find(name)
            field = fields[name] = default if type(default) is Field else Field(default)
            field.is_stored, field.owner = "InitVar" not in words, cls
            field.is_keyword_only = is_keyword_only if field.is_keyword_only is None else field.is_keyword_only
    cls.fields = fields
    own = m.heap.own(cls)
    if has_init:
        own.setdefault("__init__", Native(partial(_initialise, cls, fields, _signature(fields), flavour), binds=True))
    own.update({name: present(value.default, UNKNOWN) for name, value in own.items() if type(value) is Field})


def check_fields(m: Machine, cls: Class, decoration: Call) -> None:
    """What `@dataclass` refuses."""
    fields: dict[str, Field] = cls.fields or {}
    for name, field in fields.items():
        default = field.default  # a list that is not exact may stand for a tuple, and a set for a frozenset
        is_mutable = type(default) is Dict or (
            type(default) is List and not (default.data.is_loose or default.data.shuffle)
        )
        if is_mutable and field.owner is cls and field.is_stored:
            help = "write `field(default_factory=...)`"
            m.fail(
                "ValueError",
                decoration.span,
                f"the default of `{name}` is {describe(default)}, which a dataclass refuses",
                help,
            )
    signature = _signature(fields)
    is_known = not (cls.base or decoration.is_open) and decoration.kwargs.keys().isdisjoint(("init", "kw_only"))
    for earlier, later in pairwise(signature.positional) if is_known else ():
        if (
            later in signature.required
            and not isinstance(fields[earlier].default, Unknown)
            and earlier not in signature.required
        ):
            message = f"`{later}` has no default, so it cannot follow `{earlier}`, which has one"
            m.fail("TypeError", decoration.span, message, "move it up, or give it a default")


def _signature(fields: dict[str, Field]) -> Signature:
    parameters = {name: field for name, field in fields.items() if field.is_parameter}
    return Signature(
        tuple(name for name, field in parameters.items() if not field.is_keyword_only),
        tuple(parameters),
        tuple(name for name, field in parameters.items() if field.default is MISSING and field.factory is None),
    )


def _initialise(
    cls: Class, fields: dict[str, Field], signature: Signature, flavour: Flavour, m: Machine, call: Call
) -> None:
    instance = call.get(0)
    if type(instance) is not Instance or (flavour == "tuple" and instance.core is not None):
        return
    call = call.with_args(call.args[1:])
    if REST in cls.data:  # it may have been given defaults
        call = call.opened()
    if flavour == "tuple" or (flavour == "dataclass" and not cls.base):  # a library's dataclass adds its own fields
        call = checked(m, cls.name, signature, call)
    elif flavour != "pydantic" and (cls.base or not call.kwargs.keys() <= fields.keys()):
        call = Call(call.span, [] if cls.base else call.args, call.kwargs, is_open=True)
    given = dict(zip(signature.positional, call.args, strict=False)) | call.kwargs
    values, passed_on = {}, []
    for name, field in fields.items():
        values[name] = _value(m, given.get(name, MISSING), field, call)
        if not field.is_stored:
            passed_on.append(name)
    if flavour == "pydantic":
        m.risks += 1
        has_validators = _has_validators(instance.cls)
        for name, field in fields.items():
            if has_validators or name in given:
                values[name] = UNKNOWN if has_validators else coerced(m, values[name], field.owner, name, call.span)
    m.heap.own(instance).update(
        {name: values[name] for name in values if name not in passed_on} if passed_on else values
    )
    if flavour == "tuple":
        instance.core = tuple(values.values())
    if flavour == "attrs":  # a default may come from a decorated method
        m.heap.expose(instance)
    for hook in ("__post_init__", "__attrs_post_init__", "model_post_init"):
        if method := special(instance, hook):
            apply(m, method, call.span, *map(values.get, passed_on))


def _has_validators(cls: Class) -> bool:
    """What pydantic's decorators make of a method is all that a model holds of the library's own."""
    members = (value for ancestor in cls.own_mro for value in ancestor.data.values())
    return any(isinstance(member, Unknown) and "validator" in getattr(member, "origin", "") for member in members)


def _value(m: Machine, given: Value, field: Field, call: Call) -> Value:
    if field.is_opaque:
        return UNKNOWN
    if not may_be_missing(given):
        return given
    default = present(field.default, UNKNOWN) if field.factory is None else apply(m, field.factory, call.span)
    return present(given, join(default, UNKNOWN) if call.is_open else default)
