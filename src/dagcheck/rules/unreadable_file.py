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
    for problem in (*snapshot.at_import.of(Unreadable), *snapshot.in_tasks.of(Unreadable)):
        if not problem.is_limit:
            # A wrong encoding may be the very reason why Airflow skips a file.
            is_harmless = not snapshot.is_parsed and problem.message.startswith("syntax error")
            message = f"this file was not checked: {problem.message}"
            yield Draft(problem.site, message, HELP, level="warning" if is_harmless else None)


RULE = Rule("DAG901", "unreadable-file", "error", "A file cannot be read or parsed", check, sees_skipped_files=True)
