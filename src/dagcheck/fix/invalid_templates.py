"""The fixes for a command that Airflow takes for a file's name, and for the names that Airflow 3 dropped."""

from __future__ import annotations

import re
from collections.abc import Iterator

from dagcheck.findings import Finding
from dagcheck.fix.edits import Fix, ReplaceText
from dagcheck.fix.literals import Passage, argument_at, literals, passage
from dagcheck.fix.module import Module
from dagcheck.fix.sources import Sources
from dagcheck.syntax import nodes
from dagcheck.templates.faults import TRAILING_SPACE
from dagcheck.templates.vocabulary import SUCCESSORS

_TAG = r"(?s){{.*?}}|{%.*?%}"
_STRING = r"""(?P<quote>\\?['"]).*?(?P=quote)"""


def add_space(sources: Sources, module: Module, finding: Finding) -> Fix | None:
    value = argument_at(sources, module, finding.place) if finding.evidence == {TRAILING_SPACE} else None
    if value is None:
        return None
    last = value.node
    while type(last) is nodes.Binary and last.rest[-1].operator == "Add":
        last = last.rest[-1].operand
    if not isinstance(last, (nodes.Constant, nodes.FString)):
        return None
    string = passage(module, last.span)
    # In a function, another caller's text may be the name of a file that is there.
    if not value.scope.is_module and type(value.node) is not nodes.Constant and " " not in string.text:
        return None
    edits = tuple(string.edits(r"""\.\w+()['"]+\Z""", " "))
    return Fix("safe", edits) if edits else None


def rename(sources: Sources, module: Module, finding: Finding) -> Fix | None:
    successor, place = SUCCESSORS.get(finding.subject), finding.place
    if successor is None or finding.evidence != {successor.jinja}:
        return None
    if not place.path.endswith(".py"):
        texts = [Passage((1, 1), module.text)]
    elif value := argument_at(sources, module, place):
        texts = literals(module, value)
    else:
        return None
    if any(re.search(r"{#|{%[-+\s]*raw", each.text) and place.path.endswith(".py") for each in texts):
        return None
    edits = [edit for each in texts for edit in _renamings(each, finding.subject, successor.jinja)]
    edits = [edit for edit in edits if place.path.endswith(".py") or edit.start[0] == place.line]
    return Fix("safe" if successor.is_equal else "unsafe", tuple(edits)) if edits else None


def _renamings(text: Passage, name: str, jinja: str) -> Iterator[ReplaceText]:
    """Of the name itself: not a string, an attribute, a filter or a keyword that is spelt like it."""
    use = re.compile(rf"{_STRING}|[.|]\s*\w+|(?P<name>\b{name}\b)(?!\s*=[^=])")
    for tag in re.finditer(_TAG, text.text):
        for match in use.finditer(text.text, *tag.span()):
            if match["name"]:
                needs_brackets = "|" in jinja and tag[0].strip("{}-+ \t\n") != name
                yield text.edit(*match.span(), f"({jinja})" if needs_brackets else jinja)
