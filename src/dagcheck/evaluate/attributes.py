"""Reading and writing attributes."""

from __future__ import annotations

import sys
from collections import OrderedDict, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from enum import Enum
from functools import cache, partial

from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.calls import MAX_ORIGIN, apply, initialise, instantiate, of_metaclass, special
from dagcheck.evaluate.contents import escape
from dagcheck.evaluate.describing import advice, describe, is_looked_up_text, tolerance
from dagcheck.evaluate.doubt import Doubt
from dagcheck.evaluate.exceptions import Raised
from dagcheck.evaluate.foreign import Foreign, Native, name_of
from dagcheck.evaluate.handing import hand_over
from dagcheck.evaluate.importing import loading, missing
from dagcheck.evaluate.importing.finding import finder
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.uncertainty import join, may_be_missing, options, present
from dagcheck.evaluate.values import (
    CONSTANT_TYPES,
    MISSING,
    REST,
    TEXT,
    UNKNOWN,
    Attributes,
    Bound,
    Class,
    Descriptor,
    Dict,
    Either,
    Entries,
    Function,
    Instance,
    Items,
    Iterator,
    List,
    Module,
    Outside,
    Scope,
    Set,
    Unknown,
    Value,
)
from dagcheck.snapshot.sites import Span

# What has one of these is plain data, so calling it runs no code that could do more than give a value.
_OF_DATA = {*(name for name in dir(str) if name[0] != "_"), "keys", "items", "values", "strftime", "isoformat"}
TYPE_NAMES: dict[type, str] = {
    **CONSTANT_TYPES,
    tuple: "builtins.tuple",
    List: "builtins.list",
    Iterator: "types.GeneratorType",
    Dict: "builtins.dict",
    Scope: "builtins.dict",
    Attributes: "builtins.dict",
    Set: "builtins.set",
}


# A list stands for tuples and views too, a dict for its subclasses, and a set for a frozenset.
_MEMBERS: dict[type, set[str]] = {
    tuple: {*dir(tuple)},
    List: {*dir(list), *dir({}.keys()), "close"},
    Dict: {*dir(OrderedDict), *dir(defaultdict)},
    Set: {*dir(set)},
}
_OF_ENUMS = {*dir(Enum), *dir(str), *dir(int), "name", "value", "mro"}


class Super(Foreign):
    def __init__(self, after: Class, receiver: Value) -> None:
        self.after = after
        self.receiver = receiver

    def get(self, m: Machine, name: str, span: Span) -> Value:
        receiver = self.receiver
        if type(receiver) is Instance:
            if name == "__init__":
                return Native(lambda m, call: initialise(m, receiver, call, self.after))
            if name == "__setattr__":
                return Bound(Outside("builtins.object.__setattr__"), receiver)
            found = _bound(m, receiver.cls.find(name, self.after), receiver, name, span)
            return present(_inherited(m, receiver, name, span) if found is MISSING else found, UNKNOWN)
        if type(receiver) is Class:
            if name == "__new__":
                return Outside("builtins.object.__new__")
            if self.after not in receiver.mro:  # it is a metaclass's
                return Native(lambda m, call: instantiate(m, receiver, call)) if name == "__call__" else UNKNOWN
            return present(_class_attribute(m, receiver, name, span, self.after), UNKNOWN)
        return UNKNOWN


def get_attribute(m: Machine, owner: Value, name: str, span: Span) -> Value:
    value = find_attribute(m, owner, name, span)
    if value is MISSING:
        m.at = span
        return no_attribute(m, owner, name, span)
    if type(value) is not Either:
        return value
    m.risks += may_be_missing(value)
    return present(value)


def no_attribute(m: Machine, owner: Value, name: str, span: Span) -> Value:
    owner = next((option for option in options(owner) if option is not None), None)
    if type(owner) is Module and (owner.is_main or not owner.path.endswith(".py") or missing.is_ambiguous(m, owner)):
        return UNKNOWN
    if m.run_function and type(owner) in (Module, Class, Instance) and _may_be_set(m, owner, name):
        m.risks += 1
        return UNKNOWN
    is_named = type(owner) in (Module, Class) and not m.has_picked(owner)  # what it has does not depend on the way here
    message, help = f"{describe(owner)} has no `{name}`", advice(owner)
    if type(owner) in (Module, Class, Instance):
        help = "define it there, or use a name that it has"
    elif isinstance(owner, Foreign):
        help = owner.instead_of(name)
    despite = Doubt.MUCH if is_named else tolerance(owner)
    return m.fail_to_find("AttributeError", span, message, name, _names_of(m, owner), help, despite=despite)


def _may_be_set(m: Machine, owner: Value, name: str) -> bool:
    """Which code has run before a line of a task is not followed, so any that could set the attribute counts."""
    cls = owner.cls if type(owner) is Instance else owner
    ancestors = cls.own_mro if type(cls) is Class else []
    if any(name in each.annotated for each in ancestors):
        return True
    modules = [owner] if type(owner) is Module else [each.scope.module for each in ancestors if each.scope]
    sources = {module: m.modules.world.source(module.path) for module in (*modules, m.caller.module)}
    if any(word in sources[module] for module in modules for word in (b"setattr", b"__dict__", b"vars(", b"globals(")):
        return True
    return any(name in module.outline.settable for module in sources)


def _names_of(m: Machine, owner: Value) -> Iterable[Value]:
    if type(owner) is Module:
        return *owner.scope.data, *(() if owner.folder is None else finder(m).module_names(owner.folder))
    if type(owner) is Instance:
        return *owner.data, *_names_of(m, owner.cls)
    if type(owner) is Class:
        return [name for ancestor in owner.own_mro for name in ancestor.data]
    return _MEMBERS.get(type(owner)) or dir("" if isinstance(owner, Unknown) else owner)


def find_attribute(m: Machine, owner: Value, name: str, span: Span) -> Value:
    """The attribute, or MISSING if there surely is none."""
    kind = type(owner)
    if kind is Instance:
        value = owner.data.get(name, MISSING)
        if value is MISSING:
            return _instance_fallback(m, owner, name, span)
        if type(value) is Either and may_be_missing(value):
            return present(value, _instance_fallback(m, owner, name, span))
        return value
    if kind is Module:
        if m.watcher:
            m.watcher.using(m, owner, span, name)
        if name == "__dict__":
            m.record.looks_around = True
            return owner.scope
        value = owner.scope.data.get(name, MISSING)
        if value is MISSING:
            value = loading.submodule(m, owner, name, span)
        if value is MISSING and "__getattr__" in owner.scope.data:
            return apply(m, owner.scope.data["__getattr__"], span, name)
        return value
    if kind is Outside:
        return _outside_attribute(m, owner, name, span)
    if kind is Class:
        return _class_attribute(m, owner, name, span)
    if isinstance(owner, Foreign):
        return owner.get(m, name, span)
    if kind is Iterator:
        m.heap.own(owner)["taken"] = UNKNOWN if name in ("__next__", "send") else owner.data["taken"]
        return UNKNOWN
    if kind in TYPE_NAMES:
        return _builtin_attribute(m, owner, name, span)
    if kind is Either:
        return m.each(owner, partial(find_attribute, m, name=name, span=span))
    if kind is Function or kind is Bound:
        return name_of(owner) if name == "__name__" else owner.data.get(name, UNKNOWN) if kind is Function else UNKNOWN
    if kind is Descriptor and name in ("setter", "deleter"):
        return Native(partial(_with_accessor, owner, name))
    m.risks += 1
    if kind is Unknown and owner.kind in ("text", "filled"):
        if hasattr(str, name):
            return Bound(Outside(f"builtins.str.{name}"), owner)
        return MISSING if is_looked_up_text(owner) else UNKNOWN
    return Unknown(owner.marks) if kind is Unknown and (owner.marks or name in _OF_DATA) else UNKNOWN


def _with_accessor(getter: Descriptor, name: str, m: Machine, call: Call) -> Descriptor:
    return Descriptor("property", getter.function, call.get(0)) if name == "setter" else getter


def _outside_attribute(m: Machine, owner: Outside, name: str, span: Span) -> Value:
    if owner.marks and owner.marks[0].kind == "import":
        m.note_use(owner.marks, "code", name)
    if len(owner.origin) > MAX_ORIGIN:
        return Unknown(owner.marks)
    attribute = owner.derived(f".{name}", owner.marks)
    return m.host.read(m, attribute.unchecked() if m.choices and m.has_picked(owner) else attribute, span)


def _builtin_attribute(m: Machine, owner: Value, name: str, span: Span) -> Value:
    kind = type(owner)
    if name[0] == "_" and (kind in CONSTANT_TYPES or name == "__class__"):
        return UNKNOWN
    if kind in CONSTANT_TYPES:
        if hasattr(kind, name) and not callable(member := getattr(owner, name)):
            return tuple(member) if name == "parents" else m.new_list(member) if name == "suffixes" else member
        # Dates may be pendulum's and paths concrete ones, which have more methods than ours.
        if not hasattr(kind, name) and (owner is None or kind.__module__ == "builtins"):
            return MISSING
        if not hasattr(kind, name) and m.host.read(m, Outside(f"{TYPE_NAMES[kind]}().{name}"), span) is UNKNOWN:
            return UNKNOWN
    elif kind in _MEMBERS and name not in _MEMBERS[kind]:
        return UNKNOWN if kind is not tuple and owner.data.may_be_other else MISSING
    return Bound(_method_of(TYPE_NAMES[kind], name), owner)


@cache
def _method_of(kind: str, name: str) -> Outside:
    return Outside(f"{kind}.{name}")


def _instance_fallback(m: Machine, instance: Instance, name: str, span: Span) -> Value:
    cls = instance.cls
    found = cls.find(name)
    if found is not MISSING:
        # A library base class, such as a settings model, may fill annotated fields from anywhere.
        if cls.base and cls.fields is None and instance.core is None and name in cls.annotated:
            return join(found, UNKNOWN)
        if REST in instance.data and type(found) not in (Function, Descriptor, Class):
            return join(_bound(m, found, instance, name, span), UNKNOWN)
        return _bound(m, found, instance, name, span)
    if name == "__class__":
        return cls
    if name == "__dict__":
        return Attributes(instance)
    if method := special(instance, "__getattr__") or special(instance, "__getattribute__"):
        return apply(m, method, span, name)
    return _inherited(m, instance, name, span)


def _inherited(m: Machine, instance: Instance, name: str, span: Span) -> Value:
    cls, base = instance.cls, instance.cls.base
    # In task code every instance has unknown attributes, and `no_attribute` asks whether any code sets this one.
    is_vague = instance.data.is_exposed or (REST in instance.data and not m.run_function)
    is_open = cls.is_open or is_vague or name.startswith("__")
    if instance.core is not None:
        found = find_attribute(m, instance.core, name, span)
        is_named_tuple = cls.fields is not None and len(cls.mro) == 2
        is_closed = is_named_tuple and not (is_open or name.startswith("_"))
        return UNKNOWN if found is MISSING and not is_closed and cls.members is None else found
    if cls.members is not None and not is_open and not name.startswith("_"):
        return UNKNOWN if name in _OF_ENUMS else MISSING
    if type(base) is Outside:
        if m.is_in_task and not is_open and m.host.lacks_member(m, cls, name):
            return MISSING
        # It may have been set by the base class, or on the instance since.
        return _outside_attribute(m, Outside(f"{base.origin}()").unchecked(), name, span)
    return UNKNOWN if base or is_open else MISSING


def _bound(m: Machine, found: Value, instance: Instance, name: str, span: Span) -> Value:
    kind = type(found)
    if kind is Function:
        return Bound(found, instance)
    if kind is Descriptor:
        if found.kind in ("property", "cached"):
            value = _of_property(m, found, instance, span)
            if found.kind == "cached":
                m.heap.own(instance)[name] = value
            return value
        return Bound(found.function, instance.cls) if found.kind == "classmethod" else found.function
    if isinstance(found, Foreign) and found.binds:  # a library's decorator may as well have made it a property
        return Native(partial(_call_on, found, instance), Bound(getattr(found, "wrapped", None), instance))
    if kind is Either:
        return join(*map(partial(_bound, m, instance=instance, name=name, span=span), found.options))
    if method := special(found, "__get__"):
        return apply(m, method, span, instance, instance.cls)
    return found


def _of_property(m: Machine, getter: Descriptor, instance: Instance, span: Span) -> Value:
    if not special(instance, "__getattr__"):
        return apply(m, getter.function, span, instance)
    with suppress(Raised), m.silenced():  # Python turns to `__getattr__` if it raises AttributeError
        return apply(m, getter.function, span, instance)
    return UNKNOWN


def _call_on(method: Foreign, instance: Instance, m: Machine, call: Call) -> Value:
    return method.call(m, call.with_args([instance, *call.args]))


def _class_attribute(m: Machine, cls: Class, name: str, span: Span, after: Class | None = None) -> Value:
    if (found := cls.find(name, after)) is not MISSING:
        return _bound_to_class(m, found, cls, span)
    if type(table := of_metaclass(cls, name)) is Dict:  # where a singleton's keeps the instances
        return table
    if name in ("__name__", "__qualname__"):
        return cls.name
    if name == "__members__" and cls.members is not None:
        return m.new_dict(cls.members)
    if name == "__new__" and cls.fields is not None:  # as in `Point.__new__.__defaults__ = ...`
        m.heap.own(cls)[REST] = UNKNOWN
    if name == "__subclasses__":
        return Native(lambda m, call: _subclasses(m, cls))
    if name == "__init__":
        return Native(lambda m, call: _explicit_init(m, cls, call))
    if cls.members is not None and not (cls.is_open or name.startswith("_") or name in _OF_ENUMS):
        return MISSING
    if type(cls.base) is Outside:
        return m.host.inherited(m, cls, _outside_attribute(m, Outside(cls.base.origin).unchecked(), name, span))
    is_open = (
        cls.base or cls.is_open or name.startswith("_") or name in ("mro", "register") or cls.find(REST) is UNKNOWN
    )
    is_open = is_open or cls.find("__slots__") is not MISSING
    return TEXT if name == "__module__" else UNKNOWN if is_open else MISSING


def _bound_to_class(m: Machine, found: Value, cls: Class, span: Span) -> Value:
    if type(found) is Either:
        return join(*(_bound_to_class(m, option, cls, span) for option in found.options))
    if type(found) is Descriptor and found.kind in ("classmethod", "staticmethod"):
        return Bound(found.function, cls) if found.kind == "classmethod" else found.function
    if method := special(found, "__get__"):
        return apply(m, method, span, None, cls)
    return join(found, UNKNOWN) if _may_be_remade(cls, found) else found


def _may_be_remade(cls: Class, value: Value) -> bool:
    """A library's base class may have a metaclass that turns plain values into members, as an enum's does."""
    if cls.base is None or cls.fields is not None or type(value) not in (str, int, tuple):
        return False
    packages = (getattr(base, "origin", "").partition(".")[0] for base in cls.mro if isinstance(base, Unknown))
    return any(package not in sys.stdlib_module_names and package != "airflow" for package in packages)


def _subclasses(m: Machine, cls: Class) -> Value:
    m.depend_on_imports()
    return m.new_list(other for record in m.modules.records for other in record.classes if cls in other.bases)


def _explicit_init(m: Machine, cls: Class, call: Call) -> None:
    """`Base.__init__(self, ...)`, where Base inherits its `__init__`."""
    if type(instance := call.get(0)) is Instance:
        initialise(m, instance, call.with_args(call.args[1:]), cls)


def set_attribute(m: Machine, owner: Value, name: str, value: Value, span: Span) -> None:
    if method := special(owner, "__setattr__"):
        apply(m, method, span, name, value)
    elif type(owner) is Instance and owner.cls.is_frozen and not owner.cls.is_open:
        help = "make a changed copy with `dataclasses.replace`"
        m.fail("FrozenInstanceError", span, f"`{owner.cls.name}` is frozen, so `{name}` cannot be set", help)
    else:
        store_attribute(m, owner, name, value, span)


def store_attribute(m: Machine, owner: Value, name: str, value: Value, span: Span) -> None:
    """What `object.__setattr__` does."""
    if type(owner) is Instance and name == "__dict__":
        entries = value.data if type(value) is Dict else {REST: UNKNOWN}
        m.heap.replace(owner, Entries(entries))
        hand_over(m, (owner, value))  # they have one dict from now on
    elif type(owner) is Instance and name == "__class__":
        m.heap.own(owner)[REST] = UNKNOWN
        m.heap.expose(owner)
    elif type(owner) is Dict:  # such as a `default_factory`
        m.heap.expose(owner)
    elif type(owner) is Iterator:  # a CSV reader is given other `fieldnames`
        m.heap.own(owner)["taken"] = UNKNOWN
        for row in owner.source if type(owner.source) is Items else ():
            if type(row) is Dict:
                m.heap.replace(row, Entries({REST: UNKNOWN}))
    elif type(owner) is Either:
        m.each(owner, lambda option: set_attribute(m, option, name, value, span))
    elif type(owner) is Module:
        m.heap.own(owner.scope)[name] = value
    elif type(owner) in (Instance, Class, Function):
        found = owner.cls.find(name) if type(owner) is Instance else None
        if type(found) is Descriptor and found.kind == "property":
            if found.setter:
                apply(m, found.setter, span, owner, value)
            return
        if method := special(found, "__set__"):
            apply(m, method, span, owner, value)
            return
        if name in owner.data:
            m.host.rebinding(m, owner.data[name], is_global=False)
        m.heap.own(owner)[name] = value
        if type(owner) is Instance and isinstance(owner.core, Foreign):
            owner.core.set(m, name, value, span)
    elif isinstance(owner, Foreign):
        owner.set(m, name, value, span)
    else:
        if type(owner) is Outside and owner.origin in ("builtins", "sys"):
            m.change("builtins" if owner.origin == "builtins" else "imports")
        elif type(owner) is Outside:
            m.host.patching(m, f"{owner.origin}.{name}")
        escape(options(value))
