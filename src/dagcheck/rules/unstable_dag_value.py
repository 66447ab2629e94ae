from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from dagcheck.project.types import Project
from dagcheck.rules._base import Draft, Rule
from dagcheck.snapshot.events import Unstable

if TYPE_CHECKING:
    from dagcheck.snapshot.files import Snapshot

_NOT_TEMPLATED = [
    f"`{name}`" for name in ["dag_id", "task_id", "schedule", "schedule_interval", "description", "doc_md", "tags"]
]


def check(snapshot: Snapshot, project: Project) -> Iterator[Draft]:
    for value in snapshot.at_import.of(Unstable):
        source = value.source if " " in value.source else f"`{value.source}`"
        if " " in value.source:
            rank, help = 0, "sort it, or use a list or tuple"
        elif value.target in ("`start_date`", "`end_date`"):
            rank, help = 2, "use a fixed date, with `catchup=False` if past runs are not wanted"
        elif value.target == "`params`":
            rank, help = 1, "give the parameter a fixed default such as `None`, and work the value out in the task"
        elif value.target in _NOT_TEMPLATED:
            rank, help = 2, "this argument is not templated, so use a fixed value"
        else:
            rank, help = 1, "use a template such as `{{ ts_nodash }}` or `{{ run_id }}`, or compute it inside the task"
        yield Draft(
            value.site,
            f"{source} ends up in {value.target}, so the DAG changes from one parse to the next",
            help,
            value.source,
            rank=rank,
            identity="",  # it is the same fault whoever calls
        )


RULE = Rule(
    "DAG111", "unstable-dag-value", "warning", "An argument of a DAG or task comes from the clock or is random", check
)
