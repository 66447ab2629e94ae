"""Template files, and what the cache, git and suppression comments make of them."""

import json
import subprocess

import pytest

DAG = """
from airflow import DAG
from airflow.operators.bash import BashOperator

with DAG("a", schedule=None):
    BashOperator(task_id="a", bash_command="scripts/run.sh")
"""


@pytest.fixture
def places(dagcheck):
    def run(*arguments):
        found = json.loads(dagcheck("--select", "DAG4", "--format", "json", *arguments).stdout)["findings"]
        return [(each["path"], each["line"], each["column"]) for each in found]

    return run


def test_the_cache_follows_a_file_as_it_comes_changes_and_goes(write, places):
    root = write({"dags/a.py": DAG})
    assert places() == [("dags/a.py", 5, 31)]
    write({"dags/scripts/run.sh": "run {{ ds }}"})
    assert places() == []
    write({"dags/scripts/run.sh": "run\n--day {{ day }}"})
    assert places() == places("dags/scripts/run.sh") == [("dags/scripts/run.sh", 2, 10)]
    (root / "dags/scripts/run.sh").unlink()
    assert places() == [("dags/a.py", 5, 31)]


def test_an_edit_beside_the_templates_does_not_load_jinja(write, dagcheck):
    write({"dags/a.py": DAG, "dags/scripts/run.sh": "run {{ ds }}"})
    assert "jinja2" in dagcheck(env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    write({"dags/a.py": f"{DAG}\nNAME = 1"})
    assert "jinja2" not in dagcheck(env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr


def test_a_file_that_git_ignores_may_be_deployed(write, places):
    subprocess.run(["git", "init", "-q", write({"dags/a.py": DAG, ".gitignore": "scripts/"})], check=True)
    assert places() == []


def test_a_link_that_leads_nowhere_here_may_be_deployed(write, places):
    (write({"dags/a.py": DAG}) / "dags/scripts").symlink_to("../../elsewhere")
    assert places() == []


def test_a_file_that_is_not_utf_8_fails_the_task(write, places):
    write({"dags/a.py": DAG, "dags/scripts/run.sh": "run\ncafé".encode("latin-1")})
    assert places() == [("dags/scripts/run.sh", 2, 1)]


def test_files_that_include_each_other_are_read_once(write, places):
    write({"dags/a.py": DAG, "dags/scripts/run.sh": "{% if ds %}{% include 'scripts/run.sh' %}{% endif %}{{ day }}"})
    assert places() == [("dags/scripts/run.sh", 1, 56)]


def test_a_comment_at_the_argument_silences_the_file(write, places):
    write({"dags/a.py": DAG.rstrip() + "  # dagcheck: ignore[DAG401] a policy", "dags/scripts/run.sh": "{{ day }}"})
    assert places() == []


def test_each_dag_folder_gets_the_mounts_beside_it(write, places):
    dag = DAG.replace("schedule=None", "template_searchpath='/opt/airflow/extra'").replace("scripts/run", "SIDE")
    compose = "services:\n  scheduler:\n    volumes: [./SIDE/dags:/opt/airflow/dags, ./SIDE/extra:/opt/airflow/extra]"
    files = {"docker-compose-SIDE.yml": compose, "SIDE/dags/a.py": dag, "SIDE/extra/SIDE.sh": "run"}
    for side in ("north", "south"):
        root = write({path.replace("SIDE", side): text.replace("SIDE", side) for path, text in files.items()})
    assert places() == []
    (root / "south/extra/south.sh").unlink()
    assert [path for path, *_ in places()] == ["south/dags/a.py"]


def test_airflow_1_rendered_an_undefined_name_as_nothing(write, places):
    write({"dags/a.py": DAG.replace("scripts/run.sh", "run {{ day }}"), "requirements.txt": "apache-airflow==2.10.5"})
    assert len(places()) == 1
    write({"requirements.txt": "apache-airflow==1.10.12"})
    assert places() == []
