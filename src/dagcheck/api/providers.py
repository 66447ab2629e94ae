"""Airflow's operators, sensors and hooks, as `scripts/generate_data.py` found them in the real packages."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from typing import Literal, NamedTuple

from dagcheck.datafiles import load


class ClassInfo(NamedTuple):
    kind: Literal["operator", "sensor", "hook", "sql-hook"]
    connects: bool  # the constructor looks up a connection
    template_fields: tuple[str, ...]  # templated in every release that was read
    template_ext: tuple[str, ...]  # of any release
    parameters: frozenset[str]  # of the constructors in any release, beyond BaseOperator's
    empty: bool  # never reaches a worker, as EmptyOperator does not
    defaults: Mapping[str, str | float | None]  # `mode`, `timeout` and the like, if the class changes them


def current_name(origin: str) -> str:
    """The one name under which a class with several import paths is kept."""
    name: str = load("api/data/providers.json")["aliases"].get(origin, origin)
    return name


@cache
def class_info(origin: str) -> ClassInfo | None:
    if not origin.startswith("airflow."):
        return None
    entry = load("api/data/providers.json")["classes"].get(current_name(origin))
    if entry is None:
        return None
    return ClassInfo(
        kind=entry["kind"],
        connects=entry.get("connects", False),
        template_fields=tuple(entry.get("template_fields", "").split()),
        template_ext=tuple(entry.get("template_ext", "").split()),
        parameters=frozenset(entry.get("parameters", "").split()),
        empty=entry.get("empty", False),
        defaults=entry.get("defaults", {}),
    )
