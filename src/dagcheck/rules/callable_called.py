from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from dagcheck.project.types import Project
from dagcheck.rules._base import Draft, Rule

if TYPE_CHECKING:
    from dagcheck.model import Model


def check(model: Model, project: Project) -> Iterator[Draft]:
    for fact in model.facts("called"):
        name, keyword = fact.subject, fact.detail
        message = f"`{name}()` runs while the file is parsed, and `{keyword}` gets its result instead of a function"
        how = (
            "give its arguments in `op_args` or `op_kwargs`"
            if keyword == "python_callable"
            else "it receives the context"
        )
        evidence = () if keyword == "python_callable" else None  # a callback's signature would have to change too
        yield Draft(fact.site, message, f"pass `{name}` without calling it; {how}", keyword, data=evidence)


RULE = Rule(
    "DAG110", "callable-called", "error", "A function is called where Airflow expects the function itself", check
)
