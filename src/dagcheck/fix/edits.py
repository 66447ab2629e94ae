"""What a fix does. An edit names its targets by where they start."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from dagcheck.records import NamedTuple
from dagcheck.syntax.positions import Position


class MoveImport(NamedTuple):
    statement: Position
    name: str  # the one that it binds
    functions: tuple[Position, ...] = ()  # of their names; with none, the import is just removed
    is_for_types: bool = False  # annotations need it too, under `if TYPE_CHECKING:`


class CopyAssignment(NamedTuple):
    """To the start of a function of the same file."""

    statement: Position
    function: Position


class DropAssignment(NamedTuple):
    statement: Position


class Prepend(NamedTuple):
    function: Position
    code: str  # one line


class ReplaceText(NamedTuple):
    """In code, inside a string, or in a template file."""

    start: Position
    end: Position
    text: str


class UseTemplate(NamedTuple):
    start: Position
    end: Position
    jinja: str  # an expression, with single quotes only
    is_formatted: bool  # it has a field for Python to fill in


class RenameArgument(NamedTuple):
    argument: Position  # a keyword argument or a dict's item
    name: str


class DropEntry(NamedTuple):
    entry: Position  # a keyword argument or a dict's item


class CopyEntry(NamedTuple):
    """Give a dict item's value to a call, as a keyword argument in front of another."""

    entry: Position
    keyword: str
    before: Position


class PassUncalled(NamedTuple):
    argument: Position


Move = MoveImport | CopyAssignment | DropAssignment | Prepend
Edit = Move | ReplaceText | UseTemplate | RenameArgument | DropEntry | CopyEntry | PassUncalled
Safety = Literal["safe", "unsafe"]


class Fix(NamedTuple):
    safety: Safety
    edits: tuple[Edit, ...]  # of the finding's own file
    help: str = ""  # if the proof allows better advice than the rule's
    elsewhere: tuple[tuple[str, Edit], ...] = ()  # the edits of other files, after their paths

    @staticmethod
    def of(safety: Safety, path: str, edits: Sequence[tuple[str, Edit]], help: str) -> Fix:
        own = tuple(edit for where, edit in edits if where == path)
        return Fix(safety, own, help, tuple(pair for pair in edits if pair[0] != path))
