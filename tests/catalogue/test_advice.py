"""What the rules about lookups advise, and how the secrets cache changes that."""

import pytest

from dagcheck.analysis import Analyser
from dagcheck.project.load import load_project
from dagcheck.rules import RULES

DAG = """\
from airflow import DAG
from airflow.hooks.base import BaseHook
from airflow.models import Variable
from airflow.operators.bash import BashOperator
dag = DAG("a", schedule=None)
"""
USES = [
    "{}",
    "{}.upper()",
    "1 if {} else 2",
    "BashOperator(task_id='t', dag=dag, bash_command='a', weight_rule={})",
    "BashOperator(task_id='t', dag=dag, bash_command={})",
]


@pytest.fixture
def findings(write):
    def run(code, version="2.11", use_cache=False):
        root = write({"dags/a.py": DAG + code, "airflow.cfg": f"[secrets]\nuse_cache = {use_cache}\n"})
        project = load_project(root, rules=RULES, airflow_version=version, select=["DAG102", "DAG103"])
        return sorted(Analyser(project, use_cache=False).run().findings, key=lambda finding: finding.place)

    return run


@pytest.mark.parametrize(
    ("version", "use_cache", "levels"),
    [("2.7", True, "note note warning"), ("2.6", True, "warning " * 3), ("2.11", False, "warning " * 3)],
)
def test_the_cache_answers_reads_where_airflow_has_it(version, use_cache, levels, findings):
    code = "Variable.get('a')\nBaseHook.get_connection('a')\nVariable.set('a', 1)"
    assert [finding.level for finding in findings(code, version, use_cache)] == levels.split()


@pytest.mark.parametrize(
    ("version", "use_cache", "is_advised"), [("2.7", False, True), ("2.6", False, False), ("2.7", True, False)]
)
def test_the_cache_is_advised_where_it_can_be_turned_on(version, use_cache, is_advised, findings):
    (finding,) = findings("1 if Variable.get('a') else 2", version, use_cache)
    assert ("use_cache" in finding.help) == is_advised


@pytest.mark.parametrize("version", ["2.6", "2.11"])
@pytest.mark.parametrize("key", ["DB_PASSWORD", "smtp_pass", "slack_token", "bucket", "k" * 200])
def test_advice_is_short_and_keeps_secrets_out_of_the_environment(key, version, findings):
    helps = [each.help for each in findings("\n".join(use.format(f"Variable.get({key!r})") for use in USES), version)]
    assert len(helps) == len(USES)
    assert max(map(len, helps)) <= 160
    assert any("environment" in help for help in helps) == (key[0] in "bk")
