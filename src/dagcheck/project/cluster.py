"""The cluster's configuration, from the project's airflow.cfg and the `cluster` table of the settings."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from posixpath import join
from typing import Any, Literal, NamedTuple

from dagcheck.errors import UsageError
from dagcheck.project.settings_file import Table
from dagcheck.project.tree import MAX_HINT_SIZE, Tree, read_hint
from dagcheck.project.types import Cluster

Config = Mapping[str, str]  # "section.option" to its text
IGNORE_SYNTAXES = ("regexp", "glob")
TRUTH = {"true": True, "t": True, "1": True, "false": False, "f": False, "0": False}


class Option(NamedTuple):
    kind: Literal["flag", "count", "seconds", "syntax"]
    name: str  # in airflow.cfg
    sections: tuple[str, ...] = ("core",)  # Airflow 3's first, where the option has moved


# By setting; each is the field of `Cluster` with the same name.
OPTIONS = {
    "catchup": Option("flag", "catchup_by_default", ("scheduler",)),
    "max-active-runs": Option("count", "max_active_runs_per_dag"),
    "task-timeout": Option("seconds", "default_task_execution_timeout"),
    "sensor-timeout": Option("seconds", "default_timeout", ("sensors",)),
    "default-deferrable": Option("flag", "default_deferrable", ("operators",)),
    "safe-mode": Option("flag", "dag_discovery_safe_mode"),
    "ignore-syntax": Option("syntax", "dag_ignore_file_syntax"),
    "parse-interval": Option("seconds", "min_file_process_interval", ("dag_processor", "scheduler")),
    "parsing-processes": Option("count", "parsing_processes", ("dag_processor", "scheduler")),
    "import-timeout": Option("seconds", "dagbag_import_timeout"),
    "secrets-cache": Option("flag", "use_cache", ("secrets",)),
}


def read_airflow_cfg(tree: Tree, homes: Iterable[str] = ("",)) -> Config:
    """The first airflow.cfg in one of these folders, or in a `config` folder there."""
    candidates = (join(home, name) for home in homes for name in ("airflow.cfg", "config/airflow.cfg"))
    path = next((path for path in candidates if tree.kind(path) == "file"), None)
    if path is None:
        return {}
    import configparser

    parser = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True)
    try:
        parser.read_string(tree.read(path, MAX_HINT_SIZE).decode("utf-8-sig", "replace"), path)
    except (OSError, configparser.Error) as error:
        raise UsageError(f"cannot read {tree.root / path}: {error}") from error
    sections = parser.sections()
    return {f"{section}.{name}": text for section in sections for name, text in parser.items(section) if text}


def read_cluster(table: Table, config: Config) -> Cluster:
    table.allow_only(OPTIONS)
    fields = {}
    for key, option in OPTIONS.items():
        value = _from_settings(table, key, option) if key in table.values else _from_config(config, option)
        if value is not None:
            fields[key.replace("-", "_")] = value
    return Cluster(**fields)


def with_policies(cluster: Cluster, tree: Tree, homes: Iterable[str]) -> Cluster:
    """A cluster policy that touches `execution_timeout` may give every task one, of a length that we do not know."""
    paths = (join(home, folder, "airflow_local_settings.py") for home in homes for folder in ("", "config"))
    texts = (read_hint(tree, path) for path in paths)
    sets_timeout = any(b"task_policy" in text and b"execution_timeout" in text for text in texts)
    return cluster._replace(task_timeout=cluster.task_timeout or float("inf")) if sets_timeout else cluster


def _from_settings(table: Table, key: str, option: Option) -> Any:
    if option.kind == "flag":
        return table.get(key, "true or false", bool)
    if option.kind == "syntax":
        return table.choice(key, IGNORE_SYNTAXES)
    expected, *types = ("a whole number", int) if option.kind == "count" else ("a number of seconds", int, float)
    value = table.get(key, expected, *types)
    if not 0 < value < float("inf"):
        raise table.wrong(key, f"{expected} above zero")
    return value


def _from_config(config: Config, option: Option) -> Any:
    """None too for what is not a value, such as a placeholder that the deployment fills in."""
    texts = (config.get(f"{section}.{option.name}", "") for section in option.sections)
    text = next(filter(None, texts), "").partition("#")[0].strip().lower()
    if option.kind == "flag":
        return TRUTH.get(text)
    if option.kind == "syntax":
        return text if text in IGNORE_SYNTAXES else None
    try:
        return int(text) if option.kind == "count" else float(text)
    except ValueError:
        return None
