"""The cluster's configuration, from the `cluster` table of the settings and from the deployment."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal

from dagcheck.project.deployment import Deployment
from dagcheck.project.settings_file import Table
from dagcheck.project.types import Cluster
from dagcheck.records import NamedTuple

Config = Mapping[str, str]  # "section.option" to its text
IGNORE_SYNTAXES = ("regexp", "glob")
TRUTH = {"true": True, "t": True, "1": True, "false": False, "f": False, "0": False}


class Option(NamedTuple):
    kind: Literal["flag", "count", "retries", "seconds", "syntax", "text"]
    name: str  # in airflow.cfg
    sections: tuple[str, ...] = ("core",)  # Airflow 3's first, where the option has moved
    stock: int | None = None  # Airflow's default, which the airflow.cfg that it writes spells out


# By setting; each is the field of `Cluster` with the same name.
OPTIONS = {
    "catchup": Option("flag", "catchup_by_default", ("scheduler",)),
    "max-active-runs": Option("count", "max_active_runs_per_dag", stock=16),
    "max-active-tasks": Option("count", "max_active_tasks_per_dag"),
    "owner": Option("text", "default_owner", ("operators",)),
    "queue": Option("text", "default_queue", ("operators",)),
    "retries": Option("retries", "default_task_retries"),
    "retry-delay": Option("seconds", "default_task_retry_delay"),
    "weight-rule": Option("text", "default_task_weight_rule"),
    "email-on-failure": Option("flag", "default_email_on_failure", ("email",)),
    "email-on-retry": Option("flag", "default_email_on_retry", ("email",)),
    "task-timeout": Option("seconds", "default_task_execution_timeout"),
    "sensor-timeout": Option("seconds", "default_timeout", ("sensors",), stock=604800),
    "default-deferrable": Option("flag", "default_deferrable", ("operators",)),
    "safe-mode": Option("flag", "dag_discovery_safe_mode"),
    "ignore-syntax": Option("syntax", "dag_ignore_file_syntax"),
    "parse-interval": Option("seconds", "min_file_process_interval", ("dag_processor", "scheduler")),
    "parsing-processes": Option("count", "parsing_processes", ("dag_processor", "scheduler")),
    "import-timeout": Option("seconds", "dagbag_import_timeout"),
    "secrets-cache": Option("flag", "use_cache", ("secrets",)),
}


def read_cluster(table: Table, deployment: Deployment) -> Cluster:
    table.allow_only(OPTIONS)
    config = {**deployment.config, **deployment.overrides}
    fields = {}
    for key, option in OPTIONS.items():
        value = _from_settings(table, key, option) if key in table.values else _from_config(config, option)
        if value is not None and value != option.stock:
            fields[key.replace("-", "_")] = value
    if deployment.has_timeout_policy:  # it may give every task a timeout, of a length that we do not know
        fields["task_timeout"] = fields.get("task_timeout") or float("inf")
    return Cluster(**fields, changed_by_policy=deployment.changed_by_policy)


def _from_settings(table: Table, key: str, option: Option) -> Any:
    if option.kind == "flag":
        return table.get(key, "true or false", bool)
    if option.kind == "syntax":
        return table.choice(key, IGNORE_SYNTAXES)
    if option.kind == "text":
        return table.get(key, "a string", str)
    if option.kind == "retries":
        if table.get(key, "a whole number", int) < 0:
            raise table.wrong(key, "zero or more")
        return table.values[key]
    expected, *types = ("a whole number", int) if option.kind == "count" else ("a number of seconds", int, float)
    value = table.get(key, expected, *types)
    if not 0 < value < float("inf"):
        raise table.wrong(key, f"{expected} above zero")
    return value


def _from_config(config: Config, option: Option) -> Any:
    """None too for what is not a value, such as a placeholder that the deployment fills in."""
    texts = (config.get(f"{section}.{option.name}", "") for section in option.sections)
    text = next(filter(None, texts), "").partition("#")[0].strip()
    if option.kind == "text":
        return text if text and not any(mark in text for mark in "${<") else None
    text = text.lower()
    if option.kind == "flag":
        return TRUTH.get(text)
    if option.kind == "syntax":
        return text if text in IGNORE_SYNTAXES else None
    try:
        return float(text) if option.kind == "seconds" else int(text)
    except ValueError:
        return None
