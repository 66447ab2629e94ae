from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from dagcheck.project.types import Project
from dagcheck.rules._base import Draft, Rule
from dagcheck.snapshot.events import Unreadable

if TYPE_CHECKING:
    from dagcheck.snapshot.files import Snapshot

HELP = "fix the file, or list it in .airflowignore if Airflow should not read it"


def check(snapshot: Snapshot, project: Project) -> Iterator[Draft]:
    for problem in snapshot.at_import.of(Unreadable):
        if not problem.is_limit:
            yield Draft(problem.site, f"this file was not checked: {problem.message}", HELP)


RULE = Rule("DAG901", "unreadable-file", "error", "A file cannot be read or parsed", check, sees_skipped_files=True)
