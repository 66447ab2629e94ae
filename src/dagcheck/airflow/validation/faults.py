"""How a refusal is raised."""

from __future__ import annotations

import re
from collections.abc import Iterable

from dagcheck.airflow.state import state_of
from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.doubt import Doubt
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.uncertainty import may_be_missing
from dagcheck.evaluate.values import Value
from dagcheck.snapshot.events import Cause, Failure
from dagcheck.snapshot.sites import Site
from dagcheck.snapshot.values import Map
from dagcheck.spelling import near_miss
from dagcheck.syntax.slots import slotted

_ASKS_THE_RELEASE = (
    r"(?i)version|_V_?\d|\bPY\d|airflow_?[123]|hasattr|getattr|find_spec|signature|platform|implementation|os\.name"
)


def may_be_for_another_release(m: Machine) -> bool:
    """Whether the code at hand is under a test, which we could not work out, of what is installed."""
    return any(each.kind == "except" or (each.test and re.search(_ASKS_THE_RELEASE, each.test)) for each in m.guard)


def own_exception_or(m: Machine, builtin: str) -> str:
    """For a refusal that Airflow 2 raises as its own exception, and Airflow 3 as one of Python's."""
    return "AirflowException" if state_of(m).library.airflow.newest < (3, 0) else builtin


def did_you_mean(name: str, choices: Iterable[str], otherwise: str) -> str:
    return f"did you mean `{meant}`?" if (meant := near_miss(name, choices)) else otherwise


@slotted
class Given:
    """The arguments of something that is being built."""

    m: Machine
    site: Site
    arguments: Map

    @classmethod
    def of(cls, m: Machine, call: Call, site: Site | None = None) -> Given:
        return cls(m, site or m.site(call.span), Map(call.kwargs, call.spans, call.is_open))

    def sure_names(self) -> list[str]:
        return [
            name for name, value in self.arguments.values.items() if type(name) is str and not may_be_missing(value)
        ]

    def get(self, name: str) -> Value:
        return self.arguments.values.get(name)

    def refuse(
        self,
        name: str,
        exception: str,
        message: str,
        help: str,
        *,
        subject: str | None = None,
        cause: Cause = "argument",
        evidence: tuple[str, ...] | None = None,
        despite: Doubt = Doubt.MUCH,
    ) -> None:
        """At the keyword of this name if there is one, and otherwise at the call."""
        if not may_be_for_another_release(self.m):
            site = Site(self.arguments.spans.get(name, self.site.span), self.site.trail, self.m.guard)
            subject = name if subject is None else subject
            self.m.report(Failure(cause, exception, message, help, site, subject, evidence=evidence), despite)
