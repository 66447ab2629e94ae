from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from dagcheck.api.keywords import CURRENT_NAMES
from dagcheck.project.types import Project
from dagcheck.rules._base import Draft, Rule

if TYPE_CHECKING:
    from dagcheck.snapshot.files import Snapshot
    from dagcheck.snapshot.sites import Site
    from dagcheck.snapshot.values import Map


_DAG_LIMITS = ("max_active_runs", "max_active_tasks", "concurrency")
_TASK_LIMITS = ("max_active_tis_per_dag", "max_active_tis_per_dagrun", "task_concurrency")
_ALIASES = {current: alias for alias, current in CURRENT_NAMES.items()}


def check(snapshot: Snapshot, project: Project) -> Iterator[Draft]:
    has_aliases = project.airflow.newest < (3, 0)
    for dag in snapshot.dags:
        assigned = dag.settings.assigned
        for name in _DAG_LIMITS:
            is_assigned = name in assigned.values
            yield from _check(
                assigned if is_assigned else dag.arguments, [name], dag.site, has_aliases and not is_assigned
            )
    for task in snapshot.tasks:
        for arguments in (task.arguments, task.settings.default_args):
            if not arguments.values.keys().isdisjoint(_TASK_LIMITS):
                limits = [name for name in _TASK_LIMITS if arguments is task.arguments or task.arguments.lacks(name)]
                yield from _check(arguments, limits, task.site, has_aliases)


def _check(arguments: Map, limits: Iterable[str], site: Site, has_aliases: bool) -> Iterator[Draft]:
    for name in limits:
        value, where = arguments.values.get(name), site.at(arguments.spans.get(name))
        if type(value) is not int:
            continue
        alias = _ALIASES.get(name, "")
        other = arguments.values.get(alias)
        is_aliased = has_aliases and type(other) is int and other and other != value
        help = f"delete `{alias}`, and give `{name}` the limit that you want"
        # A DAG prefers its alias, and a task the current name unless that is zero. The evidence is the current name,
        # the argument that counts and the one that does not.
        if is_aliased and name in _TASK_LIMITS and value > 0:
            message = f"the deprecated `{alias}={other!r}` has no effect: `{name}={value}` wins"
            yield Draft(where, message, help, name, data=(name, name, alias))
        elif is_aliased and (name in _DAG_LIMITS or value == 0):
            message = f"`{name}={value}` has no effect: its deprecated alias `{alias}={other!r}` wins"
            yield Draft(where, message, help, name, data=(name, alias, name))
        elif value <= 0 and name not in CURRENT_NAMES:  # Airflow ignores an alias of zero
            message = f"`{name}={value}` does not mean unlimited: nothing will ever be scheduled"
            yield Draft(where, message, "give a positive limit, or leave it out for the default", name)


RULE = Rule(
    "DAG303", "conflicting-concurrency", "warning", "A concurrency limit stops all work, or is overridden", check
)
