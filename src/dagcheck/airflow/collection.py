"""What is settled only when a file has run to its end, such as which of its DAGs Airflow finds."""

from __future__ import annotations

import sys

from dagcheck.airflow.library import Library
from dagcheck.airflow.objects import DagValue, host_of, known_text
from dagcheck.evaluate.contents import leaves
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.uncertainty import options
from dagcheck.evaluate.values import Class, Module, Outside, Value, core
from dagcheck.model import Cost, Dag, Event, Events, Fact, Use


def find_dags(m: Machine, module: Module) -> None:
    """Airflow finds the DAGs that are values of the module's globals, besides those that registered themselves."""
    host, values = host_of(m), list(module.scope.data.values())
    for value in sorted(values, key=lambda value: len(options(value))):
        for option in options(value):
            if type(dag := core(option)) is DagValue and not dag.model.is_found:
                dag.model.is_found = True
                if option is not value and not dag.model.site.guard:  # only some arm leaves it there
                    dag.model.site = dag.model.site._replace(guard=m.fresh_guard())
    if unfound := [dag for dag in host.dags if dag.model.is_found is False]:
        held = set(leaves([*values, *(tuple(each.data.values()) for each in values if type(each) is Class)], True))
        for dag in unfound:
            dag.model.loss = "contained" if dag in held else dag.model.loss or "local"
            dag.model.is_found = None if host.is_lost else False


def may_hide_dags(m: Machine, module: Module) -> bool:
    host = host_of(m)
    has_stray_tasks = any(task.dag is None for task in host.tasks)
    return (
        host.is_lost or has_stray_tasks or any(_may_be_dag(host.library, each) for each in module.scope.data.values())
    )


def _may_be_dag(library: Library, value: Value) -> bool:
    """Whether it was made by a package that we know nothing of, such as a team's own."""
    if type(value) is not Outside or "(" not in value.origin:
        return False
    package = value.origin.partition(".")[0]
    return package not in sys.stdlib_module_names and not library.catalogue.knows(package)


def dag_function_events(m: Machine) -> list[Event]:
    host = host_of(m)
    return [
        Fact("dag-call" if each.is_called or host.is_lost else "dag-function", known_text(each.name) or "", each.site)
        for each in host.dag_functions
    ]


def drop_settings_read_back(dags: list[Dag], events: Events) -> None:
    """A DAG setting that the code itself takes out of `default_args` is not misplaced there."""
    for dag in dags:
        values, spans, _ = defaults = dag.default_args
        kept = {key: value for key, value in values.items() if (Use, spans.get(key)) not in events}
        dag.default_args = defaults._replace(values=kept)


def drop_free_imports(library: Library, events: Events) -> None:
    """A library whose objects go into a provider's operators is loaded by that provider anyway, and must stay."""
    providers = [fact.subject for fact in events.get((Fact, "provider"), ())]
    events[Cost, "import"] = [
        cost
        for cost in events.get((Cost, "import"), ())
        if not ((Use, cost.site.span) in events and library.catalogue.is_loaded_by(cost.subject, providers))
    ]


def drop_staged_writes(events: Events) -> None:
    """`session.add` only stages a row. It stands for the write only if no query or commit near it is reported."""
    costs = events.get((Cost, "metadata-db"), [])

    def is_staged(cost: Cost) -> bool:
        return cost.subject.endswith((".add", ".add_all"))

    def function_of(cost: Cost) -> tuple[str, str]:
        return cost.site.place.path, cost.site.place.scope

    reported = {function_of(cost) for cost in costs if not is_staged(cost)}
    costs[:] = [cost for cost in costs if not (is_staged(cost) and function_of(cost) in reported)]
