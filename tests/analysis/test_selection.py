import pytest

from dagcheck.cli.scope import Scope
from dagcheck.project.load import load_project
from dagcheck.rules import RULES

PROJECT = {
    "dags/ids.py": "NAME = 'a'",
    "dags/slow.py": "import requests\nrequests.get('https://example.com')",
    "dags/middle.py": "import slow",
    "dags/a.py": "import slow, middle\nfrom airflow import DAG\ndag = DAG('a')",
    "dags/b.py": "import ids, time\nfrom airflow import DAG\ndag = DAG(ids.NAME)\ntime.sleep(1)",
    "dags/c.json": '["c", "c"]',
    "dags/c.py": """
        import json, pathlib
        from airflow import DAG
        for name in json.loads((pathlib.Path(__file__).parent / "c.json").read_text()):
            with DAG(name): pass
    """,
}


@pytest.fixture
def selected(write, analyse):
    def run(path, compared=None):
        project, report = load_project(write(PROJECT), rules=RULES), analyse()
        findings = Scope(project, report, [path], {}, compared).select(report).findings
        return {(finding.code, finding.place.path) for finding in findings}

    return run


def test_a_module_on_any_route_selects_the_finding(selected):
    assert ("DAG105", "dags/slow.py") in selected("dags/middle.py")


def test_a_constant_selects_the_duplicate_that_it_causes_but_not_its_readers_costs(selected):
    assert selected("dags/ids.py") == {("DAG201", "dags/b.py")}


def test_a_change_with_nothing_to_compare_with_selects_all_the_findings_of_its_readers(selected):
    assert selected("dags/ids.py", compared=()) >= {("DAG201", "dags/b.py"), ("DAG109", "dags/b.py")}


def test_a_data_file_selects_the_findings_of_its_readers(selected):
    assert selected("dags/c.json") == {("DAG201", "dags/c.py")}
