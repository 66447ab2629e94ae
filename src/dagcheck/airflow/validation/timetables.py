"""A timetable of the project's own, which Airflow must store with the DAG and read back."""

from __future__ import annotations

from dagcheck.airflow.validation.faults import Given
from dagcheck.evaluate.values import MISSING, Class, Function, Instance, Value
from dagcheck.snapshot.values import Map


def check_timetable(given: Given, schedule: Value) -> None:
    if type(schedule) is not Instance or not _has_only_base(schedule.cls, "airflow.timetables.base.Timetable"):
        return
    cls = schedule.cls
    constructor = cls.find("__init__")
    needed = constructor.code.signature.without_receiver().required if type(constructor) is Function else ()
    if needed and cls.find("deserialize") is MISSING:
        message = f"Airflow reads the timetable back as `{cls.name}()`, without the `{needed[0]}` that it needs"
        _refuse(given, cls, message, "give the class a `serialize` method and a `deserialize` class method")
    for plugin in (each for record in given.m.modules.records for each in record.classes):
        if plugin.find("timetables") is cls and _has_only_base(plugin, "airflow.plugins_manager.AirflowPlugin"):
            message = f"`{plugin.name}.timetables` is a class, and Airflow loops over it"
            _refuse(given, plugin, message, f"write `timetables = [{cls.name}]`")


def _has_only_base(cls: Class, origin: str) -> bool:
    return not cls.is_open and [getattr(each, "origin", "") for each in cls.library_bases] == [origin]


def _refuse(given: Given, cls: Class, message: str, help: str) -> None:
    Given(given.m, given.site.at(cls.span), Map()).refuse(cls.name, "TypeError", message, help)
