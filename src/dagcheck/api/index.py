"""The questions that the index answers. They are asked with origins, such as `os.path.join` or `a.b.Class().method`.

Every answer holds for all the releases that the project may run on.
"""

from __future__ import annotations

from functools import cache
from typing import Literal

from dagcheck.api.absence import Absence, find_absence
from dagcheck.api.classes import ClassInfo, Words
from dagcheck.api.constructors import Constructors, signature_of
from dagcheck.api.keywords import meant_keyword
from dagcheck.api.names import FUNCTIONS, UNKNOWN, Definition, Names
from dagcheck.api.packages import Packages, numbers
from dagcheck.api.store import DATA, table
from dagcheck.project.types import Airflow, Requirements, Version
from dagcheck.signatures import Signature

DAG = "airflow.DAG"
BASE_OPERATOR = "airflow.models.BaseOperator"
BASE_SENSOR = "airflow.sensors.base.BaseSensorOperator"
TASK_INSTANCE = "airflow.models.taskinstance.TaskInstance()"
TASK_GROUP = "airflow.utils.task_group.TaskGroup"
# The classes of the context's objects in Airflow 2, and in Airflow 3.
_RUN_CLASSES = {
    "ti": ("airflow.models.TaskInstance", "airflow.sdk.execution_time.task_runner.RuntimeTaskInstance"),
    "dag_run": ("airflow.models.DagRun", "airflow.sdk.api.datamodels._generated.DagRun"),
}


class Index:
    def __init__(self, airflow: Airflow, requirements: Requirements) -> None:
        self._names = Names(Packages(airflow, requirements))
        self.is_indexed = airflow.newest <= newest_airflow()
        self.may_be_1 = airflow.may_be_1
        self._is_airflow_3 = airflow.oldest >= (3, 0)
        self._unjudged = ("airflow.", "pendulum.") if airflow.may_be_1 else ()  # it came with pendulum 1
        self._constructors = Constructors(self._names)
        self.absence = cache(self._absence)
        self.signatures = cache(self._signatures)
        self.class_info = cache(self._class_info)
        self.task_decorator = cache(self._task_decorator)
        self.words = cache(self._words)

    def has(self, origin: str) -> bool | None:
        """Whether some release has it. None if that is not sure."""
        found = self._names.resolve(origin)
        return None if found == [UNKNOWN] and not self._is_listed(origin) else bool(found)

    def is_module(self, origin: str) -> bool:
        return any(each.kind == "module" for each in self._names.resolve(origin))

    def is_no_module(self, origin: str) -> bool:
        """Whether it is surely a class or a function."""
        kinds = {each.kind for each in self._names.resolve(origin)} - {"returns"}
        return self.is_indexed and bool(kinds) and kinds <= {"class", "function"}

    def definitions(self, origin: str) -> list[str]:
        """Where the class is defined, the newest release first."""
        return [each.detail.replace(":", ".") for each in self._names.resolve(origin) if each.kind == "class"]

    def nearest_class(self, origin: str) -> ClassInfo | None:
        """If the project's releases lack the class, it is still of the kind that it is in the others."""
        is_known = self._names.resolve(origin) not in ([], [UNKNOWN])
        return (self if is_known else every_release()).class_info(origin)

    def parameters(self, origin: str) -> frozenset[str]:
        """The keywords that a class takes in any release."""
        info = self.class_info(origin)
        return info.constructor.accepted if info else frozenset()

    def may_gain(self, origin: str, keyword: str) -> bool:
        """Whether a release beyond the index may take this keyword, as nothing shows it to be a mistake."""
        package = self._names.packages.holding(origin)
        if not (package and package.may_be_newer):
            return False
        ever = every_release()
        known = ever.parameters(origin).union(*(signature.keywords for signature in ever.signatures(origin)))
        return keyword not in known | self.dag_settings() and not meant_keyword(keyword, known)

    def task_flavours(self) -> tuple[str, ...]:
        """Those of Apache's, in any release. Other packages may add more."""
        return tuple(table("airflow").names("#decorators"))

    def dag_settings(self) -> frozenset[str]:
        """What only a DAG takes. One that it took in Airflow 2 is no more a task's for having been removed."""
        earlier = index_for(Airflow((2, 11), (2, 11), ""), Requirements())
        return (self.parameters(DAG) | earlier.parameters(DAG)) - self.parameters(BASE_OPERATOR)

    def has_dropped(self, owner: str, member: str) -> bool:
        """Whether the `ti` or `dag_run` that tasks get has lost this member of Airflow 2's."""
        if not self._is_airflow_3 or owner not in _RUN_CLASSES or member.startswith("_"):
            return False
        before, now = _RUN_CLASSES[owner]
        was = index_for(Airflow((2, 11), (2, 11), ""), Requirements()).class_info(before)
        info = self.class_info(now)
        is_sure = self.is_indexed or member == "execution_date"  # a later release may bring others back
        return bool(is_sure and was and info and was.has_member(member) and not info.has_member(member))

    def loads(self, module: str) -> frozenset[str]:
        """The candidates of imports.toml that importing one of Airflow's or a provider's modules always loads."""
        facts = [fact for fact in self._names.entries(module) if fact.kind == "loads"]
        if not facts or self._names.lacking(module, facts):
            return frozenset()
        return frozenset.intersection(*(frozenset(fact.detail) for fact in facts))

    def _absence(self, origin: str) -> Absence | None:
        """None unless it is surely absent."""
        return None if origin.startswith(self._unjudged) else find_absence(self._names, origin)

    def _signatures(self, origin: str) -> tuple[Signature, ...]:
        """A call is wrong only if it fits none. There are none if one is unknown, and for operators."""
        if origin.startswith(self._unjudged):
            return ()
        found = [each for each in self._names.resolve(origin) if each.kind not in ("module", "decorates", "returns")]
        if info := self.class_info(origin):
            return () if info.is_task else info.constructor.signatures
        package = self._names.packages.holding(origin)
        if not (package and package.is_indexed) or any(each.kind not in FUNCTIONS for each in found):
            return ()
        return tuple(dict.fromkeys(map(_signature, found)))

    def _class_info(self, origin: str) -> ClassInfo | None:
        return self._class_of(self._names.resolve(origin))

    def _task_decorator(self, flavour: str) -> ClassInfo | None:
        """The operator that `@task.<flavour>` makes. A plain `@task` is `python`."""
        names = self._names
        functions = [each for each in names.resolve(f"airflow.decorators.task.{flavour}") if each != UNKNOWN]
        if not functions:
            entries = table("airflow").entries("#decorators", flavour)
            functions = [each for entry in entries for each in names.resolve(entry.detail)]
        classes = [each for kind, origin in functions if kind == "decorates" for each in names.resolve(origin)]
        return self._class_of(classes)

    def _words(self, title: Literal["context", "filters", "macros", "trigger-rules", "weight-rules"]) -> Words:
        """The keys of a task's context, Airflow's own Jinja filters, the names in `macros`, or the rules."""
        key, package = f"#{title}", self._names.packages.holding("airflow")
        assert package
        entries = {word: package.entries(key, word) for word in package.table.names(key)}
        sometimes = frozenset(word for word in entries if entries[word])
        listed = sum(entry.releases for entry in package.entries(key, "")) & package.releases
        always = frozenset(
            word for word in sometimes if sum(each.releases for each in entries[word]) & listed == listed
        )
        return Words(always, sometimes, bool(listed) and package.is_indexed)

    def _class_of(self, definitions: list[Definition]) -> ClassInfo | None:
        is_class = any(each.kind == "class" for each in definitions)
        return ClassInfo(self._names, self._constructors, definitions) if is_class else None

    def _is_listed(self, origin: str) -> bool:
        owner, _, name = origin.rpartition(".")
        return any(
            key and isinstance(key, str) and self._names.entries(key, name) for _, key in self._names.resolve(owner)
        )


def _signature(definition: Definition) -> Signature:
    signature = signature_of(definition.detail)
    return signature.without_receiver() if definition.kind == "bound" else signature


index_for = cache(Index)


@cache
def every_release() -> Index:
    """For what a name has meant at any time, whatever the project runs on."""
    return Index(Airflow((2, 0), newest_airflow(), ""), Requirements())


def newest_airflow() -> Version:
    major, minor, _ = numbers(table("airflow").releases[-1].version)
    return major, minor


@cache
def time_zones() -> dict[str, str]:
    """By their names in lower case."""
    return {name.lower(): name for name in (DATA / "zones.txt").read_text(encoding="ascii").split()}


@cache
def canonical_name(origin: str) -> str:
    """The one name of a class that has had several: where the newest release defines it."""
    return next(iter(every_release().definitions(origin)), origin)
