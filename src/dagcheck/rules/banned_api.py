from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from dagcheck.project.types import Project
from dagcheck.rules._base import Claim, Draft, Rule

if TYPE_CHECKING:
    from dagcheck.snapshot.files import Snapshot

USED, UNUSED = "imported and used", "imported"  # the `data` of a draft at an import


def check(snapshot: Snapshot, project: Project) -> Iterator[Draft]:
    from dagcheck.snapshot.events import Banned, Import

    advice = dict(project.settings.bans)
    phases = (snapshot.at_import, snapshot.in_tasks) if advice else ()
    events = [event for phase in phases for event in phase.of(Banned)]
    imports = {event.site.span for event in events if event.is_import}
    imports.update(event.site.span for phase in phases for event in phase.of(Import))
    used = {event.name for event in events if event.site.span not in imports}
    for name, site, _ in events:
        data = None if site.span not in imports else USED if name in used else UNUSED
        yield Draft(site, f"`{name}` is banned", advice[name], name, data=data)


def reconcile(claims: Sequence[Claim]) -> Iterator[Claim]:
    """An import stands in for the uses only if no DAG file that runs it shows one."""
    used = {(claim.span, claim.subject) for claim in claims if claim.data == USED}
    return (claim for claim in claims if (claim.span, claim.subject) not in used)


RULE = Rule(
    "DAG502",
    "banned-api",
    "error",
    "A name that your team has banned is used",
    check,
    reconcile=reconcile,
    is_per_subject=True,
)
