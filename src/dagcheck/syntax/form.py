"""The lowered form of a module: its statements, and what is known about it as a whole."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

from dagcheck.findings import Place
from dagcheck.records import NamedTuple
from dagcheck.syntax.positions import Layout

if TYPE_CHECKING:
    from dagcheck.syntax.nodes import Block

Imported = tuple[str, int, tuple[str, ...]]  # a module, the dots before it, and the members; plain, for `marshal`


class Suppression(NamedTuple):
    """One `# dagcheck: ignore[...]` comment."""

    rules: tuple[str, ...]  # as written
    first_line: int  # of the statement that it covers
    last_line: int
    span: Place


class Problem(NamedTuple):
    """Why a file has no form."""

    message: str
    line: int = 1
    column: int = 1
    is_limit: bool = False  # the file is valid Python, and the fault is ours


class Outline(NamedTuple):
    """What can be said of a module without unpacking its statements."""

    docstring: str | None = None
    imports: tuple[Imported, ...] = ()  # anywhere in it
    global_names: frozenset[str] = frozenset()  # those that any function declares `global`
    settable: frozenset[str] = frozenset()  # each `name` of an `x.name = ...` or a `"name"` anywhere in it
    has_future_annotations: bool = False
    left_out: frozenset[str] = frozenset()  # the words of code that the form does not show, which a fix must respect


class Form:
    def __init__(
        self,
        body: Block = (),
        outline: Outline = Outline(),  # noqa: B008
        suppressions: tuple[Suppression, ...] = (),
        problem: Problem | None = None,
    ) -> None:
        self.outline = outline
        self.suppressions = suppressions
        self.problem = problem
        self._body = body
        self._packed: tuple[Any, Any] | None = None  # the layout and the statements

    @cached_property
    def body(self) -> Block:
        if not self._packed:
            return self._body
        from dagcheck.syntax.storage import unpack  # a check with nothing changed needs no nodes

        layout, statements = self._packed
        body: Block = unpack(Layout(*layout), statements)
        return body

    def plain(self) -> tuple[Any, ...]:
        """As data that `marshal` can store."""
        packed = self._packed
        if self._body:
            from dagcheck.syntax.storage import pack

            packed = tuple(self._body[0].layout), pack(self._body)
        suppressions = [(*each[:-1], tuple(each.span)) for each in self.suppressions]
        return packed, tuple(self.outline), suppressions, self.problem and tuple(self.problem)

    @staticmethod
    def from_plain(plain: tuple[Any, ...]) -> Form:
        packed, outline, comments, problem = plain
        suppressions = tuple(Suppression(rules, first, last, Place(*span)) for rules, first, last, span in comments)
        form = Form((), Outline(*outline), suppressions, problem and Problem(*problem))
        form._packed = packed
        return form
