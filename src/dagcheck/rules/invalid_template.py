from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from dagcheck.project.types import Project
from dagcheck.records import NamedTuple
from dagcheck.rules._base import Claim, Draft, Rule

if TYPE_CHECKING:
    from dagcheck.snapshot.files import Snapshot

MANY = 3  # files that use one undefined name, which is then no slip
_IF_NOT_FILLED_IN = "if no step of the deployment fills it in, add it to `user_defined_macros`"


class _Stranger(NamedTuple):
    """The claim's subject is an undefined name that is like no other."""

    is_marker: bool  # it is written as one for search and replace: `{{BUCKET}}`


def check(snapshot: Snapshot, project: Project) -> Iterator[Draft]:
    if not snapshot.templates:
        return
    from dagcheck.api.index import index_for
    from dagcheck.rules._schedules import runs_after_assets, runs_repeatedly
    from dagcheck.templates.faults import Judge
    from dagcheck.templates.vocabulary import vocabulary

    words = vocabulary(index_for(project.airflow, project.requirements))
    for dag in snapshot.dags:
        after_assets = runs_after_assets(dag, project)
        is_scheduled = after_assets or runs_repeatedly(dag, project)
        judge = Judge(dag, words, is_scheduled, is_undated=after_assets and project.airflow.oldest >= (3, 0))
        for task in dag.tasks:
            templates = snapshot.templates.get(task.number, ())
            for site, message, help, subject, cure, is_sure, is_stranger in judge.faults(task, templates):
                is_marker = subject.isupper() and any("{{" + subject + "}}" in each.text for each in templates)
                data = _Stranger(is_marker) if is_stranger else cure
                yield Draft(site, message, help, subject, data=data, level=None if is_sure else "warning")


def reconcile(claims: Sequence[Claim]) -> Iterator[Claim]:
    """Some teams fill names in when they deploy. A DAG file that shows signs of it gets only notes for its own."""
    strangers = [claim for claim in claims if isinstance(claim.data, _Stranger)]
    users: dict[str, set[str]] = {}
    for claim in strangers:
        users.setdefault(claim.subject, set()).add(claim.span.path)
    filled_in = {claim.dag_file for claim in strangers if claim.data.is_marker or len(users[claim.subject]) >= MANY}
    for claim in claims:
        if not isinstance(claim.data, _Stranger):
            yield claim
        elif claim.dag_file in filled_in:
            message = f"Airflow does not define `{claim.subject}` for this template; it seems to be a placeholder"
            yield claim._replace(message=message, help=_IF_NOT_FILLED_IN, level="note", data=None)
        else:
            yield claim._replace(data=None)


RULE = Rule(
    "DAG401",
    "invalid-template",
    "error",
    "Airflow cannot render a template",
    check,
    reconcile=reconcile,
    is_per_subject=True,
)
