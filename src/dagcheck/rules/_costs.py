"""What the rules about costly calls have in common."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from dagcheck.findings import Level
from dagcheck.project.types import Project
from dagcheck.rules._base import Draft, Rule

if TYPE_CHECKING:
    from dagcheck.snapshot.events import Use
    from dagcheck.snapshot.files import Snapshot

_WALKS = ("os.walk", "glob.glob", "Path.glob", "Path.rglob", "pathlib.Path.rglob")
_BY_SUBJECT = {
    **dict.fromkeys(_WALKS, "walk the tree inside a task; if the files define DAGs, list just their folder"),
    "sentry_sdk.init": "call it inside the task or callback that reports, or use Airflow's own `[sentry]` settings",
    "django.setup": "call it inside the tasks that use Django, before they import any model",
    "SubDagOperator": "its constructor queries the pool table; use a `TaskGroup` in place of the SubDAG",
}


USE_CACHE = "`[secrets] use_cache`"
CACHED = ", though the secrets cache answers most of them"


def has_secrets_cache(project: Project) -> bool:
    """Whether the DAG processor remembers the Variables and connections that it has read."""
    return project.cluster.secrets_cache and project.airflow.oldest >= (2, 7)


def could_cache_secrets(project: Project) -> bool:
    return not project.cluster.secrets_cache and project.airflow.newest >= (2, 7)


def cost_rule(code: str, kind: str, level: Level, summary: str, advice: str, if_it_shapes_the_dag: str = "") -> Rule:
    """A rule that reports each call of one kind. The second advice is for a result that decides what is built."""

    def check(snapshot: Snapshot, project: Project) -> Iterator[Draft]:
        for cost in snapshot.at_import.costs(kind):
            shapes = bool(if_it_shapes_the_dag) and any(map(_shapes_the_dag, snapshot.at_import.uses(cost.site.span)))
            message = f"`{cost.subject}` runs on every parse"
            help = _BY_SUBJECT.get(cost.subject) or (if_it_shapes_the_dag if shapes else advice)
            level: Level | None = None
            if cost.needs_absence:
                message, level = f"`{cost.subject}` runs, while a file is missing, on every parse", "warning"
            elif cost.is_fallback:
                message, level = f"`{cost.subject}` runs, if an exception is caught, on every parse", "warning"
            if kind == "connection" and has_secrets_cache(project):
                message, level = message + CACHED, "note"
            elif kind == "connection" and shapes and could_cache_secrets(project):
                help = f"the DAG is built from its result: use `.expand()` on a task instead, or turn on {USE_CACHE}"
            yield Draft(cost.site, message, help, cost.subject, rank=int(shapes), level=level, identity=cost.key)

    return Rule(code, f"parse-time-{kind}", level, summary, check, is_cost=True)


def _shapes_the_dag(use: Use) -> bool:
    return use.how == "dag" or (use.how, use.name) == ("structure", "a loop")


FROM_A_FILE = (
    "the DAG is built from its result: fetch it in a task and map over that with `.expand()`,"
    " or write it to a small file when you deploy, and read that"
)
