"""What a fix does to one file. An edit names its targets by where they start."""

from __future__ import annotations

from typing import Literal, NamedTuple

from dagcheck.syntax.positions import Position


class MoveImport(NamedTuple):
    statement: Position
    name: str  # the one that it binds
    functions: tuple[Position, ...] = ()  # of their names; with none, the import is just removed
    is_for_types: bool = False  # annotations need it too, under `if TYPE_CHECKING:`


class MoveAssignment(NamedTuple):
    statement: Position
    functions: tuple[Position, ...]


class UseTemplate(NamedTuple):
    start: Position
    end: Position
    jinja: str  # with single quotes only


class ReplaceText(NamedTuple):
    """Inside a string, or in a template file."""

    start: Position
    end: Position
    text: str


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


Edit = MoveImport | MoveAssignment | UseTemplate | ReplaceText | RenameArgument | DropEntry | CopyEntry | PassUncalled


class Fix(NamedTuple):
    safety: Literal["safe", "unsafe"]
    edits: tuple[Edit, ...]
    help: str = ""  # if the proof allows better advice than the rule's
