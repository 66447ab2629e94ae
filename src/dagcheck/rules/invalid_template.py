from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from dagcheck.project.types import Project
from dagcheck.rules._base import Draft, Rule

if TYPE_CHECKING:
    from dagcheck.snapshot.files import Snapshot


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
            for fault in judge.faults(task, snapshot.templates.get(task.number, ())):
                site, message, help, subject, cure, is_sure = fault
                yield Draft(site, message, help, subject, data=cure, level=None if is_sure else "warning")


RULE = Rule("DAG401", "invalid-template", "error", "Airflow cannot render a template", check, is_per_subject=True)
