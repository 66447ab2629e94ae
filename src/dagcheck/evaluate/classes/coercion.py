"""What pydantic makes of a field or an argument, which it converts to the annotated type."""

from __future__ import annotations

import re

from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.calls import call_value
from dagcheck.evaluate.contents import marks_of
from dagcheck.evaluate.foreign import Native
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.values import REST, Class, Dict, Function, Instance, List, Scope, Unknown, Value
from dagcheck.snapshot.sites import Span
from dagcheck.syntax import nodes

_SCALARS: dict[type, str] = {str: "str", int: "int", float: "float", bool: "bool"}
_LISTS, _DICTS = {"list", "List", "Sequence"}, {"dict", "Dict", "Mapping"}
_PLAIN = {*_SCALARS.values(), *_LISTS, *_DICTS, "Any", "Optional", "Union", "Literal", "typing"}


def words_of(annotation: nodes.Expression | None) -> set[str]:
    """The names in an annotation, which may be written as a string."""
    if (text := nodes.text_of(annotation)) is not None:
        return set(re.findall(r"\w+", text))
    parts = nodes.walk(annotation) if annotation else ()
    return {part.name for part in parts if isinstance(part, (nodes.Name, nodes.Attribute))}


def coerced(m: Machine, value: Value, owner: Class | None, field: str, span: Span) -> Value:
    return _converted(m, value, owner.annotated.get(field) if owner else None, owner.scope if owner else None, span)


def converting(function: Function) -> Native:
    """What `@validate_call` makes of a function."""
    annotations, positional, scope = function.code.annotations, function.code.signature.positional, function.closure

    def convert(m: Machine, call: Call) -> Value:
        def given(name: str, value: Value) -> Value:
            return _converted(m, value, annotations[name], scope, call.span) if name in annotations else value

        converted = call.with_args([*map(given, positional, call.args), *call.args[len(positional) :]])
        converted.kwargs = {name: given(name, value) for name, value in call.kwargs.items()}
        return call_value(m, function, converted)

    return Native(convert, function, binds=True)


def _converted(m: Machine, value: Value, annotation: nodes.Expression | None, scope: Scope | None, span: Span) -> Value:
    words = words_of(annotation)
    if type(value) is Unknown and value.kind != "any" and not ("str" in words and words <= _PLAIN):
        return Unknown(value.marks)  # text may become a date or a number
    if value is None or isinstance(value, (Unknown, Instance)) or words == {"Any"}:
        return value
    if type(value) in _SCALARS:
        is_kept = words & {_SCALARS[type(value)], "Literal"} and words <= _PLAIN
    elif type(value) in (List, Dict):
        is_kept = words & (_LISTS if type(value) is List else _DICTS) and words <= _PLAIN - {"int", "float", "bool"}
        if len(others := words - _PLAIN) == 1 and not words & _DICTS:
            return _as_models(m, value, _model_named(others.pop(), scope), span)
    else:
        is_kept = not words <= _PLAIN and type(value) is not tuple
    return value if is_kept else Unknown(marks_of(value))


def _model_named(name: str, scope: Scope | None) -> Class | None:
    while scope and name not in scope.data:
        scope = scope.parent
    found = scope.data[name] if scope else None
    return found if type(found) is Class and found.fields is not None else None


def _as_models(m: Machine, value: Value, model: Class | None, span: Span) -> Value:
    if type(value) is List:
        return m.new_list(value.data.like(_as_models(m, item, model, span) for item in value.data))
    if model and type(value) is Dict:
        keywords = {key: entry for key, entry in value.data.items() if type(key) is str}
        return call_value(m, model, Call(span, [], keywords, is_open=REST in value.data))
    return value if type(value) is Instance else Unknown(marks_of(value))
