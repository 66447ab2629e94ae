"""What differs between Airflow releases: the parameters of DAGs and tasks, and the names that are gone."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import Any, Literal, NamedTuple

from dagcheck.datafiles import load
from dagcheck.project.types import Airflow, Version


class Removal(NamedTuple):
    name: str  # the module, name or keyword that is gone
    since: Version
    instead: str  # reads after "use"; empty if it is simply to be deleted


def dag_parameters(version: Version) -> frozenset[str]:
    return _parameters("dag", version)


def task_parameters(version: Version) -> frozenset[str]:
    """The parameters of BaseOperator."""
    return _parameters("task", version)


def sensor_parameters(version: Version) -> frozenset[str]:
    """The parameters that BaseSensorOperator adds to BaseOperator's."""
    return _parameters("sensor", version)


def removed_name(dotted: str, airflow: Airflow) -> Removal | None:
    """Why importing this module or name fails in every release that the project may run on, if it does."""
    removals = _removals("names", airflow.oldest)
    while dotted and dotted not in removals:
        dotted = dotted.rpartition(".")[0]
    return removals.get(dotted)


def removed_argument(owner: Literal["dag", "task"], name: str, airflow: Airflow) -> Removal | None:
    """Why this keyword raises in every release that the project may run on, if it does."""
    return _removals(owner, airflow.oldest).get(name)


@cache
def _parameters(owner: str, version: Version) -> frozenset[str]:
    added = {name for _, names in _up_to(version, load("api/data/parameters.toml")[owner]) for name in names.split()}
    return frozenset(added - _removals(owner, version).keys())


@cache
def _removals(table: str, version: Version) -> dict[str, Removal]:
    return {
        name: Removal(name, since, instead)
        for since, entries in _up_to(version, load("api/data/removed.toml").get(table, {}))
        for name, instead in entries.items()
    }


def _up_to(version: Version, by_release: dict[str, Any]) -> Iterator[tuple[Version, Any]]:
    for release, entry in by_release.items():
        major, minor = map(int, release.split("."))
        if (major, minor) <= version:
            yield (major, minor), entry
