"""Describes the operators, sensors and hooks of the Airflow that runs it. Part of generate_data.py."""

import contextlib
import importlib
import importlib.metadata
import inspect
import json
import sys
from datetime import timedelta
from pathlib import Path

import airflow
import airflow.providers
from airflow.hooks.base import BaseHook
from airflow.models import BaseOperator
from airflow.operators.empty import EmptyOperator
from airflow.sensors.base import BaseSensorOperator

FOLDERS = {"operators", "sensors", "hooks", "transfers"}
# Modules that offer the base classes under further names.
FRONTS = """
    airflow.models airflow.models.baseoperator airflow.sdk airflow.sdk.bases.operator airflow.sdk.bases.sensor
    airflow.sdk.bases.hook airflow.providers.common.compat.sdk airflow.providers.common.compat.standard.operators
"""
LAZY_NAMES = ("BaseOperator", "BaseSensorOperator", "BaseHook", "PythonOperator", "ShortCircuitOperator")


class LookedUp(BaseException):
    """A constructor asked for a connection. Not an Exception, so that it cannot be swallowed."""


def look_up(*_arguments, **_keywords):
    raise LookedUp


def import_modules():
    names = FRONTS.split()
    for package in (airflow, airflow.providers):
        for root in package.__path__:
            for path in sorted(Path(root).rglob("*.py")):
                parts = path.relative_to(root).with_suffix("").parts
                if FOLDERS.intersection(parts[:-1]) and "example_dags" not in parts:
                    names.append(".".join([package.__name__, *parts]).removesuffix(".__init__"))
    modules = []
    for name in dict.fromkeys(names):
        try:
            modules.append(importlib.import_module(name))
        except Exception as error:
            print(f"skipped {name}: {error!r}")
    return modules


def redirects():
    """Old names, which Airflow serves from modules that it makes up, each with the name that it stands for."""
    for name, module in list(sys.modules.items()):
        if name.startswith("airflow."):
            arguments = getattr(vars(module).get("__getattr__"), "args", ())
            for old, new in (arguments[0] if arguments and isinstance(arguments[0], dict) else {}).items():
                if old != "*":
                    yield f"{name}.{old}", new
                    continue
                with contextlib.suppress(ImportError):  # the whole module has moved
                    yield from ((f"{name}.{each}", f"{new}.{each}") for each in vars(importlib.import_module(new)))


def full_name(cls):
    return f"{cls.__module__}.{cls.__name__}"


def kind_of(cls):
    if not inspect.isclass(cls) or not cls.__module__.startswith("airflow."):
        return None
    bases = {base.__name__ for base in cls.__mro__}
    kinds = {"BaseSensorOperator": "sensor", "BaseOperator": "operator", "DbApiHook": "sql-hook", "BaseHook": "hook"}
    return next((kind for base, kind in kinds.items() if base in bases), None)


def parameters_of(cls):
    """The named parameters of every constructor of a class. The nearest class's wins."""
    parameters = {}
    for base in reversed(cls.__mro__[:-1]):
        if inspect.isfunction(constructor := vars(base).get("__init__")):
            for parameter in list(inspect.signature(constructor).parameters.values())[1:]:
                if parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL):
                    parameters[parameter.name] = parameter
    return parameters


def construct(cls):
    """An instance made with placeholders, or None if the class rejects them."""
    required = {name: "x" for name, each in parameters_of(cls).items() if each.default is each.empty}
    own = inspect.signature(cls.__init__).parameters
    # Some hooks look a connection up only if they are given its id, and they nearly always are.
    connections = {name: "x" for name, each in own.items() if name.endswith("conn_id") and each.default is None}
    nearest = {name: value for name, value in required.items() if name in own or name == "task_id"}
    for arguments in (nearest, required):
        with contextlib.suppress(Exception):
            return cls(**arguments | connections)
    return None


def defaults_of(cls, task):
    """The settings about waiting that this class gives a task, where they differ from Airflow's own."""
    parameters = parameters_of(cls)
    defaults = {}
    sensor = issubclass(cls, BaseSensorOperator)
    plain = BaseSensorOperator(task_id="x")
    for name in ("mode", "timeout", "execution_timeout") if sensor else ("execution_timeout",):
        value = getattr(task, name, None)
        if value and value != "x" and value != getattr(plain, name):
            defaults[name] = value.total_seconds() if isinstance(value, timedelta) else value
    if "deferrable" in parameters:
        deferrable = getattr(task, "deferrable", parameters["deferrable"].default) is True
    else:
        deferrable = "self.defer(" in inspect.getsource(cls.execute)
    if deferrable or cls.__name__.endswith("Async"):
        defaults["deferrable"] = True
    return defaults


def strings(value):
    return [value] if isinstance(value, str) else list(value) if isinstance(value, list | tuple | set) else []


def describe(cls):
    instance, connects = None, False
    try:
        instance = construct(cls)
    except LookedUp:
        connects = True
    is_task = kind_of(cls) in ("operator", "sensor")
    return {
        "kind": kind_of(cls),
        "connects": connects,
        "empty": issubclass(cls, EmptyOperator),
        "defaults": defaults_of(cls, instance) if is_task else {},
        "template_fields": strings(getattr(cls, "template_fields", ())),
        "template_ext": strings(getattr(cls, "template_ext", ())),
        "parameters": sorted(parameters_of(cls).keys() - (parameters_of(BaseOperator).keys() if is_task else set())),
    }


def main(output):
    BaseHook.get_connection = classmethod(look_up)
    classes, aliases = {}, {}
    for module in import_modules():
        is_front = module.__name__ in FRONTS.split()
        # Other modules import many classes that nobody takes from there.
        only_forwards = not any(kind_of(each) and each.__module__ == module.__name__ for each in vars(module).values())
        for name in {*vars(module), *(LAZY_NAMES if is_front else ())}:
            cls = getattr(module, name, None)
            if name.startswith("_") or not kind_of(cls):
                continue
            classes[full_name(cls)] = cls
            if is_front or only_forwards or name != cls.__name__:
                aliases[f"{module.__name__}.{name}"] = full_name(cls)
    aliases.update(redirects())
    versions = {each.name: each.version for each in importlib.metadata.distributions()}
    result = {
        "packages": {name: versions[name] for name in sorted(versions) if name.startswith("apache-airflow")},
        "aliases": {old: new for old, new in aliases.items() if old != new and old not in classes},
        "classes": {name: describe(cls) for name, cls in sorted(classes.items())},
    }
    Path(output).write_text(json.dumps(result))


if __name__ == "__main__":
    main(sys.argv[1])
