"""`def` and `class`, with the classes whose constructor or members Python writes for them."""

from __future__ import annotations

from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.assignments import assign
from dagcheck.evaluate.calls import apply, call_value, special
from dagcheck.evaluate.expressions import evaluate_items
from dagcheck.evaluate.foreign import Foreign, Native
from dagcheck.evaluate.machine import Machine, handles
from dagcheck.evaluate.uncertainty import join, options, present
from dagcheck.evaluate.values import (
    MISSING,
    UNKNOWN,
    Class,
    ClassBody,
    Descriptor,
    Function,
    Instance,
    Outside,
    Scope,
    Unknown,
    Value,
    enclosing,
)
from dagcheck.model import Span
from dagcheck.syntax import nodes

# Bases that add no behaviour that matters here.
_PLAIN_BASES = ("builtins.object", "abc.ABC", "typing.Generic", "typing.Protocol", "typing_extensions.Protocol")
_RECORD_BASES = ("typing.NamedTuple", "pydantic.BaseModel", "pydantic.v1.BaseModel", "msgspec.Struct")
_ENUM_BASES = {"enum.Enum": False, "enum.Flag": False, "enum.IntFlag": True, "enum.IntEnum": True, "enum.StrEnum": True}


class Field(Foreign):
    """What `dataclasses.field` and its like return."""

    def __init__(self, default: Value, factory: Value, is_parameter: bool) -> None:
        self.default = default
        self.factory = factory
        self.is_parameter = is_parameter


@handles(nodes.Define)
def define(m: Machine, node: nodes.Define, scope: Scope) -> None:
    decorators = [(m.eval(decorator.value, scope), decorator.span) for decorator in node.decorators]
    value = m.eval(node.definition, scope)
    for decorator, span in reversed(decorators):
        decorated = apply(m, decorator, span, value)
        # A library's class decorator nearly always returns the class.
        value = value if type(value) is Class and isinstance(decorated, Unknown) else decorated
    assign(m, node.target, value, scope, node.span)


@handles(nodes.Class)
def define_class(m: Machine, node: nodes.Class, scope: Scope) -> Value:
    name, span = node.name, node.span
    bases = [_one_base(base) for base in evaluate_items(m, node.bases, scope, span)]
    keywords = {keyword.name: m.eval(keyword.value, scope) for keyword in node.keywords if keyword.name}
    metaclass = keywords.pop("metaclass", None)
    for base in bases:
        if type(base) is Outside:
            m.note_use(base.marks, "base-class", name)
    body = ClassBody(m.heap.now, {}, enclosing(scope), scope.module)
    body.annotated = []
    m.run(node.body, body)
    origins = {base.origin.removesuffix("[]") for base in bases if type(base) is Outside}
    if origins & {"typing.TypedDict", "typing_extensions.TypedDict"}:
        return Outside("builtins.dict")
    kept = [base for base in bases if type(base) is not Outside or not base.origin.startswith(_PLAIN_BASES)]
    cls = body.built = Class(m.heap.now, name, dict(body.data), _linearise(kept))
    cls.bases, cls.annotated = kept, body.annotated
    ancestors = {ancestor.origin for ancestor in cls.mro if type(ancestor) is Outside}
    if ancestors & _ENUM_BASES.keys():
        _make_members(m, cls, ancestors, span)
    elif ancestors.intersection(_RECORD_BASES):
        make_record(m, cls, is_tuple="typing.NamedTuple" in ancestors)
    if (hook := cls.find("__init_subclass__", after=cls)) is not MISSING:
        call_value(m, hook, Call(span, [cls], keywords))
    m.record.classes.append(cls)
    _tell_metaclass(m, cls, metaclass or cls.find("<metaclass>"), tuple(bases), span)
    return cls


def _tell_metaclass(m: Machine, cls: Class, metaclass: Value, bases: tuple[Value, ...], span: Span) -> None:
    """Let a project's metaclass see the class, as a registry does. What it makes of the class is not followed."""
    if type(metaclass) is Class:
        m.heap.own(cls)["<metaclass>"] = metaclass
        namespace = m.new_dict({**cls.data, "__class__": cls})
        for name, first in (("__new__", metaclass), ("__init__", cls)):
            if (method := metaclass.find(name)) is not MISSING:
                apply(m, method, span, first, cls.name, bases, namespace)


def _one_base(base: Value) -> Value:
    """A base that `try: import` left in doubt is taken as the first class that it may be."""
    return next((option for option in options(base) if type(option) in (Class, Outside)), UNKNOWN)


def _linearise(bases: list[Value]) -> list[Value]:
    """Depth first, with a shared ancestor in its last position, which agrees with C3 on all but exotic hierarchies."""
    every = [ancestor for base in bases for ancestor in (base.mro if type(base) is Class else [base])]
    last = {getattr(ancestor, "origin", ancestor): index for index, ancestor in enumerate(every)}
    return [every[index] for index in sorted(last.values())]


def _make_members(m: Machine, cls: Class, ancestors: set[str], span: Span) -> None:
    is_text = bool(ancestors & {"enum.StrEnum", "builtins.str"})
    is_mixed = is_text or "builtins.int" in ancestors or any(_ENUM_BASES.get(origin) for origin in ancestors)
    cls.members = {}
    for name, value in list(cls.data.items()):
        if name.startswith("_") or isinstance(value, (Function, Descriptor, Native)):
            continue
        if type(value) is Outside and value.origin == "enum.auto()":
            value = name.lower() if "enum.StrEnum" in ancestors else UNKNOWN if is_text else len(cls.members) + 1
        aliases = [
            other for other in cls.members.values() if type(value) in (str, int) and other.data["value"] == value
        ]
        member = aliases[0] if aliases else Instance(m.heap.now, cls, m.site(span))
        cls.members[name] = cls.data[name] = member
        if not aliases:
            member.data.update(name=name, value=value, _name_=name, _value_=value)
            member.core = value if is_mixed else None
            if init := special(member, "__init__"):
                apply(m, init, span, *(value if type(value) is tuple else (value,)))
    if "enum.StrEnum" in ancestors:
        cls.data.setdefault("__str__", Native(lambda m, call: call.get(0).core, binds=True))


def make_record(m: Machine, cls: Class, is_tuple: bool = False) -> None:
    """Give a dataclass, or its like, the constructor that its annotations describe."""
    fields: dict[str, Value] = {}
    for ancestor in reversed(cls.mro[1:]):
        fields.update(ancestor.fields or {} if type(ancestor) is Class else {})
    names = cls.annotated or [name for name, value in cls.data.items() if type(value) is Field]
    fields.update({name: cls.find(name) if name in cls.data else fields.get(name, MISSING) for name in names})
    cls.fields = fields
    parameters = [name for name, field in fields.items() if type(field) is not Field or field.is_parameter]

    def init(m: Machine, call: Call) -> None:
        instance = call.get(0)
        if type(instance) is not Instance:
            return
        given = {**dict(zip(parameters, call.args[1:], strict=False)), **call.kwargs}
        values = {name: _field_value(m, given.get(name, MISSING), field, call) for name, field in fields.items()}
        m.heap.own(instance).update(values)
        if is_tuple:
            instance.core = tuple(values.values())
        for hook in ("__post_init__", "__attrs_post_init__"):
            if method := special(instance, hook):
                apply(m, method, call.span)

    own = m.heap.own(cls)
    own.setdefault("__init__", Native(init, binds=True))
    own.update({name: present(field.default, UNKNOWN) for name, field in fields.items() if type(field) is Field})


def _field_value(m: Machine, given: Value, field: Value, call: Call) -> Value:
    if MISSING not in options(given):
        return given
    if type(field) is Field:
        field = field.default if field.factory is None else apply(m, field.factory, call.span)
    default = present(field, UNKNOWN)
    return present(given, join(default, UNKNOWN) if call.is_open else default)
