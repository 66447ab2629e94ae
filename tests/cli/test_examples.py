import json
import os
import subprocess
from pathlib import Path

REPOSITORY = Path(__file__).parents[2]
DAGS = REPOSITORY / "examples/dags"
LOAD = """
import json, sys
from airflow.models.dagbag import DagBag

bags = {file: DagBag(file) for file in sys.argv[1:]}
print(json.dumps({file: [*bag.dag_ids, *bag.import_errors.values()] for file, bag in bags.items()}))
"""


def check(dagcheck):
    return json.loads(dagcheck("examples", "--format", "json", "--no-cache", cwd=REPOSITORY).stdout)


def test_the_example_has_the_findings_that_its_readme_lists(dagcheck):
    assert sorted((Path(finding["path"]).name, finding["rule"]) for finding in check(dagcheck)["findings"]) == [
        ("defaults.py", "parse-time-variable"),
        ("export_refunds.py", "unresolved-import"),
        ("reports.py", "heavy-import"),
        ("restock.py", "callable-mismatch"),
    ]


def test_airflow_loads_the_same_dags_and_fails_on_the_same_file(airflow, dagcheck, write):
    root = write({"pandas.py": ""})  # only tasks use it, so loading needs no more than its name
    environment = {
        **os.environ,
        "AIRFLOW_HOME": str(root / "home"),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
        "PYTHONPATH": os.pathsep.join([str(DAGS), str(root)]),
    }
    command = [airflow[1], "-B", "-c", LOAD, *DAGS.glob("*.py")]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    expected = {str(REPOSITORY / dag["dag_file"]): [dag["dag_id"]] for dag in check(dagcheck)["dags"]}
    loaded, broken = json.loads(done.stdout.splitlines()[-1]), str(DAGS / "export_refunds.py")
    assert "ImportError: cannot import name 'defaults_args'" in loaded.pop(broken)[0]
    assert loaded == {file: ids for file, ids in expected.items() if file != broken}
