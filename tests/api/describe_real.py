"""Runs in a real Airflow: imports the modules that DAGs use, and describes what they hold."""

import functools
import importlib
import inspect
import pkgutil

import airflow
from airflow.models import BaseOperator

CORE = "operators sensors hooks decorators timetables sdk models macros exceptions utils configuration settings"


def modules():
    yield airflow
    packages = [f"airflow.{name}" for name in CORE.split()] + ["airflow.providers.common.sql", "pendulum"]
    packages += [f"airflow.providers.{name}" for name in ("standard", "http", "smtp", "ftp", "common.io")]
    for name in packages:
        try:
            yield (module := importlib.import_module(name))
        except Exception:  # it needs another package, or another Airflow
            continue
        children = pkgutil.iter_modules(getattr(module, "__path__", []))
        packages += [f"{name}.{each.name}" for each in children if not each.name.startswith(("_", "example"))]


def parameters(function):
    """Those that can be passed by name, and those of them that have no default. Nothing if some go by position."""
    named = [each for each in inspect.signature(function).parameters.values() if "VAR" not in each.kind.name]
    if any(each.kind is each.POSITIONAL_ONLY for each in named):
        return []
    return [[each.name for each in named], [each.name for each in named if each.default is each.empty]]


def describe():
    names, signatures, operators = [], {}, {}
    for module in modules():
        for name, value in list(vars(module).items()):
            origin = f"{module.__name__}.{name}"
            names.append(origin)
            if getattr(value, "__module__", None) != module.__name__ or name.startswith("_"):
                continue
            if inspect.isfunction(value):
                signatures[origin] = parameters(value)
            if not inspect.isclass(value):
                continue
            for member in (each for each in dir(value) if not each.startswith("_")):
                names += [f"{origin}.{member}", f"{origin}().{member}"]
                stored = inspect.getattr_static(value, member)
                if isinstance(stored, classmethod | staticmethod) and inspect.isfunction(stored.__func__):
                    signatures[f"{origin}.{member}"] = parameters(getattr(value, member))
            if issubclass(value, BaseOperator):
                constructors = [vars(base)["__init__"] for base in value.__mro__[:-1] if "__init__" in vars(base)]
                operators[origin] = {
                    "bases": [base.__name__ for base in value.__mro__],
                    "template_fields": list(value.template_fields),
                    "template_ext": list(value.template_ext),
                    "own": parameters(constructors[0]),
                    "required": [name for each in constructors for name in parameters(each)[1]],
                }
            elif inspect.isfunction(value.__init__) and type(value) is type and value.__new__ is object.__new__:
                signatures[origin] = parameters(functools.partial(value.__init__, None))
    return {"names": names, "signatures": signatures, "operators": operators}
