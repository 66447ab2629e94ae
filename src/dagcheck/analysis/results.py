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

    def imports_apart_from(self, paths: set[str]) -> list[str]:
        """The modules that are imported on the way to these files, or by them, and that lead to none of them."""
        hops = [(each.path, hop) for group in self.modules for each in group for hop in each.hops if not hop.is_in_task]
        tainted = set(paths)
        while importers := {path for path, hop in hops if hop.target in tainted} - tainted:
            tainted |= importers
        clean = (hop for path, hop in hops if path in tainted and hop.target not in tainted)
        return list(dict.fromkeys(hop.links[-1].note.removeprefix("imports ") for hop in clean))
