"""What a project's own files say of the place where it runs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import Any

from dagcheck.project.types import Version
from dagcheck.records import NamedTuple

_NOTHING: Mapping[str, Any] = MappingProxyType({})


class Deployment(NamedTuple):
    """In each field the most trusted comes first. A path in a container starts with `/`."""

    airflow: Mapping[str, tuple[Version, Version]] = _NOTHING  # the oldest and newest release, by the file that tells
    distant_airflow: Mapping[str, tuple[Version, Version]] = _NOTHING  # the same, by files in other subfolders
    pulling: tuple[str, ...] = ()  # the files that run an image of Airflow as it is
    python: tuple[tuple[Version, Version], ...] = ()
    pins: Mapping[str, str] = _NOTHING  # distribution to specifier
    names: tuple[str, ...] = ()  # of the distributions that are installed from elsewhere
    config: Mapping[str, str] = _NOTHING  # "section.option" to its text, from airflow.cfg
    overrides: Mapping[str, str] = _NOTHING  # the same, from `AIRFLOW__SECTION__OPTION`
    bundles: tuple[str, ...] = ()  # the path of each DAG bundle; "" for the DAG folder, or one that is not known
    has_timeout_policy: bool = False
    changed_by_policy: tuple[str, ...] = ()  # as in Cluster
    airflow_homes: tuple[str, ...] = ()
    python_path: tuple[str, ...] = ()
    mounts: tuple[tuple[str, str], ...] = ()  # a path of the project, and where a container has it
    roots: tuple[str, ...] = ()  # the project's folders whose packages are installed
    packages: Mapping[str, str] = _NOTHING  # those installed under another name than their folder's: name to folder


def combined(deployments: Iterable[Deployment]) -> Deployment:
    """Where two differ, the earlier one holds."""
    fields: list[Any] = []
    for values in zip(Deployment(), *deployments, strict=True):
        if isinstance(values[0], tuple):
            fields.append(tuple(dict.fromkeys(item for value in values for item in value)))
        elif isinstance(values[0], bool):
            fields.append(any(values))
        else:
            merged: dict[str, object] = {}
            for value in values:
                merged |= {key: item for key, item in value.items() if key not in merged}
            fields.append(merged)
    return Deployment(*fields)
