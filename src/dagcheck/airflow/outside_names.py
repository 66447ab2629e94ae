"""What importing or reading a name from outside the project does."""

from __future__ import annotations

import sys

from dagcheck.airflow.library import subject_of
from dagcheck.airflow.objects import host_of
from dagcheck.api import releases
from dagcheck.evaluate.library import CONSTANTS
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.values import Mark, Marks, Outside, Value
from dagcheck.model import Cost, Fact, Span


def imported(m: Machine, module: str, name: str | None, span: Span) -> Marks:
    library = host_of(m).library
    package, dotted = module.partition(".")[0], f"{module}.{name}" if name else module
    if package in sys.stdlib_module_names:
        return ()
    if package != "airflow":
        m.doubts += 1
        if heavy := library.catalogue.heavy_import(dotted):
            m.note(Cost("import", heavy.library, m.moment(span), milliseconds=heavy.milliseconds))
            return (Mark("import", heavy.library, m.moment(span)),)
    elif removal := releases.removed_name(dotted, library.airflow):
        _removed(m, removal, "ModuleNotFoundError", span)
    elif library.airflow.newest < (3, 0) and f"{dotted}.".startswith("airflow.sdk."):
        m.fail("ModuleNotFoundError", span)
    elif dotted.startswith("airflow.providers."):
        m.note(Fact("provider", dotted, m.moment(span)))
    return ()


def _removed(m: Machine, removal: releases.Removal, exception: str, span: Span) -> None:
    m.fail(exception, span)
    message = f"`{removal.name}` was removed in Airflow {removal.since[0]}.{removal.since[1]}"
    advice = f"use {removal.instead}" if removal.instead else "delete it, with what uses it"
    m.note(Fact("removed", message, m.moment(span), advice))


def read(m: Machine, attribute: Outside, span: Span) -> Value:
    host, origin = host_of(m), attribute.origin
    if origin in CONSTANTS:
        return CONSTANTS[origin]
    if origin == "airflow.settings.DAGS_FOLDER":
        return host.dag_folder
    cost, value, removal = host.library.attribute(origin)
    if cost:
        return Outside(origin, host.cost(m, cost, subject_of(origin), span))
    if removal:
        _removed(m, removal, "AttributeError", span)
    if attribute.marks and attribute.name in ("tzinfo", "timezone", "tz"):  # a zone does not move with the clock
        return Outside(origin)
    return attribute if value is None else value
