"""Answer Airflow's Variable and Connection calls without a metadata database, or pass them on under `--live`."""

from __future__ import annotations

import importlib
import inspect
import json
import os
import sys
from collections.abc import Callable, Mapping
from typing import Any

from . import sources
from .placeholder import MARK, Placeholder
from .recorder import Recorder
from .redact import texts_in

_Arguments = Mapping[str, Any]  # those that the caller gave, by name
_PLACEHOLDER_CONNECTION = json.dumps(
    {"conn_type": "generic", "host": f"{MARK}.invalid", "login": MARK, "password": MARK, "schema": MARK}
)


class Lookups:
    def __init__(self, recorder: Recorder, exported: Mapping[str, str], live: bool) -> None:
        self._recorder = recorder
        self._exported = exported
        self._live = live
        self._written: dict[str, str] = {}
        models = importlib.import_module("airflow.models")
        self._real_variable = models.Variable.get
        self._real_connection = models.Connection.get_connection_from_secrets

    def install(self, has_sdk: bool) -> None:
        models = importlib.import_module("airflow.models")
        variables, connections = [models.Variable], [models.Connection]
        _replace(models.Connection, "get_connection_from_secrets", self._connection_from(self._real_connection))
        if has_sdk:
            sdk = importlib.import_module("airflow.sdk")
            variables.append(sdk.Variable)
            connections.append(sdk.Connection)
            # The SDK reaches the database through the DAG processor, which is not here. The models go direct.
            real = self._real_connection if self._live else sdk.Connection.get
            _replace(sdk.Connection, "get", self._connection_from(real))
        for connection in connections:
            _make_up_extras(connection)
        for variable in variables:
            _replace(variable, "get", self._get)
            for name in ("set", "update", "delete"):
                _replace(variable, name, self._write)

    def _get(self, arguments: _Arguments) -> Any:
        key = arguments["key"]
        defaults = [arguments[name] for name in ("default_var", "default") if name in arguments]
        as_json = arguments.get("deserialize_json", False)
        answer, text = self._find(key)
        if self._live and answer in ("environment", None):
            value = self._real_variable(key, *defaults, deserialize_json=as_json)
        elif answer is not None:
            self._recorder.intercept("Variable", str(key), answer)
            value = json.loads(text) if as_json else text
        else:
            self._recorder.intercept("Variable", str(key), "default" if defaults else "placeholder")
            return defaults[0] if defaults else Placeholder.named(key)
        self._recorder.secrets.update(texts_in(value))
        return value

    def _find(self, key: str) -> tuple[str | None, str]:
        for answer, text in (
            ("environment", os.environ.get(f"AIRFLOW_VAR_{str(key).upper()}")),
            ("memory", self._written.get(key)),
            ("file", self._exported.get(key)),
        ):
            if text is not None:
                return answer, text
        return None, ""

    def _write(self, arguments: _Arguments) -> None:
        """Writes last for this parse only, even under `--live`: a measurement must not change a real Variable."""
        key = arguments["key"]
        self._recorder.intercept("Variable write", str(key), "memory")
        if "value" in arguments:
            value = arguments["value"]
            self._written[key] = json.dumps(value) if arguments.get("serialize_json") else str(value)
        else:
            self._written.pop(key, None)

    def _connection_from(self, real: Callable[[str], Any]) -> Callable[[_Arguments], Any]:
        def get(arguments: _Arguments) -> Any:
            conn_id = arguments["conn_id"]
            if not self._live:
                # Airflow's own environment backend builds it, so that it has the class that this release expects.
                text = os.environ.setdefault(f"AIRFLOW_CONN_{str(conn_id).upper()}", _PLACEHOLDER_CONNECTION)
                answer = "placeholder" if text == _PLACEHOLDER_CONNECTION else "environment"
                self._recorder.intercept("Connection", str(conn_id), answer)
            connection = real(str(conn_id))
            self._recorder.secrets.update(texts_in([connection.login, connection.password, connection.extra]))
            return connection

        return get


def _make_up_extras(connection_class: Any) -> None:
    """The project finds any key in a placeholder Connection's extras. A hook finds none, and keeps its defaults."""
    real = connection_class.extra_dejson

    def extra_dejson(connection: Any) -> Any:
        is_made_up = connection.login == MARK and sources.is_project(sys._getframe(1))
        return Placeholder.named("extra") if is_made_up else real.__get__(connection)

    connection_class.extra_dejson = property(extra_dejson)


def _replace(owner: type, name: str, answer: Callable[[_Arguments], Any]) -> None:
    """The real signature still applies, so a keyword from the wrong release fails as it would in Airflow."""
    if hasattr(owner, name):
        signature = inspect.signature(getattr(owner, name))
        setattr(owner, name, staticmethod(lambda *args, **kwargs: answer(signature.bind(*args, **kwargs).arguments)))
