from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from dagcheck.project.types import Project
from dagcheck.rules._arguments import Parameters, near_miss
from dagcheck.rules._base import Draft, Rule

if TYPE_CHECKING:
    from dagcheck.model import Dag, Model


def check(model: Model, project: Project) -> Iterator[Draft]:
    known = Parameters(project.airflow)
    for dag in model.dags:
        taken = known.task.union(
            known.sensor, dag.own_parameters, *{task.operator.parameters or () for task in dag.tasks}
        )
        has_strangers = not dag.is_complete or any(
            task.operator.parameters is None and not task.operator.is_taskflow for task in dag.tasks
        )
        for defaults, site in (
            (dag.default_args, dag.site),
            *((group.default_args, group.site) for group in dag.groups),
        ):
            for key in defaults.values.keys() - taken:
                if type(key) is not str:
                    continue
                where = site.at(defaults.spans.get(key))
                if key in known.dag_only and not (has_strangers and key in ("tags", "description")):
                    message = f"`{key}` is a setting of the DAG, and has no effect in `default_args`"
                    yield Draft(where, message, _how_to_move(key, dag), key)
                elif meant := near_miss(key, known.task | known.sensor | known.dag_only):
                    message = f"no task takes `{key}`, so Airflow drops it from `default_args`"
                    to_dag = ", given to the DAG itself" if meant in known.dag_only else ""
                    yield Draft(where, message, f"did you mean `{meant}`{to_dag}?", key)


def _how_to_move(key: str, dag: Dag) -> str:
    if key in dag.arguments.values:
        return f"delete it here; the DAG has its own `{key}`"
    return "pass it to the DAG itself, or delete it if the DAG is right as it runs today"


RULE = Rule("DAG205", "misplaced-argument", "warning", "A key in default_args has no effect", check)
