"""Every case, before and after its fixes, in real Airflow."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from fix.cases import CASES

VARIABLES = {
    "bucket": "orders",
    "command": "echo 'a' \"b\" \\",
    "get": "got",
    "odd-key": "12",
    "items": "<c> & d",
    "etl": '{"items": ["x", "y"], "size": 5}',
    "dated": "day-{{ 1 + 1 }}",
}
# The tasks are run, so each library has a stand-in that tells what was called.
LIBRARIES = {
    "pandas.py": "def read_csv(name): return f'read {name}'",
    "numpy.py": "def array(values): return f'array {values}'",
    "boto3.py": "def client(name): return f'client {name}'",
    "google/cloud/bigquery.py": "def Client(): return 'bigquery'",
    "google/cloud/storage.py": "def Client(): return 'storage'",
}
NESTED = """
from airflow import DAG
from airflow.models import Variable
from airflow.operators.bash import BashOperator

with DAG("dag", schedule=None):
    BashOperator(task_id="task", bash_command=%s)
"""


@pytest.fixture(scope="module")
def loaded(airflow, tmp_path_factory):
    root = tmp_path_factory.mktemp("projects")
    projects = {
        f"{side}-{number}": getattr(case, side) for number, case in enumerate(CASES) for side in ("before", "after")
    }
    projects["libraries"] = {path: text.encode() for path, text in LIBRARIES.items()}
    for name, value in (("python", 'Variable.get("dated")'), ("jinja", '"{{ var.value.dated }}"')):
        projects[name] = {"dags/dag.py": (NESTED % value).encode()}
    for name, files in projects.items():
        for path, content in files.items():
            (root / name / path).parent.mkdir(parents=True, exist_ok=True)
            (root / name / path).write_bytes(content)
    environment = {
        "PATH": os.environ["PATH"],
        "AIRFLOW_HOME": str(root / "home"),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
        "PYTHONPATH": str(root / "libraries"),
        **{f"AIRFLOW_VAR_{key.upper()}": value for key, value in VARIABLES.items()},
    }
    command = [airflow[1], "-B", Path(__file__).with_name("describe.py"), root]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads((root / "results.json").read_text())


@pytest.mark.parametrize(("number", "case"), list(enumerate(CASES)), ids=[case.name for case in CASES])
def test_airflow_loads_renders_and_runs_the_same(airflow, loaded, number, case):
    before, after = loaded[f"before-{number}"], loaded[f"after-{number}"]
    assert after["dags"] and not after["errors"]
    if before["errors"]:
        uses_old_names = "airflow" in case.options and airflow[0].startswith("3.")
        assert "repairs" in case.options or uses_old_names, before["errors"]
        return
    changed = set()
    assert after["dags"].keys() == before["dags"].keys()
    for dag_id, new in after["dags"].items():
        old = before["dags"][dag_id]
        if case.options.get("sets") == "limit":  # which Airflow 2 took under its old name too
            assert new["tasks"]["run"]["limit"] == 1
            assert old["tasks"]["run"]["limit"] == (1 if airflow[0].startswith("2.") else None)
            return
        assert new["tasks"] == old["tasks"]
        changed |= {name for name, value in new["settings"].items() if value != old["settings"][name]}
    meant = set(case.options.get("sets", "").split())
    assert meant - {"catchup"} <= changed <= meant  # Airflow 3 does not catch up in any case


def test_a_called_callable_gets_its_arguments(loaded):
    number = next(number for number, case in enumerate(CASES) if "dags/called.py" in case.after)
    fields = loaded[f"after-{number}"]["dags"]["called"]["tasks"]["both"]["fields"]
    assert (fields["op_args"], fields["op_kwargs"]) == (["b"], {"sep": ";"})


def test_jinja_stored_in_a_variable_is_why_templates_are_unsafe(loaded):
    commands = [loaded[name]["dags"]["dag"]["tasks"]["task"]["fields"]["bash_command"] for name in ("python", "jinja")]
    assert commands == ["day-2", "day-{{ 1 + 1 }}"]
