"""format-1.jsonl is what release 0.1.0 wrote for this project. Neither may be changed."""

import json
import shutil
from pathlib import Path

import pytest

from dagcheck.analysis import BASELINE_NAME

RULES_THEN = "DAG1,DAG201,DAG202,DAG203,DAG204,DAG205,DAG206,DAG207,DAG208,DAG301,DAG302,DAG303,DAG304,DAG305,DAG9"
PROJECT = {
    "dagcheck.toml": "airflow-version = '2.10'",
    "dags/common.py": """
        import pandas
        import requests
        from airflow.hooks.base import BaseHook
        from airflow.models import Variable

        REGIONS = requests.get("https://example.com/regions").json()

        def setting(key):
            return Variable.get(key)

        def defaults():
            return {"email": setting("alert_email"), "owner": BaseHook.get_connection("mail").login, "retrys": 2}
    """,
    "dags/sales.py": """
        from datetime import datetime
        from airflow import DAG
        from airflow.operators.bash import BashOperator
        from airflow.operators.python import PythonOperator
        from airflow.providers.postgres.hooks.postgres import PostgresHook
        from airflow.sensors.filesystem import FileSensor
        from common import defaults, setting

        def load():
            PostgresHook(password="old-dev-pass1")

        with DAG("sales", start_date=datetime.now(), schedule="@daily", catchup=True, default_args=defaults()):
            for table in ("orders", "refunds"):
                BashOperator(task_id=table, bash_command=setting(f"{table}_command"))
            FileSensor(task_id="wait", filepath="/data") >> PythonOperator(task_id="load", python_callable=load)
    """,
    "dags/factory.py": """
        from airflow import DAG
        for number, name in enumerate(["archive", "archive", "billing", "billing"]):
            globals()[f"dag_{number}"] = DAG(name, schedule=None)
        def lost():
            DAG("lost", schedule=None)  # dagcheck: ignore[heavy-import]
        lost()
    """,
    "dags/twice.py": """
        from airflow import DAG
        from airflow.operators.empty import EmptyOperator
        with DAG("twice", schedule=None):
            EmptyOperator(task_id="a")
            EmptyOperator(task_id="a")
    """,
    "dags/cycle.py": """
        from airflow import DAG
        from airflow.operators.empty import EmptyOperator
        with DAG("cycle", schedule=None):
            a, b = EmptyOperator(task_id="a"), EmptyOperator(task_id="b")
            a >> b >> a
    """,
    "dags/rejected.py": "from airflow import DAG\ndag = DAG('rejected', schedule=None, retries=2)\n",
    "dags/draft.py": "from airflow import DAG\nwith DAG('draft')\n    pass\n",
}


@pytest.fixture
def new(write, dagcheck):
    """Edit the project, and return the findings that the baseline does not hide."""
    shutil.copy(Path(__file__).with_name("format-1.jsonl"), write(PROJECT) / BASELINE_NAME)

    def run(edits):
        write(edits)
        findings = json.loads(dagcheck("--format", "json", "--select", RULES_THEN).stdout)["findings"]
        return [(each["rule"], each["path"], each["dag_files"]) for each in findings]

    return run


def test_it_opens_whole(new, tmp_path, dagcheck):
    assert new({}) == []
    (tmp_path / BASELINE_NAME).unlink()
    assert len({rule for rule, _, _ in new({})}) >= 15


def test_it_survives_moved_lines_and_a_rewrite_for_one_file(new, tmp_path, dagcheck):
    moved = {name: "# Moved.\n\n" + (tmp_path / name).read_text() for name in PROJECT if name.endswith(".py")}
    assert new(moved) == []
    dagcheck("--write-baseline", "dags/twice.py")
    assert new({}) == []


def test_a_new_caller_is_new_only_with_a_new_key(new):
    caller = "from airflow import DAG\nimport common\ndag = DAG('new', schedule=None, description={})\n"
    assert new({"dags/new.py": caller.format("common.defaults()['email']")}) == []
    assert new({"dags/new.py": caller.format("common.setting('other')")}) == [
        ("parse-time-variable", "dags/common.py", ["dags/new.py"])
    ]


def test_another_credential_or_syntax_error_is_new(new):
    edits = {
        "dags/sales.py": PROJECT["dags/sales.py"].replace("(password=", "(schema='prod', password="),
        "dags/draft.py": "from airflow import DAG\nwith DAG('draft'):\n    total = = 1\n",
    }
    assert [rule for rule, _, _ in new(edits)] == ["unreadable-file", "hardcoded-credential"]
