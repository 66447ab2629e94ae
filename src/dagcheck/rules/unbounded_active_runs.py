from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from dagcheck.project.types import Project
from dagcheck.rules._base import Draft, Rule
from dagcheck.rules._schedules import has_no_run_limit, runs_repeatedly

if TYPE_CHECKING:
    from dagcheck.snapshot.files import Snapshot


def check(snapshot: Snapshot, project: Project) -> Iterator[Draft]:
    default = project.airflow.newest < (3, 0) if project.cluster.catchup is None else project.cluster.catchup
    for dag in snapshot.found_dags:
        if (
            dag.settings.value("catchup", default) is True
            and runs_repeatedly(dag, project)
            and has_no_run_limit(dag, project)
        ):
            how = "catches up" if dag.settings.value("catchup") else "catches up by default"
            message = f"{dag.label} {how} and sets no `max_active_runs`, so 16 runs can start at once"
            yield Draft(
                dag.site,
                message,
                "set `max_active_runs`, or `catchup=False` if past runs are not wanted",
                data=dag.dag_id,
            )


RULE = Rule(
    "DAG302",
    "unbounded-active-runs",
    "note",
    "A DAG catches up with no limit on its active runs",
    check,
    counts_dags=True,
)
