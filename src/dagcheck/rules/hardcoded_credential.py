from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from dagcheck.project.types import Project
from dagcheck.rules._base import Draft, Rule
from dagcheck.snapshot.events import Secret

if TYPE_CHECKING:
    from dagcheck.snapshot.files import Snapshot


def check(snapshot: Snapshot, project: Project) -> Iterator[Draft]:
    for secret in (*snapshot.at_import.of(Secret), *snapshot.in_tasks.of(Secret)):
        name = secret.name if " " in secret.name else f"`{secret.name}`"
        help = "keep it in a Connection or a secrets backend, and change it: it is in the repository's history"
        yield Draft(
            secret.site,
            f"{name} holds a credential that is written in the code",
            help,
            secret.name,
            identity=secret.value,
        )


RULE = Rule(
    "DAG305", "hardcoded-credential", "warning", "A literal secret is given to a connection, hook or operator", check
)
