"""What importing or reading a name from outside the project does."""

from __future__ import annotations

import sys

from dagcheck.airflow.effects.costs import charge_listing, note_cost
from dagcheck.airflow.library import subject_of
from dagcheck.airflow.state import state_of
from dagcheck.airflow.validation.names import check_attribute, check_import
from dagcheck.evaluate.library import CONSTANTS
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.values import UNKNOWN, Mark, Marks, Outside, Value
from dagcheck.snapshot.events import Cost, ProviderImport
from dagcheck.snapshot.sites import Span


def imported(m: Machine, module: str, name: str | None, span: Span) -> Marks:
    library = state_of(m).library
    package, dotted = module.partition(".")[0], f"{module}.{name}" if name else module
    if library.bans:
        library.bans.importing(m, dotted, span)
    check_import(m, module, name, span)
    if package in sys.stdlib_module_names:
        return ()
    if package != "airflow":
        m.risks += 1
        if heavy := library.catalogue.heavy_import(dotted):
            m.note(Cost("import", heavy.library, m.moment(span), milliseconds=heavy.milliseconds))
            return (Mark("import", heavy.library, m.moment(span)),)
    elif dotted.startswith("airflow.providers."):
        m.note(ProviderImport(dotted, m.moment(span)))
    return ()


def read(m: Machine, attribute: Outside, span: Span) -> Value:
    state, origin = state_of(m), attribute.origin
    if m.watcher:
        m.watcher.using(m, attribute, span)
    if origin in CONSTANTS:
        return CONSTANTS[origin]
    if origin == "airflow.settings.DAGS_FOLDER":
        return state.dag_folder
    if attribute.marks and origin.endswith("()[]"):
        charge_listing(m, state.library.meaning(origin.removesuffix("()[]")), attribute.marks)
    if not attribute.is_guess and check_attribute(m, origin, span):
        return UNKNOWN
    cost, value = state.library.attribute(origin)
    if cost:
        return Outside(origin, note_cost(m, cost, subject_of(origin), span))
    if attribute.marks and attribute.name in ("tzinfo", "timezone", "tz"):  # a zone does not move with the clock
        return Outside(origin)
    return attribute if value is None else value
