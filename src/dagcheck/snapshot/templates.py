"""The texts and files that Airflow renders with Jinja before a task starts, and what each of them asks for."""

from __future__ import annotations

import re
from collections.abc import Container
from typing import Literal

from dagcheck.records import NamedTuple
from dagcheck.snapshot.sites import RENDERS, Site, Span, Trail

HOLE = "dagcheck_hole_"  # stands for an unknown piece of a text; Jinja takes it as data, as a name and in a string


class Read(NamedTuple):
    """A use of something that the template does not define itself."""

    kind: Literal["name", "filter", "test"]
    path: tuple[str, ...]  # ("params", "day") for both `params.day` and `params["day"]`
    line: int
    is_called: bool = False
    is_conditional: bool = False  # it is in an `if`, a loop or a macro
    follows_hole: bool = False  # which might have defined it
    keywords: tuple[str, ...] = ()  # of its call
    positional: int | None = None  # how many other arguments its call has
    filter: str = ""  # the first that is applied to it
    is_in_arithmetic: bool = False  # something is taken from it, or a duration is added to it

    def is_among(self, paths: Container[tuple[str, ...]]) -> bool:
        return self.kind == "name" and any(self.path[: end + 1] in paths for end in range(len(self.path)))


class Pull(NamedTuple):
    """`ti.xcom_pull(...)`, for one of the ids that it names."""

    task_id: str
    line: int
    dag_id: str | None = None  # None for the task's own DAG; `HOLE` if it is not known
    is_from_other_runs: bool = False
    is_conditional: bool = False


class Include(NamedTuple):
    """`include`, `import` or `extends`."""

    name: str
    line: int
    is_conditional: bool


class Broken(NamedTuple):
    message: str  # Jinja's
    line: int


class Outline(NamedTuple):
    """What Jinja's parser finds in one text."""

    error: Broken | None = None
    reads: tuple[Read, ...] = ()  # without those that the template allows to be undefined
    pulls: tuple[Pull, ...] = ()
    includes: tuple[Include, ...] = ()
    provided: frozenset[tuple[str, ...]] = frozenset()  # the paths that it defines or tests, for those that it includes

    def within(self, outer: Outline, is_conditional: bool) -> Outline:
        """As another template includes it."""
        reads = [read for read in self.reads if not read.is_among(outer.provided)]
        return Outline(
            self.error,
            tuple(read._replace(is_conditional=read.is_conditional or is_conditional) for read in reads),
            tuple(pull._replace(is_conditional=pull.is_conditional or is_conditional) for pull in self.pulls),
            tuple(each._replace(is_conditional=each.is_conditional or is_conditional) for each in self.includes),
            self.provided | outer.provided,
        )


class Template(NamedTuple):
    """A text with Jinja in it, or a file, that one of a task's arguments leads to."""

    field: str  # the argument
    site: Site  # of its keyword; for a file that is missing, of whatever names it
    text: str  # a file's content, or the name of one that is missing
    outline: Outline = Outline()
    path: str | None = None  # of the file
    is_missing: bool = False

    def site_of(self, line: int, word: str = "") -> Site:
        """In a file, a word of one line, or else the line. For a text in the code, the keyword."""
        if self.path is None:
            return self.site
        text = "".join(self.text.split("\n", line)[line - 1 : line])
        patterns = rf"{{[{{%].*?(?<![\w.])({re.escape(word)})(?!\w)", rf"(?<!\w)({re.escape(word)})(?!\w)"
        found = (re.search(pattern, text) for pattern in (*(patterns if word else ()), r"\s*(.*)"))
        start, end = next(filter(None, found)).span(1)
        span, trail, guard = self.site
        return Site(Span(self.path, line, start + 1, line, end + 1), Trail(trail, span, RENDERS + self.path), guard)
