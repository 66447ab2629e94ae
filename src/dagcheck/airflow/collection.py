"""What is settled only when a file has run to its end, such as which of its DAGs Airflow finds."""

from __future__ import annotations

from dagcheck.airflow.builders.members import unlink
from dagcheck.airflow.library import Library
from dagcheck.airflow.objects.nodes import DagValue
from dagcheck.airflow.state import state_of
from dagcheck.evaluate.contents import leaves
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.uncertainty import options
from dagcheck.evaluate.values import Class, Module, Outside, Value, core
from dagcheck.snapshot.events import Cost, Event, ProviderImport, Use


def find_dags(m: Machine, module: Module) -> None:
    """Airflow finds the DAGs that are values of the module's globals, besides those that registered themselves."""
    state, values = state_of(m), list(module.scope.data.values())
    for value in sorted(values, key=lambda value: len(options(value))):
        for option in options(value):
            if type(dag := core(option)) is DagValue and not dag.is_found:
                dag.is_found = True
                if option is not value and not dag.site.guard:  # only some arm leaves it there
                    dag.site = dag.site._replace(guard=m.under("option"))
    for dag in state.dags:
        # A file that is also imported, as by its package, runs twice. Airflow keeps one of two equal DAGs.
        if dag.maker.module is not module and dag.maker.module.path == module.path:
            dag.is_found = None
    if unfound := [dag for dag in state.dags if dag.is_found is False]:
        held = set(leaves([*values, *(tuple(each.data.values()) for each in values if type(each) is Class)], True))
        for dag in unfound:
            dag.loss = "contained" if dag in held else dag.loss or "local"
            dag.is_found = None if state.is_lost else False


def allow_for_rewiring(m: Machine) -> None:
    for task in dict.fromkeys(task for task, ids, before in state_of(m).lent_ids if ids.data != before):
        unlink(task)


def hiding_places(m: Machine, module: Module) -> frozenset[str]:
    state = state_of(m)
    is_lost = state.is_lost or any(task.dag is None for task in state.tasks)
    origins = (each.origin for each in module.scope.data.values() if _may_be_dag(state.library, each))
    return frozenset((*origins, *[""] * is_lost))


def _may_be_dag(library: Library, value: Value) -> bool:
    """Whether it was made by a package that we know nothing of, such as a team's own."""
    return type(value) is Outside and "(" in value.origin and library.may_build(value.origin)


def without_free_imports(library: Library, events: list[Event]) -> list[Event]:
    """A library whose objects go into a provider's operators is loaded by that provider anyway, and must stay.

    Any other that a provider loads is marked so.
    """
    providers = [event.name for event in events if type(event) is ProviderImport]
    used = {event.source for event in events if type(event) is Use}

    def is_free(cost: Cost) -> bool:
        is_used_import = cost.kind == "import" and cost.site.span in used
        return is_used_import and library.catalogue.is_loaded_by(cost.subject, providers)

    def with_loader(cost: Cost) -> Cost:
        modules = (module for name in providers for module in (name, name.rpartition(".")[0]))
        loaders = (
            each for each in modules if cost.subject in library.catalogue.with_dependencies(library.index.loads(each))
        )
        return cost._replace(loaded_by=next(loaders, "")) if cost.kind == "import" else cost

    return [
        with_loader(event) if type(event) is Cost else event
        for event in events
        if not (type(event) is Cost and is_free(event))
    ]


def without_staged_writes(events: list[Event]) -> list[Event]:
    """`session.add` only stages a row. It stands for the write only if no query or commit near it is reported."""
    costs = [event for event in events if type(event) is Cost and event.kind == "metadata-db"]
    staged = {cost for cost in costs if cost.subject.endswith((".add", ".add_all"))}
    reported = {(cost.site.span.path, cost.site.span.scope) for cost in costs if cost not in staged}
    dropped = {cost for cost in staged if (cost.site.span.path, cost.site.span.scope) in reported}
    return [event for event in events if not (type(event) is Cost and event in dropped)] if dropped else events
