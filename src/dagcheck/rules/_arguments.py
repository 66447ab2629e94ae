"""Which keyword belongs where, for the rules about arguments."""

from __future__ import annotations

from functools import cache

from dagcheck.project.types import Airflow

_MISNAMED = {"retry": "retries", "email_on_fail": "email_on_failure", "catchup_by_default": "catchup"}


@cache
class Parameters:
    """Those of any release that the project may run on."""

    def __init__(self, airflow: Airflow) -> None:
        from dagcheck.api import releases

        versions = airflow.oldest, airflow.newest, min(max(airflow.oldest, (2, 11)), airflow.newest)
        self.dag = frozenset[str]().union(*map(releases.dag_parameters, versions))
        self.task = frozenset[str]().union(*map(releases.task_parameters, versions))
        self.sensor = frozenset[str]().union(*map(releases.sensor_parameters, versions))
        # What an older release took on the DAG has no more effect in `default_args` for being removed.
        self.dag_only = (self.dag | releases.dag_parameters((2, 11))) - self.task


@cache
def near_miss(name: str, choices: frozenset[str]) -> str | None:
    """The parameter that a name is a slip of the fingers for."""
    if _MISNAMED.get(name) in choices:
        return _MISNAMED[name]
    from difflib import SequenceMatcher

    def slips(choice: str) -> int:
        if abs(len(choice) - len(name)) > 2:
            return 9
        changes = SequenceMatcher(None, name.lower(), choice).get_opcodes()
        return sum(max(i2 - i1, j2 - j1) for tag, i1, i2, j1, j2 in changes if tag != "equal")

    count, meant = min((slips(choice), choice) for choice in choices)
    return meant if name != meant and count <= (2 if len(meant) >= 7 else 1 if len(meant) >= 5 else 0) else None
