"""The tasks that name another DAG: triggers, external sensors and markers."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import timedelta

from dagcheck.api.index import index_for
from dagcheck.project.types import Project
from dagcheck.records import NamedTuple
from dagcheck.snapshot.dags import Dag, Task
from dagcheck.snapshot.sites import Site
from dagcheck.templates.texts import arguments, has_jinja, known_ids

SENSOR, TRIGGER = "ExternalTaskSensor", "TriggerDagRunOperator"
_NAMES_A_DAG = {SENSOR: "external_dag_id", "ExternalTaskMarker": "external_dag_id", TRIGGER: "trigger_dag_id"}
# A project's subclass that has one of these may work out its target, or the date, when it runs.
_AT_RUN_TIME = frozenset(("execute", "pre_execute", "poke", "_get_dttm_filter", "render_template_fields"))


class Name(NamedTuple):
    text: str
    site: Site


class DagLink(NamedTuple):
    task: Task
    kind: str  # the library's class

    @property
    def dags(self) -> list[Name]:
        return self.names(_NAMES_A_DAG[self.kind])

    @property
    def dag_id(self) -> str | None:
        """The other DAG, if it is always the same."""
        value = self.task.settings.value(_NAMES_A_DAG[self.kind])
        return value if isinstance(value, str) and not has_jinja(value) else None

    @property
    def is_plain(self) -> bool:
        return _AT_RUN_TIME.isdisjoint(self.task.operator.own_members)

    @property
    def delta(self) -> timedelta | None:
        """How much earlier than its own run the one is that a sensor waits for, if that is known."""
        value = self.task.settings.value
        if self.kind != SENSOR or not self.is_plain or value("execution_date_fn") is not None:
            return None
        delta = value("execution_delta")
        return timedelta() if delta is None else delta if isinstance(delta, timedelta) else None

    @property
    def sets_date(self) -> bool:
        """Whether it may trigger a run with a logical date of its own choice."""
        dates = map(self.task.settings.value, ("logical_date", "execution_date"))
        return self.kind == TRIGGER and (not self.is_plain or any(date is not None for date in dates))

    def names(self, parameter: str) -> list[Name]:
        """The ids that an argument gives, as far as they are known before rendering."""
        found = ((each, text) for each in arguments(self.task, (parameter,)) for text in known_ids(each.value))
        return [Name(text, each.site_of(self.task, text)) for each, text in found]


def links(dag: Dag, project: Project) -> Iterator[DagLink]:
    index = index_for(project.airflow, project.requirements)
    for task in dag.tasks:
        info = None if task.operator.is_taskflow else index.class_info(task.operator.origin)
        for kind in info.ancestor_names.intersection(_NAMES_A_DAG) if info else ():
            yield DagLink(task, kind)
