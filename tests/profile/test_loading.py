"""The profile finds what Airflow finds, however the project is laid out."""

import json
import os
import shutil
import subprocess
import zipfile

DAG_BAG = """
import json, sys
from airflow.models.dagbag import DagBag
sys.path.append(sys.argv[1])
bag = DagBag(sys.argv[1])
print(json.dumps([sorted(bag.dags), len(bag.import_errors)]))
"""


def test_airflows_examples_give_the_dags_that_a_dagbag_finds(airflow, new_project):
    version, python = airflow
    project = new_project(python, {"dagcheck.toml": f'airflow-version = "{version}"'})
    (examples,) = python.parent.parent.glob("lib/*/site-packages/airflow/example_dags")
    dags = shutil.copytree(examples, project.root / "dags", ignore=shutil.ignore_patterns("__pycache__"))
    result = project.profile()

    environment = {
        "PATH": os.environ["PATH"],
        "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
        "AIRFLOW_HOME": f"{project.root}-home",
    }
    if version < "3":  # some of its examples query the database
        subprocess.run([python, "-m", "airflow", "db", "migrate"], env=environment, capture_output=True, check=True)
    done = subprocess.run([python, "-c", DAG_BAG, dags], env=environment, capture_output=True, text=True, check=True)
    dag_ids, error_count = json.loads(done.stdout.splitlines()[-1])
    assert len(dag_ids) > 50
    assert sorted({dag_id for file in result.files.values() for dag_id in file["dags"]}) == dag_ids
    assert sum(file["error"] is not None for file in result.files.values()) == error_count
    assert "needs a plugin" in result.files["example_workday_timetable"]["stopped"]


def test_zips_import_roots_and_ignore_files(airflow, new_project, dag_file):
    project = new_project(
        airflow[1],
        {
            "dags/.airflowignore": "ignored.py",
            "dags/ignored.py": dag_file("raise SystemExit"),
            "dags/guard.py": "NAME = 'own'",  # the worker has a module of this name
            "plugins/from_plugins.py": "NAME = 'plugins'",
            "library/names.py": "NAME = 'root'",
        },
    )
    code = f"import guard, from_plugins, library.names\nfrom {project.root.name}.library import names"
    name = "'.'.join([guard.NAME, from_plugins.NAME, library.names.NAME, names.NAME])"
    project.write({"dags/team/nested.py": dag_file(code, name)})
    with zipfile.ZipFile(project.root / "dags/packed.zip", "w") as archive:
        archive.writestr("member.py", dag_file("import time\ntime.sleep(0.01)", "'zipped'"))

    result = project.profile()
    found = {name: file["dags"] for name, file in result.files.items()}
    assert found == {"team/nested": ["own.plugins.root.root"], "packed.zip": ["zipped"]}
    assert [each["measured"]["status"] for each in result.data["findings"] if "measured" in each] == ["confirmed"]


def test_fresh_processes_give_the_same_verdicts(airflow, new_project, dag_file):
    code = "import time, subprocess\ntime.sleep(0.01)\nsubprocess.run(['touch', 'ran'])"
    project = new_project(airflow[1], {"dags/one.py": dag_file(code, "'one'")})
    result = project.profile("--no-fork")
    assert result.files["one"]["dags"] == ["one"]
    assert result.measured("dags/one.py", "time.sleep")["status"] == "confirmed"
    assert result.measured("dags/one.py", "subprocess.run")["status"] == "blocked"


def test_naming_a_helper_profiles_the_files_that_import_it(one_airflow, new_project, dag_file):
    files = {"dags/helper.py": "", "dags/uses.py": dag_file("import helper"), "dags/other.py": dag_file()}
    project = new_project(one_airflow, {**files, "scripts/tool.py": ""})
    assert list(project.profile("dags/helper.py").files) == ["uses"]
    assert list(project.profile("--path", "dags/other.py").files) == ["other"]
    unrelated = project.run("scripts/tool.py")
    assert (unrelated.returncode, unrelated.stdout) == (0, "")
