"""The value that a policy's key stands for, and where it was set."""

from __future__ import annotations

import re
from collections.abc import Sequence

from dagcheck.snapshot.dags import Dag, Task
from dagcheck.snapshot.settings import Setting, Settings
from dagcheck.snapshot.values import UNKNOWN, Absent, External, Map, OneOf, Seq, Text, Val, options

_UNKNOWN = Setting(UNKNOWN, "argument")
_RULE = re.compile(r"airflow\.[\w.]*(?:Trigger|Weight)Rule\.([A-Z_]+)(?:\.value)?")


def id_of(known: str | None, pattern: Text | None) -> Val:
    return known if known is not None else pattern or UNKNOWN


def dag_value(dag: Dag, keys: Sequence[str]) -> Setting:
    name, *inner = keys
    if name in ("id", "dag_id"):
        return Setting(id_of(dag.dag_id, dag.pattern), "argument", dag.arguments.spans.get("dag_id"))
    setting = _effective(dag.settings, name)
    if name == "default_args" and inner and not _is_read_back(dag.default_args, inner[0]):
        setting = setting._replace(value=dag.default_args)  # Airflow copies the dict, so later changes do not count
    if name == "params" and dag.function_params and isinstance(given := setting.value or Map(), Map):
        setting = setting._replace(
            value=given._replace(values={**given.values, **dict.fromkeys(dag.function_params, UNKNOWN)})
        )
    if name == "tags" and isinstance(setting.value, Seq):
        setting = setting._replace(value=setting.value._replace(kind="set"))
    return _inside(setting, inner)


def _is_read_back(default_args: Map, key: str) -> bool:
    """Such a key is left out of `Dag.default_args`."""
    return key in default_args.spans and key not in default_args.values


def task_value(task: Task, dag: Dag, keys: Sequence[str]) -> Setting | None:
    """None if the task's operator has no such argument."""
    name, *inner = keys
    if name in ("id", "task_id"):
        return Setting(id_of(task.task_id, task.pattern), "argument", task.arguments.spans.get("task_id"))
    if name == "operator":
        return Setting(task.operator.name, "argument")
    settings = task.settings
    is_mapped = task.mapped is not None and (name in task.mapped.values or "expand_kwargs" in task.mapped.values)
    is_taken = settings.parameters is None or name in settings.parameters
    if not (is_taken or name in settings.assigned.values or name in settings.arguments.values):
        return _UNKNOWN if task.operator.own_classes and name in dag.own_parameters else None
    if is_mapped and not task.operator.is_taskflow and name not in settings.arguments.values:
        return _UNKNOWN
    return _inside(_effective(settings, name), inner)


def _effective(settings: Settings, name: str) -> Setting:
    setting = settings.effective(name) or _UNKNOWN
    if setting.value is None and name in ("pool", "tags"):  # for these, Airflow takes None to mean its default
        setting = (settings.fallbacks.get(name) or _UNKNOWN)._replace(place=setting.place)
    if isinstance(setting.value, External) and (member := _RULE.fullmatch(setting.value.origin)):
        return setting._replace(value=member[1].lower())
    return setting


def _inside(setting: Setting, keys: Sequence[str]) -> Setting:
    for key in keys:
        value = setting.value
        if isinstance(value, Map) and key in value.values:
            setting = Setting(_entry(value, key), setting.source, value.spans.get(key, setting.place))
        else:
            entries = tuple(_entry(option, key) for option in options(value))
            setting = Setting(entries[0] if len(entries) == 1 else OneOf(entries), setting.source)
    return setting


def _entry(value: Val, key: str) -> Val:
    if not isinstance(value, Map):
        return None if value is None else UNKNOWN
    entry = value.values.get(key, UNKNOWN if value.is_open else None)
    if isinstance(entry, OneOf) and not value.is_open:
        return OneOf(tuple(None if isinstance(option, Absent) else option for option in entry.options))
    return entry
