from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from dagcheck.project.types import Project
from dagcheck.rules._base import Draft, Rule

if TYPE_CHECKING:
    from dagcheck.model import Model


def check(model: Model, project: Project) -> Iterator[Draft]:
    for fact in (*model.facts("secret"), *model.facts("secret", in_tasks=True)):
        name = fact.subject if " " in fact.subject else f"`{fact.subject}`"
        help = "keep it in a Connection or a secrets backend, and change it: it is in the repository's history"
        yield Draft(
            fact.site,
            f"{name} holds a credential that is written in the code",
            help,
            fact.subject,
            identity=fact.detail,
        )


RULE = Rule(
    "DAG305", "hardcoded-credential", "warning", "A literal secret is given to a connection, hook or operator", check
)
