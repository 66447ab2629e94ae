from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from dagcheck.project.types import Project
from dagcheck.rules._base import Draft, Rule

if TYPE_CHECKING:
    from dagcheck.snapshot.files import Snapshot

_WORK = {
    "ls": "runs `dbt ls`",
    "cached-ls": "hashes the whole dbt project, and may run `dbt ls`,",
    "files": "goes through the whole dbt project",
}
_HELP = "run `dbt parse` when you deploy, pass its `manifest.json` as `manifest_path`, and use `LoadMode.DBT_MANIFEST`"


def check(snapshot: Snapshot, project: Project) -> Iterator[Draft]:
    for cost in snapshot.at_import.costs("dbt"):
        yield Draft(cost.site, f"`{cost.subject}` {_WORK[cost.key or 'files']} on every parse", _HELP, cost.subject)


RULE = Rule(
    "DAG114", "parse-time-dbt", "warning", "Cosmos loads a dbt project while the file is parsed", check, is_cost=True
)
