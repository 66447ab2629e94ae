from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from dagcheck.findings import Level
from dagcheck.project.types import Project
from dagcheck.rules._base import Draft, Rule
from dagcheck.rules._evidence import entered_in

if TYPE_CHECKING:
    from dagcheck.snapshot.events import Use
    from dagcheck.snapshot.files import Snapshot

_OTHERWISE = "import it inside the functions that use it, if no top-level code, other module or test needs it here"


def check(snapshot: Snapshot, project: Project) -> Iterator[Draft]:
    for cost in snapshot.at_import.costs("import"):
        rank, help = max(map(_advice, snapshot.at_import.uses(cost.site.span)), default=(0, _OTHERWISE))
        message, evidence = f"`{cost.subject}` is imported on every parse", (entered_in(cost.site.span.path, snapshot),)
        if cost.loaded_by:
            message = f"`{cost.subject}`, which `{cost.loaded_by}` loads anyway, is imported on every parse"
            help = "moving it into a task saves nothing while that provider's module is imported too"
        level: Level | None = "note" if cost.loaded_by else None
        yield Draft(cost.site, message, help, cost.subject, rank=rank, data=evidence, level=level, identity="")


def _advice(use: Use) -> tuple[int, str]:
    if use.how == "base-class":
        return 3, f"`{use.name}` inherits from it, so move that class to a module that only tasks import"
    if use.how == "annotation":
        return 1, (
            "import it inside the functions that use it, and under `if TYPE_CHECKING:` for the annotations,"
            " which then need quotes"
        )
    what = f"`{use.name}`" if use.name and use.how == "code" else "it"
    return 2, f"{what} is used while parsing too: move that use into a task, and the import with it"


RULE = Rule(
    "DAG101",
    "heavy-import",
    "warning",
    "A slow library is imported while the file is parsed",
    check,
    is_cost=True,
    is_per_subject=True,
)
