"""Code that several tasks share may name tasks that only some of them have, and make do without the others."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from dagcheck.rules._base import Claim

if TYPE_CHECKING:
    from dagcheck.snapshot.dags import Reference, Task

SURE = 1  # the rank of a claim that stands even if the same reference is right for another task


def rank_of(reference: Reference, task: Task, others: Sequence[Reference]) -> int:
    """A reference is sure if it is always made, and the task has no other of its kind to fall back on."""
    is_always = all(condition.kind == "try" for condition in reference.site.guard - task.site.guard)
    has_others = any(other.how == reference.how and other.task_id != reference.task_id for other in others)
    return SURE if is_always and not has_others else 0


def unexcused(claims: Iterable[Claim]) -> Iterator[Claim]:
    """A claim with no message says that its reference is right for some task."""
    claims = list(claims)
    right = {(claim.span, claim.subject) for claim in claims if not claim.message}
    for claim in claims:
        if claim.message and (claim.span, claim.subject) not in right:
            yield claim
        elif claim.message and claim.rank == SURE:
            yield claim._replace(data=None)  # a fix would break it for the others
