from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from dagcheck.project.types import Project
from dagcheck.rules._base import Draft, Rule
from dagcheck.rules._failures import failures_at_import

if TYPE_CHECKING:
    from dagcheck.snapshot.files import Snapshot


def check(snapshot: Snapshot, project: Project) -> Iterable[Draft]:
    """Airflow 1 only warned, and kept one of the tasks."""
    return () if project.airflow.may_be_1 else failures_at_import("duplicate")(snapshot, project)


RULE = Rule("DAG203", "duplicate-task-id", "error", "Two tasks or groups of one DAG have the same id", check)
