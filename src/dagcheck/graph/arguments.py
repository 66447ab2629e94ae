"""The effective arguments of DAGs and tasks, each under one name however the code gives it."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from dagcheck.airflow.defaults import SYNONYMS
from dagcheck.graph.detach import Detacher
from dagcheck.graph.model import Arguments
from dagcheck.snapshot.dags import Dag, Task
from dagcheck.snapshot.settings import Settings
from dagcheck.snapshot.values import UNKNOWN, Map, Seq, Val

_STRUCTURE = frozenset({"dag", "dag_id", "default_args", "task_group", "task_id"})  # the graph itself shows these
_DATES = ("start_date", "end_date")  # a DAG takes them from its `default_args`, and gives them to its tasks
_FROM_CODE = ("attribute", "argument", "default_args")


class ArgumentReader:
    def __init__(self, detach: Detacher) -> None:
        self._detach = detach
        self._task_defaults: dict[tuple[str, ...], Mapping[str, Val]] = {}

    def of_dag(self, dag: Dag) -> Arguments:
        written = self._written(dag.settings)
        for name in _DATES:
            if written.get(name) is None and dag.default_args.may_hold(name):
                written[name] = self._detach(dag.default_args.values.get(name, UNKNOWN))
        if dag.function_params and isinstance(given := written.get("params") or Map(), Map):
            written["params"] = self._detach(given._replace(values={**given.values, **dag.function_params}))
        if isinstance(tags := written.get("tags"), Seq):
            written["tags"] = tags._replace(is_shuffled=True)  # Airflow keeps them as a set
        return Arguments(written, self._defaults(dag.settings, written), _is_open(dag.settings))

    def of_task(self, task: Task, of_dag: Arguments) -> Arguments:
        written = self._written(task.settings)
        for name in _DATES:
            if name in written and written[name] == of_dag.get(name):
                del written[name]
        if task.function is not None:
            written["python_callable"] = self._detach(task.function)
        if task.mapped:
            written = {name: value for name, value in written.items() if name not in task.mapped.values}
            written["expand"] = self._detach(task.mapped)
        names = [name for name in written if name not in _DATES]
        if (key := (task.operator.name, task.operator.origin, task.role, *names)) not in self._task_defaults:
            self._task_defaults[key] = self._defaults(task.settings, names)
        return Arguments(written, self._task_defaults[key], _is_open(task.settings))

    def _written(self, settings: Settings) -> dict[str, Val]:
        written: dict[str, Val] = {}
        layers = settings.arguments, settings.default_args, settings.assigned
        for name in dict.fromkeys(name for layer in layers for name in layer.names() if name not in _STRUCTURE):
            setting, usual_name = settings.written(name), SYNONYMS.get(name, (name,))[0]
            if setting and setting.source in _FROM_CODE and (setting.value is not None or usual_name not in written):
                written[usual_name] = self._detach(setting.value)
        return written

    def _defaults(self, settings: Settings, written: Collection[str]) -> dict[str, Val]:
        """Of the usual arguments, and of those that are written, since another version may leave them out."""
        found = ((name, settings.fallbacks.get(name)) for name in (*settings.fallbacks, *written))
        values = {name: setting.value for name, setting in found if setting and setting.source not in _FROM_CODE}
        values.update(settings.class_defaults)
        return {name: self._detach(value) for name, value in values.items() if name not in _STRUCTURE}


def _is_open(settings: Settings) -> bool:
    return settings.arguments.is_open or settings.default_args.is_open or settings.assigned.is_open
