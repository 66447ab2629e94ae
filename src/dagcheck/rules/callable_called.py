from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from dagcheck.project.types import Project
from dagcheck.rules._base import Draft, Rule
from dagcheck.snapshot.events import Called

if TYPE_CHECKING:
    from dagcheck.snapshot.files import Snapshot


def check(snapshot: Snapshot, project: Project) -> Iterator[Draft]:
    for name, keyword, site in snapshot.at_import.of(Called):
        message = f"`{name}()` runs while the file is parsed, and `{keyword}` gets its result instead of a function"
        how = (
            "give its arguments in `op_args` or `op_kwargs`"
            if keyword == "python_callable"
            else "it receives the context"
        )
        evidence = () if keyword == "python_callable" else None  # a callback's signature would have to change too
        yield Draft(site, message, f"pass `{name}` without calling it; {how}", keyword, data=evidence)


RULE = Rule(
    "DAG110", "callable-called", "error", "A function is called where Airflow expects the function itself", check
)
