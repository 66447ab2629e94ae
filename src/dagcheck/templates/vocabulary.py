"""The names that Airflow gives to every template."""

from __future__ import annotations

from functools import cache

from dagcheck.api.index import TASK_INSTANCE, Index, every_release
from dagcheck.records import NamedTuple
from dagcheck.signatures import Signature


class Successor(NamedTuple):
    jinja: str
    is_equal: bool = True


# What takes the place of the names that Airflow 3 dropped. Tests render both sides in Airflow 2.
SUCCESSORS = {
    "execution_date": Successor("logical_date"),
    "yesterday_ds": Successor("macros.ds_add(ds, -1)"),
    "tomorrow_ds": Successor("macros.ds_add(ds, 1)"),
    "yesterday_ds_nodash": Successor("(logical_date - macros.timedelta(1)) | ds_nodash"),
    "tomorrow_ds_nodash": Successor("(logical_date + macros.timedelta(1)) | ds_nodash"),
    "triggering_dataset_events": Successor("triggering_asset_events", is_equal=False),
    "prev_execution_date_success": Successor("prev_data_interval_start_success", is_equal=False),
    "next_execution_date": Successor("data_interval_end", is_equal=False),
    "next_ds": Successor("data_interval_end | ds", is_equal=False),
    "next_ds_nodash": Successor("data_interval_end | ds_nodash", is_equal=False),
}


def instead_of_member(name: str) -> str:
    """Advice about one that `ti` or `dag_run` had in Airflow 2."""
    if name == "execution_date":
        return "use `logical_date`"
    return "a task has no database there, so take it from the context, or ask Airflow's REST API"


class Vocabulary(NamedTuple):
    """Of any release that the project may run on."""

    context: frozenset[str]
    filters: frozenset[str]
    macros: frozenset[str]
    other_releases: frozenset[str]  # the names that only they have
    is_complete: bool  # False for a release that is newer than the index
    of_xcom_pull: frozenset[str]  # its parameters; empty if they are not known
    api: Index

    @property
    def texts(self) -> frozenset[str]:
        """`ds`, `ts` and their like, each of which is the filter of its name applied to the logical date."""
        return self.context & self.filters

    def signatures_of(self, macro: str) -> tuple[Signature, ...]:
        homes = "airflow.macros", "airflow.sdk.execution_time.macros"
        return tuple(each for home in homes for each in self.api.signatures(f"{home}.{macro}"))

    @property
    def dated(self) -> frozenset[str]:
        """Those that come only with a logical date."""
        return self.texts | {"logical_date", "data_interval_start", "data_interval_end"}


@cache
def vocabulary(index: Index) -> Vocabulary:
    context, filters, macros = index.words("context"), index.words("filters"), index.words("macros")
    ever = every_release().words("context").sometimes
    names = context.sometimes if context.is_complete else ever  # the oldest releases keep no list
    of_pull = frozenset(name for each in index.signatures(f"{TASK_INSTANCE}.xcom_pull") for name in each.keywords)
    return Vocabulary(names, filters.sometimes, macros.sometimes, ever - names, macros.is_complete, of_pull, index)
