"""Runs the examples of the DAG4xx pages in real Airflow: the bad one must fail, and the good one must work."""

import json
import os
import subprocess

import pytest
from test_pages import example

from dagcheck.rules import RULES

NAMES = [name for name, rule in RULES.items() if rule.code.startswith("DAG4")]

# Examples share ids, so each has the DAG folder and a copy of the empty database to itself.
RUN_EACH_EXAMPLE = """
import glob, json, os, shutil, sys
import pendulum
from airflow import settings
from airflow.dag_processing.dagbag import DagBag
from airflow.utils import db
from croniter import croniter

def run():
    sys.path.insert(0, os.path.abspath("dags"))
    bag = DagBag(dag_folder=os.path.abspath("dags"))
    assert bag.dags and not bag.import_errors, bag.import_errors
    day = pendulum.datetime(2025, 6, 2)
    # A DAG that waits for another, or triggers it, runs after it.
    for dag in sorted(bag.dags.values(), key=lambda dag: "dag_id" in str([t.template_fields for t in dag.tasks])):
        date = croniter(dag.schedule, day).get_next(pendulum.DateTime) if isinstance(dag.schedule, str) else day
        yield str(dag.test(logical_date=date).state)

db.initdb()
settings.engine.dispose()
shutil.copy("airflow.db", "empty.db")
for folder in sys.argv[1:]:
    settings.Session.remove()
    settings.engine.dispose()
    for path in glob.glob("airflow.db-*"):
        os.remove(path)
    shutil.copy("empty.db", "airflow.db")
    shutil.rmtree("dags", ignore_errors=True)
    shutil.copytree(f"{folder}/dags", "dags")
    with open(f"{folder}/states.json", "w") as file:
        json.dump(list(run()), file)
    for name, module in list(sys.modules.items()):
        if str(vars(module).get("__file__")).startswith(os.path.abspath("dags")):
            del sys.modules[name]
"""


def test_bad_examples_fail_and_good_ones_work(airflow, write):
    version, python = airflow
    if version.startswith("2."):
        pytest.skip("the examples are written for Airflow 3")
    folders = {f"{name}/{heading}": example(name, heading) for name in NAMES for heading in ("Bad", "Good")}
    root = write({f"{folder}/{path}": text for folder, files in folders.items() for path, text in files.items()})
    environment = {
        **os.environ,
        "AIRFLOW_HOME": str(root),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
        "AIRFLOW__SENSORS__DEFAULT_TIMEOUT": "0",  # a sensor looks once
    }
    command = [python, "-B", "-c", RUN_EACH_EXAMPLE, *folders]
    result = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True)

    assert result.returncode == 0, result.stderr
    works = {folder: set(json.loads((root / folder / "states.json").read_text())) == {"success"} for folder in folders}
    assert works == {folder: folder.endswith("Good") for folder in folders}
