"""The `def` and `class` statements."""

from __future__ import annotations

from contextlib import suppress

from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.calls import apply, call_value, special
from dagcheck.evaluate.classes.enums import ENUM_BASES, make_members
from dagcheck.evaluate.classes.records import RECORD_BASES, make_record
from dagcheck.evaluate.exceptions import Raised
from dagcheck.evaluate.expressions import evaluate_items
from dagcheck.evaluate.machine import HANDLERS, Machine, handles
from dagcheck.evaluate.names import bind_name
from dagcheck.evaluate.uncertainty import options
from dagcheck.evaluate.values import MISSING, UNKNOWN, Class, ClassBody, Outside, Scope, Unknown, Value, enclosing
from dagcheck.snapshot.sites import Span
from dagcheck.syntax import nodes

# Bases that add no behaviour that matters here.
_PLAIN_BASES = ("builtins.object", "abc.ABC", "typing.Generic", "typing.Protocol", "typing_extensions.Protocol")
_PLAIN_DECORATORS = ("enum.unique", "typing.", "typing_extensions.", "functools.total_ordering")


@handles(nodes.Define)
def define(m: Machine, node: nodes.Define, scope: Scope) -> None:
    decorators = [(m.eval(decorator.value, scope), decorator.span) for decorator in node.decorators]
    value = HANDLERS[type(node.definition)](m, node.definition, scope)
    for decorator, span in reversed(decorators):
        call = Call(span, [value])
        call.is_checked, m.at = True, span
        decorated = call_value(m, decorator, call)
        if type(value) is not Class or not isinstance(decorated, Unknown):
            value = decorated
        elif not getattr(decorator, "origin", "").startswith(_PLAIN_DECORATORS):
            value.is_open = True  # a library's class decorator nearly always returns the class
    bind_name(m, node.target, value, scope)


@handles(nodes.Class)
def define_class(m: Machine, node: nodes.Class, scope: Scope) -> Value:
    name, span = node.name, node.span
    given = evaluate_items(m, node.bases, scope)
    bases = [_one_base(base) for base in given]
    keywords = {keyword.name: m.eval(keyword.value, scope) for keyword in node.keywords if keyword.name}
    metaclass = keywords.pop("metaclass", None)
    for base in bases:
        if m.watcher:
            m.watcher.using(m, base, node.bases[0].span)
        if type(base) is Outside:
            m.note_use(base.marks, "base-class", name)
    body = ClassBody(m.heap.now, {}, enclosing(scope), scope.module)
    body.annotated = {}
    m.run(node.body, body)
    origins = {base.origin.removesuffix("[]") for base in bases if type(base) is Outside}
    if origins & {"typing.TypedDict", "typing_extensions.TypedDict"}:
        return Outside("builtins.dict").unchecked()
    kept = [base for base in bases if type(base) is not Outside or not base.origin.startswith(_PLAIN_BASES)]
    cls = body.built = Class(m.heap.now, name, dict(body.data), _linearise(kept))
    cls.bases, cls.annotated, cls.scope, cls.span = kept, body.annotated, scope, span
    is_plain_metaclass = metaclass is None or getattr(metaclass, "origin", "") == "abc.ABCMeta"
    cls.is_open |= not is_plain_metaclass or any(len(options(base)) > 1 for base in given)
    cls.is_protocol = any(origin.endswith(".Protocol") for origin in origins)
    ancestors = {ancestor.origin for ancestor in cls.mro if type(ancestor) is Outside}
    if ancestors & ENUM_BASES.keys():
        make_members(m, cls, ancestors, span)
    elif record_bases := ancestors & RECORD_BASES.keys():
        make_record(m, cls, RECORD_BASES[min(record_bases)])
    for key, value in list(cls.data.items()):
        if method := special(value, "__set_name__"):
            apply(m, method, span, cls, key)
    if (hook := cls.find("__init_subclass__", after=cls)) is not MISSING:
        call_value(m, getattr(hook, "function", hook), Call(span, [cls], keywords))
    cls.abstract = _abstract_methods(node, cls, "abc.ABC" in origins or (is_plain_metaclass and metaclass is not None))
    m.record.classes.append(cls)
    _tell_metaclass(m, cls, metaclass or cls.find("<metaclass>"), tuple(bases), span)
    return cls


def _abstract_methods(node: nodes.Class, cls: Class, asks: bool) -> dict[str, Value] | None:
    """Those that nothing implements yet. None unless it or a base asks Python to look for them."""
    inherited = [base.abstract for base in cls.bases if type(base) is Class and base.abstract is not None]
    if not (asks or inherited):
        return None
    defined = (each for each in node.body if type(each) is nodes.Define)
    last = {each.target.name: each for each in defined}  # a later `def` replaces an earlier one
    marked = (name for name, each in last.items() if any(_is_abstract(one.value) for one in each.decorators))
    own = set(marked) - _assigned_in(node)
    homes = {
        name: next((each for each in cls.own_mro if name in each.data), cls) for names in inherited for name in names
    }
    left = (own & cls.data.keys()) | {name for name, home in homes.items() if name in (home.abstract or ())}
    return {name: cls.find(name) for name in sorted(left)}


def _assigned_in(node: nodes.Class) -> set[str]:
    targets = (target for each in node.body if type(each) is nodes.Assign for target in each.targets)
    return {target.name for target in targets if type(target) is nodes.Name}


def _is_abstract(decorator: nodes.Expression) -> bool:
    return isinstance(decorator, (nodes.Name, nodes.Attribute)) and decorator.name == "abstractmethod"


def _tell_metaclass(m: Machine, cls: Class, metaclass: Value, bases: tuple[Value, ...], span: Span) -> None:
    """Let a project's metaclass see the class, as a registry does. What it makes of the class is not followed."""
    if type(metaclass) is Class:
        m.heap.own(cls)["<metaclass>"] = metaclass
        namespace = m.new_dict({**cls.data, "__class__": cls})
        for name, first in (("__new__", metaclass), ("__init__", cls)):
            if (method := metaclass.find(name)) is not MISSING:
                with m.silenced(), suppress(Raised):  # it sees a finished class, and not what Python gives it
                    apply(m, method, span, first, cls.name, bases, namespace)


def _one_base(base: Value) -> Value:
    """A base that `try: import` left in doubt is taken as the first class that it may be."""
    return next((option for option in options(base) if type(option) in (Class, Outside)), UNKNOWN)


def _linearise(bases: list[Value]) -> list[Value]:
    """Depth first, with a shared ancestor in its last position, which agrees with C3 on all but exotic hierarchies."""
    every = [ancestor for base in bases for ancestor in (base.mro if type(base) is Class else [base])]
    last = {getattr(ancestor, "origin", ancestor): index for index, ancestor in enumerate(every)}
    return [every[index] for index in sorted(last.values())]
