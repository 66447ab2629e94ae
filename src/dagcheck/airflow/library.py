"""What a name from outside the project means, worked out once for each origin."""

from __future__ import annotations

import re
import sys
from functools import cache

from dagcheck.airflow import versions
from dagcheck.airflow.bans import Bans
from dagcheck.airflow.defaults import Defaults
from dagcheck.airflow.names import TASK_DECORATOR
from dagcheck.airflow.packages import Packages
from dagcheck.api.classes import ClassInfo
from dagcheck.api.index import BASE_OPERATOR, index_for
from dagcheck.api.refusals import Refusals
from dagcheck.catalogue.costs import Catalogue, Exemption
from dagcheck.evaluate.values import Outside
from dagcheck.project.types import Project
from dagcheck.records import NamedTuple
from dagcheck.snapshot.dags import Operator

_CONNECTORS = ("Hook", "Connection", "connect", "create_engine", "client", "resource", "Client", "Session")
_COMPATIBILITY = "airflow.providers.common.compat.sdk."  # it exports the SDK's names on Airflow 2 and 3 alike
_HARMLESS = re.compile(
    r"(?i:log)\w*(\(\))?\.(debug|info|warn|warning|error|exception|critical)$|^pprint\.|^builtins\.(id|hash|dir)$"
    r"|^(kubernetes\.client|docker\.types)\.[\w.]+$|^airflow\.providers\.[\w.]+\.notifications\.[\w.]+$"
)
_CLASS_IN_ORIGIN = re.compile(r"^(?:[a-z_]\w*\.)+(?=[A-Z])")


class Meaning(NamedTuple):
    """Of calling an origin."""

    api: str  # the last name of something of Airflow's own, or "task.<flavour>" for `@task`
    cost: str | None
    exemptions: tuple[Exemption, ...]
    is_lazy: bool  # the cost comes when the result is iterated
    subject: str  # how a message names it
    is_unstable: bool
    fixed_by: int | None  # the position of an argument that takes the place of the clock
    is_transparent: bool
    may_be_task: bool  # it is one if it is given a `task_id`
    may_be_dag: bool  # another library's subclass of DAG
    takes_credentials: bool


class Library:
    def __init__(self, project: Project) -> None:
        airflow = self.airflow = project.airflow
        self.project = project
        self.majors = frozenset(2 if version < (3, 0) else 3 for version in (airflow.oldest, airflow.newest))
        self.index = index_for(airflow, project.requirements)
        self.catalogue = Catalogue(project.settings, airflow, self.index)
        self.packages = Packages(self.catalogue, project.requirements)
        self.refusals = Refusals(airflow)
        self.task_parameters = self.index.parameters(BASE_OPERATOR)
        self.dag_settings = self.index.dag_settings()
        self.operator = cache(self._operator)
        self.meaning = cache(self._meaning)
        self.attribute = cache(self._attribute)
        self.parameters_of = cache(self._parameters_of)
        self.left_to_airflow = cache(self._left_to_airflow)
        self.may_build = cache(self._may_build)
        self.defaults = Defaults(project)
        self.bans = Bans(project) if project.settings.bans else None

    def _may_build(self, origin: str) -> bool:
        """Whether it is from a package that may make tasks or DAGs. Airflow's and Cosmos's ways are modelled."""
        package = origin.partition(".")[0]
        is_plain = (
            package in sys.stdlib_module_names or package in ("airflow", "cosmos") or self.catalogue.knows(package)
        )
        return not (is_plain or is_harmless(origin))

    def _operator(self, origin: str) -> Operator:
        name, info = origin.rpartition(".")[2], self.index.nearest_class(origin)
        if info is None or not info.is_task:
            return Operator(name, origin, is_empty=name in ("EmptyOperator", "DummyOperator"))
        fields, endings = tuple(sorted(info.template_fields.always)), tuple(sorted(info.template_ext.sometimes))
        parameters = info.constructor.accepted - self.task_parameters
        return Operator(name, origin, info.kind == "sensor", info.empty, fields, endings, parameters, info.defaults)

    def _parameters_of(self, own: frozenset[str] | None) -> frozenset[str] | None:
        """All that an operator with these parameters of its own takes."""
        return None if own is None else own | self.task_parameters

    def _left_to_airflow(self, operator: ClassInfo | None) -> frozenset[str]:
        """The arguments that reach BaseOperator as given. One that is not known may do anything with most."""
        return self.task_parameters - operator.redefined if operator else frozenset(("task_id", "execution_timeout"))

    def _attribute(self, origin: str) -> tuple[str | None, object]:
        """The kind of cost that reading it has, and its value if that is known."""
        owner, _, name = origin.rpartition(".")
        if origin.startswith(_COMPATIBILITY):
            return None, Outside(f"airflow.sdk.{origin.removeprefix(_COMPATIBILITY)}").unchecked()
        if name in ("template_fields", "template_ext") and (info := self.index.nearest_class(owner.removesuffix("()"))):
            return None, tuple(sorted(getattr(info, name).always))
        return self.catalogue.cost_of_attribute(origin), versions.version_constant(origin, self.airflow)

    def _meaning(self, origin: str) -> Meaning:
        package, name = origin.partition(".")[0], origin.rpartition(".")[2]
        is_name = "(" not in origin and "[" not in origin
        is_airflow = package == "airflow" and is_name
        is_class = is_name and name.lstrip("_")[:1].isupper() and package not in sys.stdlib_module_names
        api = name if is_airflow and ".providers." not in origin else ""
        if api == "multi" and not origin.endswith(".asset.multi"):
            api = ""
        if is_name and (decorator := TASK_DECORATOR.match(origin)) and origin.count(".", decorator.end()) < 2:
            api = f"task.{origin[decorator.end() + 1 :]}"
        info = self.index.nearest_class(origin) if is_airflow else None
        if info:
            may_be_task = info.is_task
        else:  # Airflow's own models, such as TaskInstance, take a `task_id` too
            may_be_task = is_class and (not is_airflow or bool(re.search(r"(?i)operator|sensor|transfers", origin)))
        cost = self.catalogue.cost_of_call(origin)
        return Meaning(
            api,
            cost,
            exemptions=self.catalogue.exemptions(origin),
            is_lazy=self.catalogue.is_lazy(origin),
            subject=subject_of(origin),
            is_unstable=self.catalogue.is_unstable(origin),
            fixed_by=self.catalogue.fixed_by(origin),
            is_transparent=self.catalogue.is_transparent_decorator(origin),
            may_be_task=may_be_task,
            may_be_dag=is_class and not is_airflow and name.lower().endswith("dag"),
            takes_credentials=name.endswith(_CONNECTORS) or cost == "database",
        )


@cache
def is_harmless(origin: str) -> bool:
    """Whether it only shows or stores a task or a result that it is given."""
    return bool(_HARMLESS.search(origin))


def subject_of(origin: str) -> str:
    """`Variable.get` for `airflow.models.Variable.get`. Baselines store these, so a spelling must never change."""
    short = _CLASS_IN_ORIGIN.sub("", origin) if origin.startswith(("airflow.", "google.", "azure.")) else origin
    if short.startswith("Client"):
        short = origin.removeprefix("google.cloud.")
    short = re.sub(r"^airflow\.(utils|sdk)\.([a-z_]+\.)*(?=\w+$)", "", short).replace("[]", "")
    return re.sub(r"([A-Z]\w*)\(\)", r"\1", short.removeprefix("builtins.").removeprefix("airflow."))
