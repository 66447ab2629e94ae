from __future__ import annotations

from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from dagcheck.project.types import Project
from dagcheck.rules._base import Draft, Rule

if TYPE_CHECKING:
    from dagcheck.model import Model, Use


def check(model: Model, project: Project) -> Iterator[Draft]:
    from_environment = project.settings.environment_variables
    for cost in model.costs("variable"):
        is_read = cost.subject.endswith(".get")
        if is_read and cost.key and any(fnmatchcase(cost.key.lower(), key.lower()) for key in from_environment):
            continue
        advice = [_advice(use, cost.key) for use in model.uses(cost)] if is_read else [(0, "write it inside a task")]
        rank, help = max(advice, default=(1, "read it inside the task that needs it"))
        yield Draft(cost.site, f"`{cost.subject}` runs on every parse", help, cost.subject, rank=rank)


def _advice(use: Use, key: str | None) -> tuple[int, str]:
    if use.how == "template":
        lookup = f".{key}" if key and key.isidentifier() else f"[{key!r}]" if key else ".<key>"
        return 2, f"it goes into `{use.name}`, which is templated: pass `{{{{ var.value{lookup} }}}}` instead"
    if use.how == "code":
        return 3, "Python works on the value, so read it and do that work inside the task that needs the result"
    reason = "it decides what is built" if use.how == "structure" else f"`{use.name}` is not templated"
    return 4 + (use.how != "structure"), f"{reason}, so take the value from an environment variable or a config file"


RULE = Rule(
    "DAG102",
    "parse-time-variable",
    "warning",
    "A Variable is read or written while the file is parsed",
    check,
    is_cost=True,
)
