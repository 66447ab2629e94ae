from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from dagcheck.project.types import Project
from dagcheck.rules._base import Draft, Rule

if TYPE_CHECKING:
    from dagcheck.snapshot.files import Snapshot


# These go through the task's own channel, or read only files.
_ALLOWED = ("XCom.", "BaseXCom.", "DagBag", "SubDagOperator")


def check(snapshot: Snapshot, project: Project) -> Iterator[Draft]:
    for cost in snapshot.in_tasks.costs("metadata-db"):
        if not cost.subject.startswith(_ALLOWED) or cost.subject == "DagBag.get_dag":
            message = f"`{cost.subject}` uses the metadata database from a task, which Airflow 3 refuses"
            yield Draft(cost.site, message, "use the task's context, or Airflow's REST API", cost.subject)


RULE = Rule(
    "DAG208",
    "task-metadata-db",
    "error",
    "Task code uses Airflow's database, which Airflow 3 refuses",
    check,
    since=(3, 0),
)
