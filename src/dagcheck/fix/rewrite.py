"""Carry out the edits of one file."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import libcst as cst

from dagcheck.fix.edits import (
    CopyEntry,
    DropEntry,
    Edit,
    Move,
    PassUncalled,
    RenameArgument,
    ReplaceText,
    UseTemplate,
)
from dagcheck.fix.source import Source
from dagcheck.fix.statements import move_statements


def rewrite(content: bytes, edits: Iterable[Edit]) -> bytes:
    source = Source(content)
    # Two findings may share an edit, and edits of different kinds may be equal as tuples.
    distinct = list({(type(edit), edit): edit for edit in edits}.values())
    texts = [edit for edit in distinct if isinstance(edit, ReplaceText)]
    for start, end, text in texts:
        source.replace(source.offset(start), source.offset(end), text)
    if len(texts) == len(distinct):
        return source.result()
    move_statements(source, [edit for edit in distinct if isinstance(edit, Move)])
    _use_templates(source, [edit for edit in distinct if isinstance(edit, UseTemplate)])

    lists: list[Sequence[Any]] = [call.args for call in source.all(cst.Call)]
    lists += (display.elements for display in source.all(cst.Dict))
    # A dict that is a call's argument starts before its first item does, so no two entries start together.
    entries = {source.position(entry): entry for items in lists for entry in items if _has_name(entry)}
    dropped = {entries[edit.entry] for edit in distinct if isinstance(edit, DropEntry)}
    for items in lists:
        source.drop_items(items, dropped)
    for edit in distinct:
        if isinstance(edit, RenameArgument):
            _rename(source, entries[edit.argument], edit.name)
        elif isinstance(edit, CopyEntry):
            value, neighbour = source.code(entries[edit.entry].value), entries[edit.before]
            source.insert(source.start(neighbour), f"{edit.keyword}={value}{source.separator(neighbour)}")
        elif isinstance(edit, PassUncalled):
            _pass_uncalled(source, entries[edit.argument])
    return source.result()


def _has_name(entry: cst.CSTNode) -> bool:
    return isinstance(entry, cst.DictElement) or bool(getattr(entry, "keyword", None))


def _rename(source: Source, entry: cst.Arg | cst.DictElement, name: str) -> None:
    old: Any = entry.key if isinstance(entry, cst.DictElement) else entry.keyword
    quote = source.code(old)[-1] if isinstance(entry, cst.DictElement) else ""
    source.replace(source.start(old), source.end(old), f"{quote}{name}{quote}")


def _use_templates(source: Source, edits: Collection[UseTemplate]) -> None:
    left = {(source.offset(edit.start), source.offset(edit.end)): edit for edit in edits}
    for string in source.all(cst.FormattedString):
        fields = [part for part in string.parts if isinstance(part, cst.FormattedStringExpression)]
        found = {part: left.pop((source.start(part.expression), source.end(part.expression)), None) for part in fields}
        if not any(found.values()):
            continue
        quote = '"' if string.end[0] == "'" else "'"
        stays_formatted = not all(found.values())
        for part in string.parts:
            if edit := found.get(part):  # type: ignore[call-overload]
                jinja = f"{{{{ {edit.jinja} }}}}"
                text = jinja.replace("{", "{{").replace("}", "}}") if stays_formatted else jinja
                source.replace(source.start(part), source.end(part), text.replace("'", quote))
            elif not stays_formatted:
                text = source.code(part).replace("{{", "{").replace("}}", "}")
                source.replace(source.start(part), source.end(part), text)
        if not stays_formatted:
            start = source.start(string)
            source.replace(start, start + len(string.start), string.start.replace("f", "").replace("F", ""))
    for (start, end), edit in left.items():
        opening, closing = ('f"{{{{', '}}}}"') if edit.is_formatted else ('"{{', '}}"')
        source.replace(start, end, f"{opening} {edit.jinja} {closing}")


def _pass_uncalled(source: Source, argument: Any) -> None:
    """The call's brackets become those of `op_args` and `op_kwargs`, so its arguments keep their layout."""
    call, separator = argument.value, source.separator(argument)
    opening = source.end(call.func.rpar[-1] if call.func.rpar else call.func)
    closing = source.end(call) - 1
    if not call.args:
        source.replace(opening, closing + 1)
        return
    keywords = [each for each in call.args if each.keyword]
    positional = call.args[: len(call.args) - len(keywords)]
    bracket = source.text.index("(", opening)
    source.replace(opening, bracket + 1, separator + ("op_args=[" if positional else "op_kwargs={"))
    source.replace(closing, closing + 1, "}" if keywords else "]")
    if positional and keywords:
        source.insert(source.end(positional[-1]), "]")
        source.insert(source.start(keywords[0]), "op_kwargs={")
    for each in keywords:
        value = each.value.lpar[0] if each.value.lpar else each.value
        source.replace(source.start(each), source.start(value), f'"{each.keyword.value}": ')
