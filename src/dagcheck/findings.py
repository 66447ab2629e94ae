"""What a check yields. Paths are relative to the project root, with `/`; lines and columns count from 1."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import Any, Literal

from dagcheck.records import NamedTuple

Level = Literal["error", "warning", "note"]
LEVELS: tuple[Level, ...] = ("error", "warning", "note")  # worst first


class Place(NamedTuple):
    """A span of source. Columns count code points, and `end_column` is one past the last."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    scope: str = ""  # the enclosing functions and classes, such as "Loader.run"


class Link(NamedTuple):
    """One import or call on the way from a DAG file to a finding."""

    place: Place
    note: str  # "imports common.settings", "calls load_regions()"
    is_import: bool = False


class Route(NamedTuple):
    """How one DAG file reaches a finding. It has no links if the finding is at that file's top level."""

    dag_file: str
    links: tuple[Link, ...] = ()

    @property
    def calls(self) -> tuple[Link, ...]:
        return _calls(self.links)


class Claim(NamedTuple):
    """What a rule says about one place, as one DAG file reaches it by one chain of calls."""

    dag_file: str
    span: Place
    message: str
    help: str
    subject: str = ""
    related: tuple[Link, ...] = ()
    rank: int = 0  # this and the next three are as in the rule's Draft
    data: Any = None
    level: Level | None = None
    identity: str | None = None
    chain: tuple[Link, ...] | None = ()  # the shortest way there; None if comments suppress every way
    module: str = ""  # whose top level makes the chain's last calls
    silenced_by: tuple[Place, ...] = ()  # the suppression comments that took effect

    @property
    def calls(self) -> tuple[Link, ...]:
        return _calls(self.chain or ())


class Finding(NamedTuple):
    """One problem at one place, however many DAG files reach it."""

    code: str
    rule: str
    level: Level
    message: str
    help: str
    place: Place
    routes: tuple[Route, ...] = ()  # for each DAG file and chain of calls the shortest, and the shortest first
    related: tuple[Link, ...] = ()  # other places that are involved, such as the first use of a duplicate id
    subject: str = ""  # the call, library, argument or id in question, such as "requests.get"
    fix: Literal["safe", "unsafe"] | None = None
    evidence: frozenset[Any] = frozenset()  # what the rule saw in each DAG file, from which a fix is proved
    claims: tuple[Claim, ...] = ()  # those that it sums up

    @property
    def dag_files(self) -> list[str]:
        return sorted({route.dag_file for route in self.routes})

    @property
    def chain(self) -> tuple[Link, ...]:
        """The shortest route, which is the one that reports show."""
        return self.routes[0].links if self.routes else ()


class FoundDag(NamedTuple):
    """A DAG that Airflow will find."""

    dag_id: str | None  # None if it cannot be known without running the code
    dag_file: str
    place: Place


class Unchecked(NamedTuple):
    """Something that could not be judged without running the code. It is no finding, but the summary owns up to it."""

    kind: Literal["factory", "policy"]  # a library that makes DAGs out of our sight, or a value that a policy tests
    name: str  # of that library or policy
    link: Link
    number: int = 1  # of values


class Report(NamedTuple):
    """The result of checking a whole project."""

    findings: Sequence[Finding]  # worst level first, then widest reach, then by place
    dags: Sequence[FoundDag]
    parsed_files: Sequence[str]  # every file that Airflow would parse, whether it makes a DAG or not
    read_files: frozenset[str]  # those, and every project module that they import
    unresolved: Sequence[Link]  # imports of project code that could not be followed
    # A file's lines without their ends, credentials masked at equal length. Output takes source text only from here.
    lines: Callable[[str], Sequence[str]]
    # The files that read any of these modules or data files, looked for it, or listed its folder.
    readers: Callable[[Collection[str]], set[str]] = lambda paths: set()
    secrets: frozenset[str] = frozenset()  # the credentials that were found, to keep them out of other text too
    # The findings, each with a further route for every import by which one of these files leads to it.
    by_way_of: Callable[[Sequence[Finding], Collection[str]], Sequence[Finding]] = lambda findings, paths: findings
    unchecked: Sequence[Unchecked] = ()

    @property
    def dag_files(self) -> list[str]:
        return sorted({dag.dag_file for dag in self.dags})


def _calls(chain: tuple[Link, ...]) -> tuple[Link, ...]:
    """The end of a chain, after its last import."""
    start = len(chain)
    while start and not chain[start - 1].is_import:
        start -= 1
    return chain[start:]
