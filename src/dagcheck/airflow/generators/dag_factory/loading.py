"""`load_yaml_dags` and the older `DagFactory`: which files they read, and the defaults that each DAG gets."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator

from dagcheck.airflow.generators.configs import Config, NotReadable, generating, give_up, items, locate, text
from dagcheck.airflow.generators.dag_factory.arguments import Converter
from dagcheck.airflow.generators.dag_factory.building import build_dag
from dagcheck.airflow.generators.dag_factory.reading import read
from dagcheck.airflow.generators.documents import read_text
from dagcheck.airflow.generators.releases import is_before
from dagcheck.airflow.state import state_of
from dagcheck.evaluate import files
from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.foreign import Foreign, Native
from dagcheck.evaluate.library.folders import MAX_FOLDER_DEPTH
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.mappings import put
from dagcheck.evaluate.values import UNKNOWN, Dict, Value
from dagcheck.project.ignore import Ignores
from dagcheck.project.paths import is_within
from dagcheck.snapshot.sites import Span

_LIBRARY = "dag-factory"
_NOT_DAGS = ("default", "task_groups")
_DEFAULTS = ("defaults.yml", "defaults.yaml")


def load_yaml_dags(m: Machine, call: Call) -> None:
    is_old = False if call.kwargs.keys() & {"config_filepath", "config_dict"} else is_before(m, _LIBRARY, (1, 0))
    with generating(m, call, "load_yaml_dags"):
        loader = _Loader(Converter(m, is_old), call, call.get(0, "globals_dict"))
        path, mapping = call.get(99, "config_filepath"), call.get(99, "config_dict")
        if len(call.args) > 2:  # the releases differ in the order of the rest
            give_up(m, _LIBRARY, call.span)
        elif path is not None or mapping is not None:
            loader.load(path, mapping)
        else:
            loader.load_folder(call.get(1, "dags_folder", state_of(m).dag_folder), call.get(99, "suffix"))


class Factory(Foreign):
    """`DagFactory`, which is public only before 1.0."""

    def __init__(self, given: Call) -> None:
        self.given = given

    def get(self, m: Machine, name: str, span: Span) -> Value:
        if name == "generate_dags":
            return Native(self._generate)
        if name != "clean_dags":
            give_up(m, _LIBRARY, span)
        return Native(lambda m, call: UNKNOWN)

    def _generate(self, m: Machine, call: Call) -> None:
        with generating(m, call, "generate_dags"):
            loader = _Loader(Converter(m, is_old=True), self.given, call.get(0, "globals"))
            loader.load(self.given.get(0, "config_filepath"), self.given.get(1, "config"))


def factory(m: Machine, call: Call) -> Value:
    return Factory(call)


class _Loader:
    def __init__(self, converter: Converter, call: Call, namespace: Value) -> None:
        self.m = converter.m
        self.converter = converter
        self.call = call
        self.namespace = namespace

    def load(self, path: Value, mapping: Value) -> None:
        try:
            if path is None:
                self._build(Config(self.call.span, mapping), None)
            elif (found := locate(self.m, path)) is None:
                raise NotReadable
            else:
                self._build(read(self.m, found), found)
        except NotReadable:
            give_up(self.m, _LIBRARY, self.call.span)

    def load_folder(self, folder: Value, suffixes: Value) -> None:
        """It tries every YAML file, and passes over those that fail, so only those that name tasks are read."""
        m, project = self.m, state_of(self.m).library.project
        try:
            endings = tuple(map(text, items(suffixes))) or (".yaml", ".yml")
            if (top := locate(m, folder)) is None:
                raise NotReadable
            heeds = is_before(m, _LIBRARY, (1, 1)) is not True
            paths = list(self._walk(top, top, Ignores.empty(project.airflow, project.cluster) if heeds else None))
        except NotReadable:
            return give_up(m, _LIBRARY, self.call.span)
        paths = [path for path in paths if path.endswith(endings) and _may_name_tasks(files.data(m, path))]
        for path in paths:
            self.load(posixpath.join(m.modules.world.root, path), None)
        return None if paths else give_up(m, _LIBRARY, self.call.span)  # the files may come at deployment

    def _walk(self, top: str, folder: str, ignores: Ignores | None, depth: int = 0) -> Iterator[str]:
        m, names = self.m, files.names(self.m, folder)
        m.spend(10)
        if ignores and ".airflowignore" in names:
            patterns = read_text(m, posixpath.join(folder, ".airflowignore"))
            ignores = ignores.extended(patterns, folder[len(top) :].lstrip("/"))
        for path in (posixpath.join(folder, name) for name in names):
            is_folder = files.kind(m, path) == "folder"
            if ignores and ignores.match(path[len(top) :].lstrip("/"), is_folder):
                continue
            if not is_folder:
                yield path
            elif depth < MAX_FOLDER_DEPTH:
                yield from self._walk(top, path, ignores, depth + 1)

    def _build(self, document: Config, path: str | None) -> None:
        m, shared, default = self.m, self._shared_defaults(path), document.child("default")
        default.put("default_args", default.child("default_args").over(shared.child("default_args")).as_dict(m))
        of_dags = shared.only(() if self.converter.is_old else shared.values.keys() - {"default_args"})
        configs = {name: document.child(name) for name in document.values if name not in _NOT_DAGS}
        for name, config in configs.items():
            config.values.setdefault("task_groups", m.new_dict({}))
            dag = build_dag(self.converter, name, config.over(of_dags).over(default, m))
            if isinstance(self.namespace, Dict):
                put(m, self.namespace, name, dag)
            dag.is_found = None

    def _shared_defaults(self, path: str | None) -> Config:
        """From the `defaults.yml` of each folder between the file and the top, the nearest strongest."""
        m, call = self.m, self.call
        if (given := call.get(99, "defaults_config_dict") or call.get(99, "default_args_config_dict")) is not None:
            return Config(call.span, given)
        named = call.get(99, "defaults_config_path") or call.get(99, "default_args_config_path")
        top = locate(m, named or state_of(m).dag_folder)
        if top is None:
            raise NotReadable
        folders = [top]
        if path is not None and not self.converter.is_old:
            folder = posixpath.dirname(path)
            while folder != top and is_within(folder, top):
                folders.insert(1, folder)
                folder = posixpath.dirname(folder)
            folders += [folder] * (folder != top)
        merged = Config(call.span)
        for folder in folders:
            candidates = (posixpath.join(folder, name) for name in _DEFAULTS)
            if found := next((each for each in candidates if files.kind(m, each) == "file"), None):
                merged = _added(m, merged, read(m, found))
        return merged


def _may_name_tasks(content: bytes | None) -> bool:
    return content is None or (b"tasks" in content and (b"operator" in content or b"decorator" in content))


def _added(m: Machine, farther: Config, nearer: Config) -> Config:
    merged = nearer.over(farther)
    merged.put("default_args", nearer.child("default_args").over(farther.child("default_args")).as_dict(m))
    if "tags" in merged:
        merged.put("tags", m.new_list(sorted({*farther.names("tags"), *nearer.names("tags")})))
    return merged
