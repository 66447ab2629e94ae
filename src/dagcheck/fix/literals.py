"""Changing the text inside string literals and template files, as it is written."""

from __future__ import annotations

import re
from collections.abc import Iterator

from dagcheck.findings import Place
from dagcheck.fix.edits import ReplaceText
from dagcheck.fix.module import Module
from dagcheck.fix.sources import Sources
from dagcheck.records import NamedTuple
from dagcheck.syntax import nodes
from dagcheck.syntax.positions import Position, start_of
from dagcheck.syntax.symbols import Spot


class Passage(NamedTuple):
    """A stretch of a file's source."""

    start: Position
    text: str

    def edit(self, start: int, end: int, text: str) -> ReplaceText:
        return ReplaceText(self._position(start), self._position(end), text)

    def edits(self, pattern: str, text: str) -> Iterator[ReplaceText]:
        """Put the text in place of each match of the pattern's one group."""
        for match in re.finditer(pattern, self.text, re.DOTALL):
            yield self.edit(*match.span(1), text)

    def _position(self, offset: int) -> Position:
        line, column = self.start
        breaks = self.text.count("\n", 0, offset)
        return line + breaks, offset - self.text.rindex("\n", 0, offset) if breaks else column + offset


def passage(module: Module, place: Place) -> Passage:
    lines = module.lines[place.line - 1 : place.end_line]
    lines[-1] = lines[-1][: place.end_column - 1]
    return Passage(start_of(place), "\n".join(lines)[place.column - 1 :])


def argument_at(sources: Sources, module: Module, place: Place) -> Spot[nodes.Node] | None:
    """The value of a keyword. If that is a name which nothing else uses, then what is assigned to it."""
    call = module.call_with_keyword_at(place)
    keyword = next((each for each in call.children if each.node.span == place), None) if call else None
    if keyword is None:
        return None
    value = keyword.children[0]
    if type(value.node) is nodes.Name and (home := value.scope.home_of(name := value.node.name)):
        statement = home.bindings[name][0].parent
        given = next((each for each in statement.children if each.field == "value"), None)
        if given and module.assigned_name(given) and sources.uses(module, name, home) == [value]:
            return given
    return value


def literals(module: Module, value: Spot[nodes.Node]) -> list[Passage]:
    """The strings in an expression. The code in an f-string's fields is blanked out."""
    found = []
    for string in (*value.inwards(nodes.Constant), *value.inwards(nodes.FString)):
        if any(outer.of(nodes.Field) for outer in string.outwards()):
            continue
        start, text = passage(module, string.node.span)
        for field in string.inwards(nodes.Field):
            first, last = (each - string.node.start for each in (field.node.start, field.node.end))
            text = text[:first] + re.sub(".", "_", text[first:last]) + text[last:]
        found.append(Passage(start, text))
    return found
