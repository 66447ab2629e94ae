"""The environment variables that configure the worker's Airflow."""

from __future__ import annotations

import os
from pathlib import Path

from dagcheck.profile.home import Home
from dagcheck.profile.worker.protocol import Plan

_DATABASE_OPTIONS = ("AIRFLOW__DATABASE__", "AIRFLOW__CORE__SQL_ALCHEMY_")


def worker_environment(plan: Plan, dag_folder: Path, release: tuple[int, ...], home: Home | None) -> dict[str, str]:
    """`home` is None for a live run, which keeps the user's own."""
    scratch = plan["scratch"]
    environment = dict(os.environ)
    if home:
        environment = {name: value for name, value in environment.items() if not name.startswith(_DATABASE_OPTIONS)}
        if not os.path.isfile(environment.get("AIRFLOW_CONFIG", "")):
            environment["AIRFLOW_CONFIG"] = str(home.config or f"{scratch}/airflow.cfg")
        environment |= {
            "AIRFLOW_HOME": str(home.path),
            "TMPDIR": f"{scratch}/tmp",
            "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": f"sqlite:///{scratch}/unused.db",
            "_AIRFLOW__SKIP_DATABASE_EXECUTOR_COMPATIBILITY_CHECK": "1",
            "AIRFLOW__SECRETS__BACKEND": "",
            "AIRFLOW__WORKERS__SECRETS_BACKEND": "",
            "AIRFLOW__SENTRY__SENTRY_ON": "False",
            "AIRFLOW__METRICS__STATSD_ON": "False",
            "AIRFLOW__METRICS__OTEL_ON": "False",
            "AIRFLOW__TRACES__OTEL_ON": "False",
        }
        if release < (2, 10):  # these may refuse SQLite with another executor, and no task can ask for one
            environment["AIRFLOW__CORE__EXECUTOR"] = "SequentialExecutor"
    # Two processes then lay their sets and dicts out alike, which is one less difference between their times.
    environment.setdefault("PYTHONHASHSEED", "1")
    for root in plan["import_roots"]:
        if os.path.basename(root) == "plugins":
            environment.setdefault("AIRFLOW__CORE__PLUGINS_FOLDER", root)
    return environment | {
        "AIRFLOW__CORE__DAGS_FOLDER": str(dag_folder),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
        "AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT": "0",  # the worker keeps the time, and says where the file was stuck
        "AIRFLOW__CORE__DAGBAG_IMPORT_ERROR_TRACEBACKS": "True",
        "AIRFLOW__LOGGING__REMOTE_LOGGING": "False",
        "AIRFLOW__LOGGING__BASE_LOG_FOLDER": f"{scratch}/logs",
        "AIRFLOW__LOGGING__DAG_PROCESSOR_MANAGER_LOG_LOCATION": f"{scratch}/logs/manager.log",
        "AIRFLOW__SCHEDULER__CHILD_PROCESS_LOG_DIRECTORY": f"{scratch}/logs/scheduler",
    }
