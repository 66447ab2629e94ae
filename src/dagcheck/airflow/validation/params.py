"""A `Param` whose default breaks its own schema. Only the plain parts of JSON Schema are judged."""

from __future__ import annotations

import re
from collections.abc import Mapping
from datetime import date, datetime, timedelta

from dagcheck.airflow.state import state_of
from dagcheck.airflow.validation.faults import Given, own_exception_or
from dagcheck.evaluate.values import CONSTANT_TYPES, REST, Dict, List, Outside, Set, Value
from dagcheck.evaluate.values import Given as Arguments
from dagcheck.snapshot.values import Map

_TYPES: dict[type, tuple[str, ...]] = {
    str: ("string",),
    bool: ("boolean",),
    int: ("integer", "number"),
    float: ("number", "integer"),  # 2.0 is an integer
    type(None): ("null",),
    List: ("array",),
    Dict: ("object",),
}
_NOW = re.compile(r"(datetime\.\w+|pendulum)\.(now|utcnow|today)\(\)")
_LIMITS: dict[type, tuple[str, str]] = {
    str: ("minLength", "maxLength"),
    list: ("minItems", "maxItems"),
    int: ("minimum", "maximum"),
    float: ("minimum", "maximum"),
}


def check_params(given: Given) -> None:
    """For a DAG whose params Airflow validates."""
    params = given.get("params")
    for name, param in params.data.items() if type(params) is Dict else ():
        if type(name) is str and _is_param(param):
            args, schema = param.given.args, param.given.kwargs
            if "schema" in schema:
                schema = {"default": schema["default"]} if "default" in schema else {}
                whole = param.given.kwargs["schema"]
                if type(whole) is not Dict or REST in whole.data:
                    continue
                schema |= {key: value for key, value in whole.data.items() if key != "default"}
            if problem := _problem(args[:1] or [schema[key] for key in ("default",) if key in schema], schema):
                _refuse(given, name, _raised_for_schema(given), problem, "give it a default that its schema allows")


def check_storable(given: Given) -> None:
    """Airflow 3 takes only what JSON can hold, where Airflow 2 gave a warning."""
    params = given.get("params")
    if type(params) is not Dict or state_of(given.m).library.airflow.oldest < (3, 0):
        return
    for name, param in params.data.items():
        value = _default_of(param.given) if _is_param(param) else param
        is_now = type(value) is Outside and _NOW.fullmatch(value.origin)
        if type(name) is str and (is_now or type(value) in (date, datetime, timedelta, Set)):
            problem = "has a default that JSON cannot hold, which Airflow 3 refuses"
            help = "use a list" if type(value) is Set else "give it as text or a number, and convert it in the task"
            _refuse(given, name, "ParamValidationError", problem, help)


def _is_param(value: Value) -> bool:
    is_airflows = type(value) is Outside and value.origin.startswith("airflow.")
    return is_airflows and value.name == "Param()" and bool(value.given) and not value.given.is_open


def _default_of(param: Arguments) -> Value:
    return param.args[0] if param.args else param.kwargs.get("default")


def _raised_for_schema(given: Given) -> str:
    is_before_2_8 = state_of(given.m).library.airflow.newest < (2, 8)
    return "ParamValidationError" if is_before_2_8 else own_exception_or(given.m, "ValueError")


def _refuse(given: Given, name: str, exception: str, problem: str, help: str) -> None:
    """At the param's own entry, if its place is known."""
    places = Map(spans={**given.arguments.spans, **given.get("params").data.spans})
    keyword = name if name in places.spans else "params"
    Given(given.m, given.site, places).refuse(keyword, exception, f"the param `{name}` {problem}", help, subject=name)


def _problem(defaults: list[Value], schema: Mapping[str, Value]) -> str | None:
    types = _constants(schema["type"]) if "type" in schema else []
    if not defaults:
        return None if types is None or "null" in types else "has no default, which this DAG needs"
    (default,) = defaults
    if type(default) not in _TYPES:
        return None
    if types and not set(types).intersection(_TYPES[type(default)]):
        return f"has a default that is not of type {' or '.join(f'`{each}`' for each in types)}"
    if type(default) in CONSTANT_TYPES and (choices := _constants(schema.get("enum", ()))) and default not in choices:
        return "has a default that is not in its `enum`"
    if schema.get("format") == "date" and type(default) is str and not re.fullmatch(r"\d+-?W?\d+-?\d+", default):
        return "has a default that is not a date such as `2024-01-31`"
    if type(default) is List:
        if (items := _constants(default)) is None:
            return None
        of_items: Value = schema.get("items")
        is_known = type(of_items) is Dict and REST not in of_items.data and "prefixItems" not in schema
        if is_known and any(_problem([item], of_items.data) for item in items):
            return "has a default that does not fit its `items`"
        default = items
    least, most = _LIMITS.get(type(default), ("", ""))
    size = len(default) if type(default) in (str, list) else default
    if type(schema.get(least)) in (int, float) and size < schema[least]:
        return f"has a default below its `{least}`"
    if type(schema.get(most)) in (int, float) and size > schema[most]:
        return f"has a default above its `{most}`"
    return None


def _constants(value: Value) -> list[Value] | None:
    """A string, or a list of constants. None if it is neither."""
    if type(value) is List and not value.data.is_loose and not value.data.is_exposed:
        return list(value.data) if all(type(each) in CONSTANT_TYPES for each in value.data) else None
    return [value] if type(value) is str else None
