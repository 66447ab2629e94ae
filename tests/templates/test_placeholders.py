"""Undefined names that a step of the deployment seems to fill in."""

import pytest

from dagcheck.analysis import Analyser
from dagcheck.project.load import load_project
from dagcheck.rules import RULES

DAG = """
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG("d{}"):
    BashOperator(task_id="a", bash_command="echo {}")
"""


@pytest.mark.parametrize(
    ("commands", "levels"),
    [
        (["{{ project }}"] * 2, ["error"] * 2),
        (["{{ project }}"] * 3, ["note"] * 3),
        (["{{ project }}"] * 2 + ["{{ project }} {{ region }}", "{{ zone }}"], ["error"] + ["note"] * 4),
        (["{{ ds_nodahs }}"] * 3, ["error"] * 3),
        (["{{ execution_date }}"] * 3, ["error"] * 3),
        (["{{BUCKET}}"], ["note"]),
        (["{{ BUCKET }}"], ["error"]),
        (["{{bucket}}"], ["error"]),
    ],
)
def test_a_placeholder_is_only_noted(write, commands, levels):
    root = write({f"dags/d{number}.py": DAG.format(number, command) for number, command in enumerate(commands)})
    project = load_project(root, rules=RULES, airflow_version="3.1", select=["invalid-template"])
    assert [finding.level for finding in Analyser(project, use_cache=False).run().findings] == levels
