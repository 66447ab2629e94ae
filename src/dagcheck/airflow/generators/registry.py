"""Which calls lead to a generator."""

from __future__ import annotations

import re
from importlib import import_module

from dagcheck.evaluate.machine import Modelled

# By package: the module here that models it, and the function there for each of the package's last names.
_ENTRIES = {
    "cosmos": ("cosmos", {"DbtDag": "dbt_dag", "DbtTaskGroup": "dbt_group"}),
    "dagfactory": ("dag_factory.loading", {"load_yaml_dags": "load_yaml_dags", "DagFactory": "factory"}),
    "gusty": ("gusty.loading", {"create_dag": "create_dag", "create_dags": "create_dags"}),
}
_NAME = re.compile(r"(\w+)\.(?:\w+\.)*(\w+)")


def generator(origin: str) -> Modelled | None:
    if not origin.startswith(tuple(_ENTRIES)) or not (match := _NAME.fullmatch(origin)) or match[1] not in _ENTRIES:
        return None
    module, functions = _ENTRIES[match[1]]
    return getattr(import_module(f"{__package__}.{module}"), functions[match[2]]) if match[2] in functions else None
