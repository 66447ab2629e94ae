from dagcheck.analysis import select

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


def selected(report, path):
    return {(finding.code, finding.place.path) for finding in select(report, [path]).findings}


def test_a_module_on_any_route_selects_the_finding(write, analyse):
    write(PROJECT)
    assert ("DAG105", "dags/slow.py") in selected(analyse(), "dags/middle.py")


def test_a_constant_selects_the_duplicate_that_it_causes_but_not_its_readers_costs(write, analyse):
    write(PROJECT)
    assert selected(analyse(), "dags/ids.py") == {("DAG201", "dags/b.py")}


def test_a_data_file_selects_the_findings_of_its_readers(write, analyse):
    write(PROJECT)
    assert selected(analyse(), "dags/c.json") == {("DAG201", "dags/c.py")}
