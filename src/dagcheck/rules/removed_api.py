from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from dagcheck.project.types import Project
from dagcheck.rules._base import Draft, Rule
from dagcheck.rules._evidence import CURRENT_NAMES
from dagcheck.rules._failures import draft_of

if TYPE_CHECKING:
    from dagcheck.snapshot.files import Snapshot
    from dagcheck.snapshot.sites import Site
    from dagcheck.snapshot.values import Map


def check(snapshot: Snapshot, project: Project) -> Iterator[Draft]:
    yield from map(draft_of, snapshot.at_import.failures("removed"))
    for dag in snapshot.dags:
        yield from _removed("dag", dag.arguments, dag.site, project)
    for task in snapshot.tasks:
        yield from _removed("task", task.arguments, task.site, project)


def _removed(owner: Literal["dag", "task"], arguments: Map, site: Site, project: Project) -> Iterator[Draft]:
    from dagcheck.api.releases import removed_argument

    for name in arguments.sure_names():
        if removal := removed_argument(owner, name, project.airflow):
            message = f"the argument `{name}` was removed in Airflow {removal.since[0]}.{removal.since[1]}"
            help = f"use {removal.instead}" if removal.instead else "delete it"
            yield Draft(site.at(arguments.spans.get(name)), message, help, name, data=_renaming(name, arguments))


def _renaming(name: str, arguments: Map) -> tuple[str, str, str] | None:
    """As conflicting-concurrency records it. A zero was ignored under the old name, and stops work under the new."""
    current = CURRENT_NAMES.get(name)
    is_plain = current and current not in arguments.values and arguments.values[name] not in (0, None)
    return (current, name, "") if current and is_plain else None


RULE = Rule(
    "DAG207", "removed-api", "error", "A name or argument is gone in the target version of Airflow", check, since=(3, 0)
)
