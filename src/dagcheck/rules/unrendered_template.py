from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from dagcheck.project.types import Project
from dagcheck.rules._base import Draft, Rule
from dagcheck.rules._failures import draft_of

if TYPE_CHECKING:
    from dagcheck.snapshot.files import Snapshot


def check(snapshot: Snapshot, project: Project) -> Iterator[Draft]:
    from dagcheck.api.index import index_for
    from dagcheck.templates.unrendered import Finder

    for dag in snapshot.dags:
        finder = Finder(dag, index_for(project.airflow, project.requirements), snapshot)
        for site, message, help, subject, start in finder.find():
            yield Draft(site, message, help, subject, data=start)
    yield from map(draft_of, snapshot.in_tasks.failures("unrendered"))


RULE = Rule(
    "DAG402", "unrendered-template", "warning", "Jinja stands where nothing will render it", check, is_per_subject=True
)
