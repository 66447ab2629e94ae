from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from dagcheck.project.types import Project
from dagcheck.rules._base import Draft, Rule
from dagcheck.rules.policies.tallies import conclude, policy_name

if TYPE_CHECKING:
    from dagcheck.snapshot.files import Snapshot


def check(snapshot: Snapshot, project: Project) -> Iterator[Draft]:
    if project.settings.policies:
        from dagcheck.rules.policies.judging import judge

        yield from judge(snapshot, project)


RULE = Rule(
    "DAG501",
    "team-policy",
    "error",
    "A DAG or task breaks one of your policies",
    check,
    is_per_subject=True,
    conclude=conclude,
    part_of=policy_name,
)
