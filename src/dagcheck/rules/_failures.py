"""What the rules that report exceptions have in common."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from dagcheck.rules._base import Check, Draft

if TYPE_CHECKING:
    from dagcheck.project.types import Project
    from dagcheck.snapshot.events import Cause, Failure
    from dagcheck.snapshot.files import Snapshot


def draft_of(failure: Failure) -> Draft:
    site, message, subject = failure.site, failure.message, failure.subject
    if failure.cause in ("import", "crash", "callable") and failure.exception:
        message = f"{failure.exception}: {message}"
    identity = f"{failure.exception} {subject}"
    return Draft(site, message, failure.help, subject, failure.related, data=failure.evidence, identity=identity)


def failures_at_import(cause: Cause) -> Check:
    def check(snapshot: Snapshot, project: Project) -> Iterator[Draft]:
        return map(draft_of, snapshot.at_import.failures(cause))

    return check


def failures_in_tasks(*causes: Cause) -> Check:
    def check(snapshot: Snapshot, project: Project) -> Iterator[Draft]:
        at_import = {failure.site.span for failure in snapshot.at_import.failures(*causes)}
        for failure in snapshot.in_tasks.failures(*causes):
            if failure.site.span not in at_import:  # one without an exception lets the task go on
                yield draft_of(failure)._replace(level=None if failure.exception else "warning")

    return check
