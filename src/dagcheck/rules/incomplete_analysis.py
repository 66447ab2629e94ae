from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from dagcheck.project.types import Project
from dagcheck.rules._base import Draft, Rule

if TYPE_CHECKING:
    from dagcheck.model import Model

HELP = "what it does is not checked; simplify it, or suppress this finding and rely on `dagcheck profile`"


def check(model: Model, project: Project) -> Iterator[Draft]:
    for fact in model.facts("limit"):
        yield Draft(fact.site, f"this was not followed to its end: {fact.subject}", HELP)
    for problem in model.unreadable:
        if problem.is_limit:
            yield Draft(problem.site, f"this file was not checked: {problem.message}", HELP)
    if model.failure:
        message = f"the import always ends here with {model.failure.subject}, so what follows was not checked"
        yield Draft(model.failure.site, message, "Airflow loads no DAG from a file that raises; mend the cause")


RULE = Rule("DAG902", "incomplete-analysis", "warning", "Part of a file could not be analysed", check)
