from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from dagcheck.project.types import Project
from dagcheck.rules._base import Draft, Rule
from dagcheck.snapshot.events import Unreadable
from dagcheck.snapshot.sites import Gap

if TYPE_CHECKING:
    from dagcheck.snapshot.files import Snapshot

HELP = "the rest is not checked; simplify the code, or suppress this finding and rely on `dagcheck profile`"
_IN_TASKS = "mistakes further down in it are not found; split it into smaller functions"


def check(snapshot: Snapshot, project: Project) -> Iterator[Draft]:
    for gap in snapshot.at_import.of(Gap):
        yield Draft(gap.site, f"dagcheck stopped checking here: {gap.reason}", HELP)
    for gap in snapshot.in_tasks.of(Gap):
        yield Draft(gap.site, f"dagcheck stopped checking this task code here: {gap.reason}", _IN_TASKS, level="note")
    for problem in snapshot.at_import.of(Unreadable):
        if problem.is_limit:
            yield Draft(problem.site, f"this file was not checked: {problem.message}", HELP)


RULE = Rule("DAG902", "incomplete-analysis", "warning", "Part of a file could not be analysed", check)
