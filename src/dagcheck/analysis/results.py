"""What a check keeps of each file."""

from __future__ import annotations

from dagcheck.analysis.sharing import Groups
from dagcheck.findings import Claim, FoundDag, Link, Place, Unchecked
from dagcheck.records import NamedTuple


class Comment(NamedTuple):
    """A suppression comment."""

    rules: tuple[str, ...]  # as written
    first_line: int  # of those that it covers
    last_line: int
    place: Place


class Hop(NamedTuple):
    """How one module's top level imports another."""

    links: tuple[Link, ...]  # any calls, and then the import
    target: str
    is_in_task: bool  # only a task's code imports it


class Module(NamedTuple):
    """One of the project's modules, as a DAG file's import runs it."""

    path: str
    hops: tuple[Hop, ...]
    comments: tuple[Comment, ...]
    is_in_task: bool  # only a task's code imports it


class Result(NamedTuple):
    is_parsed: bool  # by Airflow
    claims: dict[str, list[Claim]]  # by rule
    dags: tuple[FoundDag, ...]
    modules: Groups[Module]  # the file itself among them
    unresolved: tuple[Link, ...]
    secrets: tuple[str, ...]
    factories: tuple[Unchecked, ...] = ()

    def imports_of(self, path: str) -> list[str]:
        """The names by which one of its modules imports others."""
        modules = (module for group in self.modules for module in group if module.path == path)
        hops = (hop for module in modules for hop in module.hops if not hop.is_in_task)
        return [hop.links[-1].note.removeprefix("imports ") for hop in hops]
