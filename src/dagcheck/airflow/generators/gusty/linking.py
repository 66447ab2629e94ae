"""The dependencies that gusty makes, in its own order, since each step looks at what the earlier ones left."""

from __future__ import annotations

from dagcheck.airflow.builders.edges import link
from dagcheck.airflow.generators.configs import Config, call_at, items, stock, text
from dagcheck.airflow.generators.releases import is_before
from dagcheck.airflow.objects.nodes import DagValue, GroupValue, TaskValue
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.values import MISSING, Dict, Instance, Value, core
from dagcheck.snapshot.sites import Span

Parts = dict[str, Value]  # tasks and groups, by their names in the YAML


class Level:
    """A folder: the DAG, or a group in it."""

    def __init__(self, name: str, metadata: Config, parent: Level | None) -> None:
        self.name = name
        self.metadata = metadata
        self.parent = parent
        self.group: Value = None
        self.children: list[Level] = []
        self.specs: dict[str, Config] = {}
        self.tasks: Parts = {}

    @property
    def groups(self) -> Parts:
        return {child.name: child.group for child in self.children}

    def affixed(self, name: str) -> str:
        """A task's name, with the folder's if the group asks for that."""
        if self.parent and self.metadata.get("suffix_group_id"):
            return f"{name}_{self.name}"
        return f"{self.name}_{name}" if self.parent and self.metadata.get("prefix_group_id") else name


class Linker:
    def __init__(self, m: Machine, dag: DagValue, levels: list[Level], of_sensors: Config, sensor: Value) -> None:
        self.m = m
        self.dag = dag
        self.levels = levels
        self.top = levels[0]
        self._of_sensors = of_sensors
        self._sensor = sensor
        self._sensors: Parts = {}
        # Airflow notes of a group only what it was itself linked to.
        self._before: dict[Value, list[Value]] = {level.group: [] for level in levels}
        self._followed: set[Value] = set()

    def run(self) -> None:
        self._link_groups()
        self._link_tasks()
        for level in self.levels:
            for name, spec in level.specs.items():
                self._wait(level.tasks[name], spec)
        for level in self.levels[1:]:
            self._wait(level.group, level.metadata)
        self._add_leaves()
        self._add_roots()

    def _link(self, first: Value, second: Value, span: Span) -> None:
        self.m.at = span
        link(self.m, first, second, span)
        self._followed.add(first)
        self._before.get(second, []).append(first)

    def _upstream(self, part: Value) -> list[TaskValue]:
        if type(task := core(part)) is TaskValue:
            return list(task.upstream)
        return [task for task in map(core, self._before.get(part, ())) if type(task) is TaskValue]

    def _link_groups(self) -> None:
        depths = set()
        for level in self.levels:
            parts = {**level.tasks, **level.groups}
            for child in level.children:
                for name in child.metadata.names("dependencies"):
                    if name in parts and parts[name] is not child.group:
                        self._link(parts[name], child.group, child.metadata.at("dependencies"))
                        depths.add(len(level.group.lineage) if type(level.group) is GroupValue else 1)
        if len(depths) > 1:
            self.dag.blur("its groups are linked in the order in which the disk lists them", only_edges=True)

    def _link_tasks(self) -> None:
        """It passes over a name that is neither a task nor a group beside the task."""
        tasks = {name: task for level in self.levels for name, task in level.tasks.items()}
        for level in self.levels:
            groups = level.groups
            for name, spec in level.specs.items():
                written, task = spec.names("dependencies"), level.tasks[name]
                for other in dict.fromkeys((*_own_dependencies(task), *written, *map(level.affixed, written))):
                    if other in groups or other in tasks:
                        self._link(groups.get(other) or tasks[other], task, spec.at("dependencies"))

    def _wait(self, part: Value, config: Config) -> None:
        for sensor in self._sensors_for(config).values():
            self._link(sensor, part, config.at("external_dependencies"))

    def _sensors_for(self, config: Config) -> Parts:
        span, wanted = config.at("external_dependencies"), []
        if type(config.get("external_dependencies")) is Dict:
            by_dag = config.child("external_dependencies")
            for dag_id in by_dag.values:
                own = by_dag.child(dag_id)
                wanted += [(dag_id, task_id, own.only(own.values.keys() - {"tasks"})) for task_id in own.names("tasks")]
        else:
            for entry in (Config(span, entry) for entry in items(config.get("external_dependencies"))):
                wanted += [(dag_id, text(task), Config(entry.at(dag_id))) for dag_id, task in entry.values.items()]
        return dict(self._sensor_for(*each) for each in wanted)

    def _sensor_for(self, dag_id: str, task_id: str, own: Config) -> tuple[str, Value]:
        m = self.m
        of_task = task_id if is_before(m, "gusty", (0, 14)) else f"{dag_id}_{task_id}"
        name = f"wait_for_DAG_{dag_id}" if task_id == "all" else f"wait_for_{of_task}"
        if name not in self._sensors:
            given = own.over(self._of_sensors)
            if "execution_delta" in own and "execution_date_fn" not in own:
                given.pop("execution_date_fn")
            given.put("external_dag_id", dag_id, own.span)
            given.put("external_task_id", None if task_id == "all" else task_id, own.span)
            sensor = self._sensor or stock(m, "sensors.external_task.ExternalTaskSensor", own.span)
            if getattr(sensor, "name", "") in ("EmptyOperator", "DummyOperator"):
                given = Config(own.span)
            self._sensors[name] = self._make(sensor, name, given)
        return name, self._sensors[name]

    def _make(self, operator: Value, name: str, given: Config) -> Value:
        given.put("task_id", name, given.span)
        given.put("dag", self.dag)
        return call_at(self.m, operator, given.as_call())

    def _named(self, key: str) -> Parts:
        names = self.top.metadata.names(key)
        return {name: task for name, task in self.top.tasks.items() if name in names}

    def _add_leaves(self) -> None:
        top, leaves, roots = self.top, self._named("leaf_tasks"), self._named("root_tasks")
        for name, part in {**top.tasks, **top.groups}.items():
            is_followed = bool(task.downstream) if type(task := core(part)) is TaskValue else part in self._followed
            if not (is_followed or name in leaves or name in roots):
                for leaf in leaves.values():
                    self._link(part, leaf, top.metadata.at("leaf_tasks"))

    def _add_roots(self) -> None:
        top, metadata, roots = self.top, self.top.metadata, self._named("root_tasks")
        first = {name: it for name, it in top.groups.items() if GroupValue not in map(type, self._before[it])}
        parts = {**top.tasks, **first, **self._sensors}
        for name, part in parts.items():
            if name not in roots and all((it.task_id or "").startswith("wait_for_") for it in self._upstream(part)):
                for root in roots.values():
                    self._link(root, part, metadata.at("root_tasks"))
        sensors = self._sensors_for(metadata)
        self._put_first(sensors, parts, metadata.at("external_dependencies"))
        if metadata.get("latest_only", True):
            span = metadata.at("latest_only")
            operator = stock(self.m, "operators.latest_only.LatestOnlyOperator", span)
            self._put_first({"": self._make(operator, "latest_only", Config(span))}, {**parts, **sensors}, span)

    def _put_first(self, starts: Parts, parts: Parts, span: Span) -> None:
        for name, part in parts.items():
            if not self._upstream(part):
                for start in (start for key, start in starts.items() if key != name):
                    self._link(start, part, span)


def _own_dependencies(task: Value) -> list[str]:
    """The project's own operator may name what it depends on."""
    if type(task) is not Instance or (own := task.data.get("dependencies", task.cls.find("dependencies"))) is MISSING:
        return []
    return [text(name) for name in items(own)]
