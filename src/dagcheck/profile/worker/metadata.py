"""What a file finds when it queries Airflow's metadata database."""

from __future__ import annotations

import importlib
import os
import sqlite3
from contextlib import closing
from typing import Any

from . import lookups, sources
from .recorder import Recorder


class RefusedByAirflow(RuntimeError):
    """The real DAG processor would have raised too, so this is a failed import and not the guard's doing."""


def install(recorder: Recorder, scratch: str, live: bool, has_sdk: bool) -> None:
    """Guarded, each process gets an empty database of its own. Airflow 3 allows no query during a parse, even live."""
    sqlalchemy = importlib.import_module("sqlalchemy")
    engine = importlib.import_module("airflow.settings").engine

    def before_query(*_: object) -> None:
        is_live_lookup = any(frame.f_code.co_filename == lookups.__file__ for frame in sources.stack_here())
        is_refused = has_sdk and recorder.parsing and not is_live_lookup
        if is_refused or not live:
            recorder.intercept("metadata database", "", "blocked" if is_refused else "placeholder")
        if is_refused:
            raise RefusedByAirflow("Airflow 3 does not let a DAG file query the metadata database")

    def connect(_dialect: object, _record: object, arguments: list[Any], _options: object) -> None:
        arguments[0] = f"{scratch}/{os.getpid()}.db"
        if not os.path.exists(arguments[0]):
            with recorder.off_the_clock(), closing(sqlite3.connect(arguments[0])) as file:
                file.execute("PRAGMA synchronous = OFF")
                for table in importlib.import_module("airflow.models.base").Base.metadata.tables.values():
                    # Some foreign keys point at the web server's tables, which are not loaded.
                    create = sqlalchemy.schema.CreateTable(table, include_foreign_key_constraints=[])
                    file.execute(str(create.compile(engine)))

    sqlalchemy.event.listen(engine, "before_cursor_execute", before_query)
    if not live:
        sqlalchemy.event.listen(engine, "do_connect", connect)


def disconnect() -> None:
    """Drop any connection that a plugin opened, which forks must not share."""
    importlib.import_module("airflow.settings").engine.dispose()
