from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from dagcheck.project.types import Project
from dagcheck.rules._base import Draft, Rule

if TYPE_CHECKING:
    from dagcheck.model import Model

_NOT_TEMPLATED = [
    f"`{name}`" for name in ["dag_id", "task_id", "schedule", "schedule_interval", "description", "doc_md", "tags"]
]


def check(model: Model, project: Project) -> Iterator[Draft]:
    for fact in model.facts("unstable"):
        source = fact.subject if " " in fact.subject else f"`{fact.subject}`"
        if " " in fact.subject:
            rank, help = 0, "sort it, or use a list or tuple"
        elif fact.detail in ("`start_date`", "`end_date`"):
            rank, help = 2, "use a fixed date, with `catchup=False` if past runs are not wanted"
        elif fact.detail == "`params`":
            rank, help = 1, "give the parameter a fixed default such as `None`, and work the value out in the task"
        elif fact.detail in _NOT_TEMPLATED:
            rank, help = 2, "this argument is not templated, so use a fixed value"
        else:
            rank, help = 1, "use a template such as `{{ ts_nodash }}` or `{{ run_id }}`, or compute it inside the task"
        yield Draft(
            fact.site,
            f"{source} reaches {fact.detail}, so the stored DAG keeps changing",
            help,
            fact.subject,
            rank=rank,
        )


RULE = Rule("DAG111", "unstable-dag-value", "warning", "The clock or randomness reaches a DAG or task argument", check)
