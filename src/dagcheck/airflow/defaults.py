"""What an argument comes to when the code does not give it: the cluster's configuration, or Airflow's own default."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from datetime import timedelta
from functools import cache, partial

from dagcheck.api.classes import ClassInfo
from dagcheck.api.index import BASE_OPERATOR, BASE_SENSOR, DAG, Index, index_for
from dagcheck.project.types import Airflow, Project, Version
from dagcheck.snapshot.dags import Operator, Role
from dagcheck.snapshot.settings import Setting, Settings
from dagcheck.snapshot.values import UNKNOWN, Map, OneOf, Seq, Val

# The index has the defaults that are literals. These come from Airflow's configuration or are worked out by the
# constructors, and the tests compare them with real releases.
_DAG: Mapping[str, Val] = {
    "max_active_runs": 16,
    "max_active_tasks": 16,
    "max_consecutive_failed_dag_runs": 0,
    "tags": Seq("list", ()),
    "start_date": None,
    "default_args": None,
    "owner_links": None,
}
_DAG_BY_MAJOR: Mapping[int, Mapping[str, Val]] = {
    2: {"catchup": True, "schedule": timedelta(days=1)},
    3: {"catchup": False, "schedule": None},
}
_TASK: Mapping[str, Val] = {
    "owner": "airflow",
    "retries": 0,
    "retry_delay": timedelta(minutes=5),
    "execution_timeout": None,
    "email_on_failure": True,
    "email_on_retry": True,
    "pool": "default_pool",
    "pool_slots": 1,
    "queue": "default",
    "priority_weight": 1,
    "weight_rule": "downstream",
    "trigger_rule": "all_success",
}
_SENSOR: Mapping[str, Val] = {**_TASK, "timeout": 7 * 24 * 3600}
# Names for one thing, today's first.
SYNONYMS = {
    name: names
    for names in (
        ("schedule", "schedule_interval", "timetable"),
        ("max_active_tasks", "concurrency"),
        ("fail_fast", "fail_stop"),
        ("max_active_tis_per_dag", "task_concurrency"),
    )
    for name in names
}
_DAG_NAMES, _TASK_NAMES = frozenset((*_DAG, *_DAG_BY_MAJOR[3])), frozenset(_SENSOR)
_UNKNOWN = Setting(UNKNOWN, "class")


class Fallbacks(Mapping[str, Setting]):
    """Each is worked out when it is asked for, since most runs ask for few. Only the usual ones are listed."""

    __slots__ = ("_find", "_names")

    def __init__(self, find: Callable[[str], Setting | None], names: frozenset[str]) -> None:
        self._find = find
        self._names = names

    def __getitem__(self, name: str) -> Setting:
        if (setting := self._find(name)) is None:
            raise KeyError(name)
        return setting

    def __iter__(self) -> Iterator[str]:
        return filter(self._find, sorted(self._names))

    def __len__(self) -> int:
        return sum(1 for _ in self)


class Defaults:
    def __init__(self, project: Project) -> None:
        self._project = project
        cluster = project.cluster
        self._dag_config: Mapping[str, Val] = {
            "catchup": cluster.catchup,
            "max_active_runs": cluster.max_active_runs,
            "max_active_tasks": cluster.max_active_tasks,
        }
        self._task_config: Mapping[str, Val] = {
            "owner": cluster.owner,
            "queue": cluster.queue,
            "retries": cluster.retries,
            "retry_delay": _duration(cluster.retry_delay),
            "weight_rule": cluster.weight_rule,
            "email_on_failure": cluster.email_on_failure,
            "email_on_retry": cluster.email_on_retry,
            "execution_timeout": _duration(cluster.task_timeout),
            "timeout": cluster.sensor_timeout,
            "deferrable": cluster.default_deferrable or None,
        }
        self._of_class = cache(self._of_class_uncached)

    def of_dag(self, given: Settings, default_args: Map, is_foreign: bool) -> Fallbacks:
        return Fallbacks(partial(self._for_dag, given, default_args, is_foreign), _DAG_NAMES)

    def of_task(self, given: Settings, operator: Operator, role: Role, dag: Settings | None) -> Fallbacks:
        return Fallbacks(partial(self._for_task, given, operator, role, dag), _TASK_NAMES)

    def _for_dag(self, given: Settings, default_args: Map, is_foreign: bool, name: str) -> Setting | None:
        if setting := _under_another_name(given, name):
            return setting
        name = SYNONYMS.get(name, (name,))[0]
        if name in ("start_date", "end_date") and default_args.may_hold(name):
            return Settings(Map(), Map(), default_args).written(name)
        if is_foreign or self._is_left_to_policy(name):
            return _UNKNOWN
        if (configured := self._dag_config.get(name)) is not None:
            return Setting(configured, "config")
        return Setting(_either([self._of_dag_in(version, name) for version in self._ends]), "airflow")

    def _of_dag_in(self, version: Version, name: str) -> Val:
        if name in (known := {**_DAG, **_DAG_BY_MAJOR[version[0]]}):
            return known[name]
        return _literal(self._index(version).class_info(DAG), name)

    def _for_task(
        self, given: Settings, operator: Operator, role: Role, dag: Settings | None, name: str
    ) -> Setting | None:
        if setting := _under_another_name(given, name):
            return setting
        if name in ("start_date", "end_date") and dag:
            return dag.effective(name)
        if name == "trigger_rule" and role == "teardown":
            return Setting("all_done_setup_success", "airflow")
        # Airflow takes these from the DAG, or from the function under `@task`.
        if name == "params" or (operator.is_taskflow and name in ("doc_md", "multiple_outputs")):
            return _UNKNOWN
        return self._of_class(operator.name if operator.is_taskflow else operator.origin, name)

    def _of_class_uncached(self, origin: str, name: str) -> Setting | None:
        classes = [(index, _class_in(index, origin)) for index in map(self._index, self._ends)]
        known = [(index, info) for index, info in classes if info and info.is_task]
        if not known or self._is_left_to_policy(name):
            return _UNKNOWN
        if not any(name in info.constructor.accepted for _, info in known):
            return None
        values = [_literal(info, name) for _, info in known]
        is_sensor = known[0][1].kind == "sensor"
        base, usual = (BASE_SENSOR, _SENSOR) if is_sensor else (BASE_OPERATOR, _TASK)
        if values != [_literal(index.class_info(base), name) for index, _ in known]:
            return Setting(_either(values), "class")
        if name == "deferrable":
            usual = {name: False}
        if name in usual and (configured := self._task_config.get(name)) is not None:
            return Setting(configured, "config")
        return Setting(usual[name] if name in usual else _either(values), "airflow")

    def _is_left_to_policy(self, name: str) -> bool:
        return not {name, "*"}.isdisjoint(self._project.cluster.changed_by_policy)

    @property
    def _ends(self) -> list[Version]:
        """A default that is the same in the oldest and the newest release is taken to hold between them."""
        return sorted({self._project.airflow.oldest, self._project.airflow.newest})

    def _index(self, version: Version) -> Index:
        project = self._project
        is_exact = project.airflow.oldest == project.airflow.newest
        return index_for(project.airflow if is_exact else Airflow(version, version, ""), project.requirements)


def _under_another_name(given: Settings, name: str) -> Setting | None:
    found = [setting for other in SYNONYMS.get(name, ()) if (setting := given.written(other))]
    return next((setting for setting in found if setting.value is not None), found[0] if found else None)


def _class_in(index: Index, origin: str) -> ClassInfo | None:
    if origin.startswith("@"):
        return index.task_decorator(origin.partition(".")[2] or "python")
    return index.class_info(origin)


def _literal(info: ClassInfo | None, name: str) -> Val:
    value = info.constructor.defaults.get(name, UNKNOWN) if info else UNKNOWN
    return value if value is None or isinstance(value, (str, int, float, timedelta)) else UNKNOWN


def _either(values: list[Val]) -> Val:
    return values[0] if values[0] == values[-1] else OneOf(tuple(values))


def _duration(seconds: float | None) -> Val:
    return UNKNOWN if seconds == float("inf") else timedelta(seconds=seconds) if seconds else None
