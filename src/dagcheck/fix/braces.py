"""The fix for Jinja whose braces an f-string or `str.format` halves."""

from __future__ import annotations

import re
from collections.abc import Iterator

from dagcheck.findings import Finding
from dagcheck.fix.edits import Fix, ReplaceText
from dagcheck.fix.literals import Passage, argument_at, literals
from dagcheck.fix.module import Module
from dagcheck.fix.sources import Sources
from dagcheck.syntax import nodes

# One of several adjacent strings, or a comment between them.
_PIECE = re.compile(r"""#[^\n]*|(?P<prefix>[a-zA-Z]*)(?P<quote>'{3}|"{3}|'|")(?:\\.|.)*?(?P=quote)""", re.DOTALL)


def double(sources: Sources, module: Module, finding: Finding) -> Fix | None:
    """The evidence is how each halved tag starts, such as `{ ds`."""
    if not (value := argument_at(sources, module, finding.place)):
        return None
    f_strings = value.inwards(nodes.FString)
    if any(each.parent.of(nodes.Attribute) for each in f_strings):  # it may be formatted once more
        return None
    formatted = [
        each
        for each in value.inwards(nodes.Constant)
        if type(method := each.parent.node) is nodes.Attribute and method.name == "format"
    ]
    starts = "|".join(map(re.escape, finding.evidence))
    tag = re.compile(rf"(?<!{{){{(?:{starts})\b[^{{}}]*}}}}")
    edits = [edit for each in f_strings for text in literals(module, each) for edit in _doublings(text, tag, "f")]
    edits += (edit for each in formatted for text in literals(module, each) for edit in _doublings(text, tag, ""))
    return Fix("unsafe", tuple(edits)) if edits else None


def _doublings(text: Passage, tag: re.Pattern[str], prefix: str) -> Iterator[ReplaceText]:
    for piece in _PIECE.finditer(text.text):
        if piece["quote"] and prefix in piece["prefix"].lower():
            for match in tag.finditer(text.text, *piece.span()):
                yield text.edit(match.start(), match.start(), "{{")
                yield text.edit(match.end(), match.end(), "}}")
