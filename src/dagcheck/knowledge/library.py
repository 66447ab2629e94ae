"""What a name from outside the project means, worked out once for each origin."""

from __future__ import annotations

import re
import sys
from functools import cache
from typing import NamedTuple

from dagcheck.evaluate.machine import Modelled
from dagcheck.knowledge import dags, edges, providers, releases, tasks, versions
from dagcheck.knowledge.catalogue import Catalogue
from dagcheck.project.types import Airflow, Settings

# Airflow exports each of these from several modules, so they are known by the package and their last name.
_AIRFLOW_API: dict[str, Modelled] = {
    "DAG": dags.make_dag,
    "dag": dags.dag_decorator,
    "asset": dags.asset,
    "TaskGroup": dags.make_group,
    "task_group": dags.task_group,
    "setup": tasks.setup_or_teardown,
    "teardown": tasks.setup_or_teardown,
    "XComArg": tasks.output_of,
    "chain": edges.chain,
    "chain_linear": edges.chain_linear,
    "cross_downstream": edges.cross_downstream,
    "Label": lambda m, call: edges.Label(),
}
_TASK_DECORATOR = re.compile(r"airflow\.(?:decorators|sdk|sdk\.definitions\.decorators)\.task(?:\.(\w+))?")
_CLASS_IN_ORIGIN = re.compile(r"^(?:[a-z_]\w*\.)+(?=[A-Z])")


class Meaning(NamedTuple):
    """Of calling an origin."""

    modelled: Modelled | None
    cost: str | None
    needs: str | None  # the argument without which there is no cost
    subject: str  # how a message names it
    is_unstable: bool
    is_transparent: bool
    may_be_task: bool  # it is one if it is given a `task_id`
    may_be_dag: bool  # another library's subclass of DAG
    takes_credentials: bool


class Library:
    def __init__(self, airflow: Airflow, settings: Settings) -> None:
        self.airflow = airflow
        self.catalogue = Catalogue(settings, airflow)
        self.task_parameters = releases.task_parameters(airflow.oldest) | releases.task_parameters(airflow.newest)
        self.meaning = cache(self._meaning)
        self.attribute = cache(self._attribute)

    def _attribute(self, origin: str) -> tuple[str | None, object]:
        """The kind of cost that reading it has, and its value if that is known."""
        owner, _, name = origin.rpartition(".")
        if name in ("template_fields", "template_ext") and (info := providers.class_info(owner.removesuffix("()"))):
            return None, getattr(info, name)
        return self.catalogue.cost_of_attribute(origin), versions.version_constant(origin, self.airflow)

    def _meaning(self, origin: str) -> Meaning:
        package, name = origin.partition(".")[0], origin.rpartition(".")[2]
        is_name = "(" not in origin and "[" not in origin
        is_airflow = package == "airflow" and is_name
        is_class = is_name and name.lstrip("_")[:1].isupper() and package not in sys.stdlib_module_names
        modelled = _AIRFLOW_API.get(name) if is_airflow and ".providers." not in origin else None
        if decorator := _TASK_DECORATOR.fullmatch(origin):
            modelled = tasks.task_decorator(decorator[1] or "")
        info = providers.class_info(origin) if is_airflow else None
        if info:
            may_be_task = info.kind in ("operator", "sensor")
        else:  # Airflow's own models, such as TaskInstance, take a `task_id` too
            may_be_task = is_class and (not is_airflow or bool(re.search(r"(?i)operator|sensor|transfers", origin)))
        cost = self.catalogue.cost_of_call(origin)
        return Meaning(
            modelled,
            cost,
            needs=self.catalogue.needed_argument(origin) if cost else None,
            subject=subject_of(origin),
            is_unstable=self.catalogue.is_unstable(origin),
            is_transparent=self.catalogue.is_transparent_decorator(origin),
            may_be_task=may_be_task,
            may_be_dag=is_class and not is_airflow and name.lower().endswith("dag"),
            takes_credentials=name.endswith(("Hook", "Connection", "connect")) or cost == "database",
        )


def subject_of(origin: str) -> str:
    """`Variable.get` for `airflow.models.Variable.get`."""
    short = _CLASS_IN_ORIGIN.sub("", origin) if origin.startswith(("airflow.", "google.", "azure.")) else origin
    short = re.sub(r"^airflow\.(utils|sdk)\.([a-z_]+\.)*(?=\w+$)", "", short)
    return re.sub(r"([A-Z]\w*)\(\)", r"\1", short.removeprefix("builtins.").removeprefix("airflow."))
