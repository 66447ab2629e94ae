"""moved-findings.jsonl is what release 0.1.0 wrote for this project. Neither may be changed.

Since then its crashes have moved to another rule, and the chain to its task code has gained a link.
"""

import json
import shutil
from pathlib import Path

import pytest

from dagcheck.analysis import BASELINE_NAME

PROJECT = {
    "dagcheck.toml": "airflow-version = '3.1'\nignore = ['DAG301']",
    "dags/lists.py": """
        from airflow.providers.standard.operators.empty import EmptyOperator
        from airflow.sdk import DAG
        with DAG("lists"):
            [EmptyOperator(task_id="a")] >> [EmptyOperator(task_id="b")]
    """,
    "dags/retired.py": """
        from airflow.sdk import DAG
        def refuse():
            raise RuntimeError("retired")
        dag = DAG("retired")
        refuse()
    """,
    "dags/upkeep.py": """
        import psycopg2
        from airflow.models import DagRun
        from airflow.providers.standard.operators.python import PythonOperator
        from airflow.sdk import DAG
        def failed_runs():
            return DagRun.find(state="failed")
        def report():
            psycopg2.connect(password="old-dev-pass1")
            print(failed_runs())
        def add_report():
            PythonOperator(task_id="report", python_callable=report)
        with DAG("upkeep"):
            add_report()
    """,
}


@pytest.fixture
def new(write, dagcheck):
    """Edit the project, and return the rules of the findings that the baseline does not hide."""
    shutil.copy(Path(__file__).with_name("moved-findings.jsonl"), write(PROJECT) / BASELINE_NAME)

    def run(edits):
        write(edits)
        return sorted(each["rule"] for each in json.loads(dagcheck("--format", "json").stdout)["findings"])

    return run


def test_what_was_accepted_stays_hidden(new, tmp_path):
    assert new({}) == []
    (tmp_path / BASELINE_NAME).unlink()
    assert new({}) == ["hardcoded-credential", "import-crash", "import-crash", "task-metadata-db"]


def test_another_crash_in_the_same_place_is_new(new):
    edited = PROJECT["dags/retired.py"].replace('raise RuntimeError("retired")', "return retired")
    assert new({"dags/retired.py": edited}) == ["import-crash"]
