"""`create_dag` and `create_dags`: from folders and files to a DAG, its groups and its tasks."""

from __future__ import annotations

import posixpath

from dagcheck.airflow.builders.dags import make_dag
from dagcheck.airflow.builders.groups import make_group
from dagcheck.airflow.generators.configs import Config, NotReadable, generating, give_up, items, locate
from dagcheck.airflow.generators.documents import start_of
from dagcheck.airflow.generators.gusty.linking import Level, Linker
from dagcheck.airflow.generators.gusty.operators import make_task
from dagcheck.airflow.generators.gusty.reading import ENDINGS, read
from dagcheck.airflow.objects.nodes import DagValue, TaskValue
from dagcheck.airflow.state import state_of
from dagcheck.api.index import DAG, TASK_GROUP
from dagcheck.evaluate import files
from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.foreign import name_of
from dagcheck.evaluate.library.folders import MAX_FOLDER_DEPTH
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.mappings import put
from dagcheck.evaluate.values import TEXT, UNKNOWN, Dict, List, Unknown, Value, core

_METADATA = "METADATA.yml"
_OF_SENSORS = {"poke_interval": 10, "timeout": 3600, "retries": 60}
_FOR_SENSORS = (
    "poke_interval",
    "timeout",
    "mode",
    "soft_fail",
    "execution_delta",
    "execution_date_fn",
    "check_existence",
)
_SWITCHES = ("latest_only", "prefix_group_id", "suffix_group_id", "ignore_subfolders")


def create_dag(m: Machine, call: Call) -> Value:
    with generating(m, call, "create_dag"):
        if (folder := locate(m, call.get(0, "dag_dir"))) is not None:
            return _create(m, call, folder)
        # A loop over a folder that we cannot name is taken to be over the DAG folder. Its DAGs count as possible.
        folders = _subfolders(m, locate(m, state_of(m).dag_folder)) if m.open_loops else []
        described = [folder for folder in folders if _METADATA in files.names(m, folder)]
        for folder in described:
            if type(dag := _create(m, call, folder)) is DagValue:
                dag.is_found = True
    if not described:
        give_up(m, "gusty", call.span)
    return UNKNOWN


def create_dags(m: Machine, call: Call) -> None:
    top, namespace = locate(m, call.get(0, "dags_dir")), call.get(1, "caller_env")
    folders = [folder for folder in _subfolders(m, top) if not folder.endswith("__")]
    if not folders or not isinstance(namespace, Dict):  # they may come at deployment
        return give_up(m, "gusty", call.span)
    with generating(m, call, "create_dags"):
        for folder in folders:
            put(m, namespace, posixpath.basename(folder), _create(m, call.with_args([folder]), folder))
    return None


def _subfolders(m: Machine, folder: str | None) -> list[str]:
    paths = () if folder is None else (posixpath.join(folder, name) for name in files.names(m, folder))
    return [path for path in paths if files.kind(m, path) == "folder"]


def _create(m: Machine, call: Call, folder: str) -> Value:
    try:
        if call.is_open or len(call.args) > 1:
            raise NotReadable
        builder = _Builder(m, Config(call.span, m.new_dict(call.kwargs, call.spans)), folder)
    except NotReadable:
        give_up(m, "gusty", call.span)
        return UNKNOWN
    try:
        builder.fill()
    except NotReadable:
        builder.dag.blur("a part of its files is not known, or is not of the form that gusty wants")
    return builder.dag


class _Builder:
    def __init__(self, m: Machine, options: Config, folder: str) -> None:
        self.m = m
        self.options = options
        self.folder = folder
        self.levels: list[Level] = []
        self.macros = options.child("user_defined_macros").over(_constructors(options))
        self.tags = {f"!{name}": function for name, function in self.macros.values.items()}
        own = self._metadata(folder)
        self.metadata = own.over(options)
        self.metadata.span = own.span if own.values else options.span
        self.dag = self._make_dag(own)

    def _metadata(self, folder: str) -> Config:
        path = posixpath.join(folder, _METADATA)
        return read(self.m, path, self.tags, renders=True) if files.kind(self.m, path) else Config(self.options.span)

    def _make_dag(self, own: Config) -> DagValue:
        m, options = self.m, self.options
        given = self.metadata.only(state_of(m).library.index.parameters(DAG))
        if "default_args" in own:
            given.put("default_args", own.child("default_args").over(options.child("default_args")).as_dict(m))
        if "extra_tags" in options:
            given.put("tags", m.new_list(dict.fromkeys((*given.names("tags"), *options.names("extra_tags")))))
        given.put("user_defined_macros", own.child("user_defined_macros").over(self.macros).as_dict(m))
        given.put("dag_id", posixpath.basename(self.folder), given.span)
        m.at = given.span
        return make_dag(m, given.as_call())

    def fill(self) -> None:
        m, options = self.m, self.options
        self._add_level(self.folder, self.metadata, None)
        defaults = Config(options.span, m.new_dict(_OF_SENSORS))
        passed = Config(options.span, options.get("wait_for_defaults"))
        passed = passed.only(state_of(m).library.task_parameters.union(_FOR_SENSORS))
        own = self.metadata.child("wait_for_defaults")
        is_own = self.metadata.get("wait_for_defaults") is not options.get("wait_for_defaults")
        of_sensors = (own.over(passed) if is_own else passed).over(defaults)
        Linker(m, self.dag, self.levels, of_sensors, options.get("wait_for_class")).run()

    def _add_level(self, folder: str, metadata: Config, parent: Level | None, depth: int = 0) -> None:
        if any(type(metadata.get(key, False)) not in (bool, type(None)) for key in _SWITCHES):
            raise NotReadable
        level = Level(posixpath.basename(folder), metadata, parent)
        self.levels.append(level)
        if parent:
            parent.children.append(level)
            level.group = self._make_group(level, parent)
        for name, spec in self._specs(folder, metadata, is_top=parent is None).items():
            self._add_task(level, level.affixed(name), spec)
        is_flat = self.metadata.get("ignore_subfolders") or depth > MAX_FOLDER_DEPTH
        for inner in () if is_flat else _subfolders(self.m, folder):
            if posixpath.basename(inner)[0] not in "_." and ".gustyignore" not in files.names(self.m, inner):
                defaults = self.options.child("task_group_defaults")
                defaults = defaults.only(defaults.values.keys() - {"dependencies", "external_dependencies"})
                self._add_level(inner, self._metadata(inner).over(defaults), level, depth + 1)

    def _make_group(self, level: Level, parent: Level) -> Value:
        own = level.metadata.only(state_of(self.m).library.index.parameters(TASK_GROUP))
        given = own.over(Config(own.span, self.m.new_dict({"group_id": level.name, "prefix_group_id": False})))
        given.put("dag", self.dag)
        given.put("parent_group", parent.group)
        self.m.at = given.span
        return make_group(self.m, given.as_call())

    def _specs(self, folder: str, metadata: Config, is_top: bool) -> dict[str, Config]:
        """What each task of a folder is made from, by its name."""
        m, specs = self.m, dict[str, Config]()
        own_endings = tuple(self.options.child("parse_hooks").values)
        for name in files.names(m, folder):
            path = posixpath.join(folder, name)
            if name == _METADATA or name[0] in "_." or files.kind(m, path) != "file":
                continue
            try:
                if name.endswith(own_endings):
                    raise NotReadable
                if name.endswith(ENDINGS):
                    spec = read(m, path, self.tags, renders=self.options.get("render_on_create", False) is not False)
                    specs |= self._variants(posixpath.splitext(name)[0].lower().strip(), spec)
            except NotReadable:
                m.at = start_of(path)
                self.dag.blur("the file of one of its tasks cannot be read")
        if is_top:
            leaves = self.options.child("leaf_tasks_from_dict")
            specs |= {
                key.lower().strip(): leaves.child(key) for key in leaves.values if key.lower().strip() not in specs
            }
            metadata.put("leaf_tasks", m.new_list([*metadata.names("leaf_tasks"), *leaves.values]))
        return specs

    def _variants(self, name: str, spec: Config) -> dict[str, Config]:
        """One file may stand for several tasks."""
        spec.put("file_path", TEXT)
        spec.put("absql_runner", Unknown())
        named, partials = spec.child("multi_task_spec"), spec.child("python_callable_partials")
        variants = {key: named.child(key).over(spec, self.m) for key in named.values}
        for key in partials.values if "python_callable" in spec else ():
            variants.setdefault(key, Config(partials.at(key)).over(spec)).put("python_callable", Unknown())
        return variants or {name: spec}

    def _add_task(self, level: Level, name: str, spec: Config) -> None:
        spec.put("task_id", name, spec.span)
        spec.put("dag", self.dag)
        if level.group:
            spec.put("task_group", level.group)
        level.specs[name], level.tasks[name] = spec, (made := make_task(self.m, spec))
        if type(task := core(made)) is not TaskValue:
            self.dag.blur(f"what `{spec.get('operator')}` makes is not known")
        elif task.operator.parameters is None:
            self.dag.blur(f"`{task.operator.name}` is not known, and may name dependencies itself", only_edges=True)


def _constructors(options: Config) -> Config:
    """The project's functions for tags, by name. They are given as a list, or as a dict by tag."""
    result, given = Config(options.at("dag_constructors")), options.get("dag_constructors")
    if type(given) is List:
        result.values = {name: function for function in items(given) if type(name := name_of(function)) is str}
    else:
        result.values = {tag.strip("!"): it for tag, it in options.child("dag_constructors").values.items()}
    return result
