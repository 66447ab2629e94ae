from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from dagcheck.project.types import Project
from dagcheck.rules._base import Draft, Rule
from dagcheck.rules._evidence import CURRENT_NAMES

if TYPE_CHECKING:
    from dagcheck.model import Arguments, Model, Site


def check(model: Model, project: Project) -> Iterator[Draft]:
    for fact in model.facts("removed"):
        yield Draft(fact.site, fact.subject, fact.detail)
    for dag in model.dags:
        yield from _removed("dag", dag.arguments, dag.site, project)
    for task in model.tasks:
        yield from _removed("task", task.arguments, task.site, project)


def _removed(owner: Literal["dag", "task"], arguments: Arguments, site: Site, project: Project) -> Iterator[Draft]:
    from dagcheck.api.releases import removed_argument

    for name in arguments.values:
        if removal := removed_argument(owner, name, project.airflow):
            message = f"the argument `{name}` was removed in Airflow {removal.since[0]}.{removal.since[1]}"
            help = f"use {removal.instead}" if removal.instead else "delete it"
            yield Draft(site.at(arguments.spans.get(name)), message, help, name, data=_renaming(name, arguments))


def _renaming(name: str, arguments: Arguments) -> tuple[str, str, str] | None:
    """As conflicting-concurrency records it. A zero was ignored under the old name, and stops work under the new."""
    current = CURRENT_NAMES.get(name)
    is_plain = current and current not in arguments.values and arguments.values[name] not in (0, None)
    return (current, name, "") if current and is_plain else None


RULE = Rule(
    "DAG207", "removed-api", "error", "A name or argument is gone in the target version of Airflow", check, since=(3, 0)
)
