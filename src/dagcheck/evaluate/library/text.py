"""`str.join` and `str.format`, which keep what is known of their text."""

from __future__ import annotations

import re
import string

from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.attributes import get_attribute
from dagcheck.evaluate.containers import get_item
from dagcheck.evaluate.contents import marks_of
from dagcheck.evaluate.describing import describe
from dagcheck.evaluate.doubt import Doubt
from dagcheck.evaluate.formatting import concatenate, format_value, note_eaten_braces
from dagcheck.evaluate.iterating import iterate
from dagcheck.evaluate.library.registry import models
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.uncertainty import present
from dagcheck.evaluate.values import CONSTANT_TYPES, UNKNOWN, Dict, List, Unknown, Value, core
from dagcheck.snapshot.events import Use

_ACCESS = re.compile(r"\.(\w+)|\[([^\]]+)\]")


@models("str.join")
def join_text(m: Machine, call: Call) -> Value:
    separator, items = call.get(0), iterate(m, call.get(1), call.span)
    if items.is_loose or items.shuffle:
        return Unknown(marks_of(separator, *items) + ((items.shuffle,) if items.shuffle else ()), "text")
    for item in items:
        if type(item) is not str and (type(item) in CONSTANT_TYPES or type(item) in (List, Dict, tuple)):
            message, despite = f"`join` takes strings, and gets {describe(item)}", Doubt.SLIGHT
            return m.fail("TypeError", call.span, message, "convert each item with `str()`", despite=despite)
    return concatenate(m, [piece for item in items for piece in (separator, core(item))][1:], call.span)


@models("str.format")
def format_text(m: Machine, call: Call) -> Value:
    template, pieces, position = call.get(0), [], 0
    unknown = Unknown(marks_of(*call.args, *call.kwargs.values()), "text")
    if type(template) is not str:
        m.risks += 1
        m.note_use(unknown.marks, "code", "format")
        return unknown
    try:
        fields = list(string.Formatter().parse(template))
    except ValueError as error:
        m.fail(
            "ValueError",
            call.span,
            f"the format string is not valid: {error}",
            "double each brace that is meant as text",
        )
        return unknown
    for text, field, spec, conversion in fields:
        pieces.append(text)
        if field is not None:
            name = re.split(r"[.\[]", field)[0]
            position += not name
            value = _argument(m, call, name or str(position - 1))
            if spec or conversion or field != name:
                m.note_use(marks_of(value), "code", "format")
            for mark in value.marks if isinstance(value, Unknown) else ():
                if mark.kind == "cost":
                    m.note(Use(mark.site.span, "field", name, call.span))
            for attribute, key in _ACCESS.findall(field[len(name) :]):
                m.record.looks_around |= bool(attribute)
                index = int(key) if key.isdecimal() else key
                value = (
                    get_attribute(m, value, attribute, call.span) if attribute else get_item(m, value, index, call.span)
                )
            pieces.append(format_value(m, value, conversion, spec, call.span))
    if "{{" in template:
        note_eaten_braces(m, "".join(text + "\0" * (field is not None) for text, field, _, _ in fields), call.span)
    return concatenate(m, pieces, call.span)


def _argument(m: Machine, call: Call, name: str) -> Value:
    if name.isdecimal() and int(name[:9]) + 1 < len(call.args):
        return call.args[int(name) + 1]
    if name in call.kwargs:
        return present(call.kwargs[name])
    if call.is_open or call.has_hidden_keywords:
        m.risks += 1
        return UNKNOWN
    help = "pass it, or double the braces if they are meant as text"
    message = f"the format string has the field `{{{name[:60]}}}`, and `format` is given no value for it"
    return m.fail("IndexError" if name.isdecimal() else "KeyError", call.span, message, help, subject=name[:60])
