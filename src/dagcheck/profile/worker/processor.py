"""The steps of Airflow's DAG processor, in the forms that they take from 2.4 to 3.x."""

from __future__ import annotations

import contextlib
import datetime
import importlib
import inspect
import sys
import traceback
from collections.abc import Iterable
from typing import Any

from .protocol import Plan


def _first(*names: str) -> Any:
    """The first of these "module:attribute" names that this release has, or None."""
    for name in names:
        module, _, attribute = name.partition(":")
        with contextlib.suppress(ImportError, AttributeError):
            return getattr(importlib.import_module(module), attribute)
    return None


class Processor:
    def __init__(self, plan: Plan) -> None:
        """Load what the real processor has loaded before its first fork."""
        # Appended, as Airflow does it, so that installed packages win.
        sys.path.extend(root for root in plan["import_roots"] if root not in sys.path)
        self.version: str = importlib.import_module("airflow").__version__
        self.has_sdk = not self.version.startswith("2.")
        importlib.import_module("airflow.dag_processing.manager")
        self._bag = _first("airflow.dag_processing.dagbag:DagBag", "airflow.models.dagbag:DagBag")
        self._serializer = _first(
            "airflow.serialization.serialized_objects:DagSerialization",
            "airflow.serialization.serialized_objects:SerializedDAG",
        )
        wanted = {"include_examples": False, "load_op_links": False, "collect_dags": False, "safe_mode": False}
        accepted = inspect.signature(self._bag).parameters
        self._bag_options = {name: value for name, value in wanted.items() if name in accepted}
        self._empty_folder = plan["scratch"] + "/empty"

    def warm_up(self) -> None:
        """Load the plugins, as every Airflow job does on starting, and whatever Airflow itself needs for any DAG."""
        importlib.import_module("airflow.listeners.listener").get_listener_manager()
        importlib.import_module("sqlalchemy.orm").configure_mappers()  # as its first query would
        self.new_bag()
        operator = _first(
            "airflow.providers.standard.operators.empty:EmptyOperator", "airflow.operators.empty:EmptyOperator"
        )
        start = datetime.datetime(2024, 1, 1)
        with importlib.import_module("airflow").DAG("dagcheck", schedule="@daily", start_date=start) as dag:
            operator(task_id="warm_up")
        self.serialize(dag)

    def pre_import(self, filenames: Iterable[str]) -> None:
        """Since 2.6, the `airflow.*` imports at the top level of each DAG file are made once, before forking."""
        find_imports = _first("airflow.utils.file:iter_airflow_imports")
        section = "dag_processor" if self.has_sdk else "scheduler"
        conf = importlib.import_module("airflow.configuration").conf
        if find_imports and conf.getboolean(section, "parsing_pre_import_modules", fallback=True):
            for module in dict.fromkeys(module for filename in filenames for module in find_imports(filename)):
                with contextlib.suppress(Exception):  # the file's own parse will report it
                    importlib.import_module(module)

    def new_bag(self) -> Any:
        return self._bag(dag_folder=self._empty_folder, **self._bag_options)

    def load(self, bag: Any, filename: str) -> BaseException | str | None:
        """Fill the bag, and return the first import error: as an exception if the file raised one."""
        # A bag keeps only the text of an error, so catch each exception as it is turned into text.
        raised: dict[str, BaseException | None] = {}
        real_format = traceback.format_exc

        def format_exc(*args: Any, **kwargs: Any) -> str:
            text = real_format(*args, **kwargs)
            raised[text] = sys.exc_info()[1]
            return text

        class Errors(dict[str, str]):
            def __setitem__(self, path: str, text: str) -> None:
                raised.setdefault(text, sys.exc_info()[1])
                super().__setitem__(path, text)

        traceback.format_exc = format_exc
        bag.import_errors = Errors()
        try:
            # dagcheck has applied safe mode to plain files already; in a zip, only Airflow can.
            bag.process_file(filename, only_if_updated=False, safe_mode=not filename.endswith(".py"))
        except BaseException as error:  # Airflow 2 lets SystemExit through
            return error
        return next((raised.get(text) or str(text) for text in bag.import_errors.values()), None)

    def serialize(self, dag: Any) -> None:
        self._serializer.to_dict(dag)
