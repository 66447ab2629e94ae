from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from dagcheck.project.types import Project
from dagcheck.rules._base import Draft, Rule
from dagcheck.rules._schedules import has_no_run_limit, runs_repeatedly

if TYPE_CHECKING:
    from dagcheck.snapshot.files import Snapshot


def check(snapshot: Snapshot, project: Project) -> Iterator[Draft]:
    for dag in snapshot.found_dags:
        if runs_repeatedly(dag, project) and has_no_run_limit(dag, project):
            message = f"{dag.label} sets no `max_active_runs`, so a slow run overlaps the next"
            yield Draft(dag.site, message, "set `max_active_runs=1` if its runs must not overlap", data=dag.dag_id)


RULE = Rule(
    "DAG306", "missing-concurrency-limit", None, "The runs of a scheduled DAG may overlap", check, counts_dags=True
)
