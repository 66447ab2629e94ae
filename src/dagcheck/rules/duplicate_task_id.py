from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from dagcheck.findings import Link
from dagcheck.project.types import Project
from dagcheck.rules._base import Draft, Rule

if TYPE_CHECKING:
    from dagcheck.model import Model, Site


def check(model: Model, project: Project) -> Iterator[Draft]:
    for dag in model.dags:
        seen: dict[str, list[Site]] = {}
        for name, site in dag.names:
            earlier = seen.setdefault(name, [])
            first = next((other for other in earlier[:50] if _repeats(site, other)), None)
            earlier.append(site)
            if first is None:
                continue
            related: tuple[Link, ...]
            if first.span == site.span:
                help, related = "this line runs more than once: build the id from what differs each time", ()
            else:
                help, related = (
                    "rename one of them, or put them in different groups",
                    (Link(first.place, "has it first"),),
                )
            yield Draft(
                site, f"the id `{name}` is already taken in {dag.label}, so the import fails", help, name, related
            )


def _repeats(site: Site, earlier: Site) -> bool:
    """When one line runs again under a further unknown condition, that may well be a check for having run already."""
    return site.guard <= earlier.guard if site.span == earlier.span else site.coexists(earlier)


RULE = Rule("DAG203", "duplicate-task-id", "error", "Two tasks or groups of one DAG have the same id", check)
