"""The profile finds what Airflow finds, however the project is laid out."""

import json
import os
import shutil
import subprocess
import zipfile

import pytest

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
    # A DagBag does not serialize, which is where the DAG processor misses a plugin.
    assert sum("needs a plugin" not in file["error"] for file in result.files.values() if file["error"]) == error_count
    assert "needs a plugin" in result.files["example_workday_timetable"]["error"]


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


@pytest.mark.parametrize("layout", ["the project is the home", "the home is elsewhere"])
def test_a_file_finds_its_home_and_configuration_as_when_deployed(airflow, new_project, dag_file, layout, tmp_path):
    code = """
        import os, sys
        from pathlib import Path
        from airflow.configuration import conf
        home = Path(os.environ["AIRFLOW_HOME"])
        sys.path.insert(0, str(home / "include" / "code"))
        import naming
        parts = [(home / name).read_text() for name in ("dags/a.txt", "include/b.txt", "data/c.txt")]
        parts += [conf.get("acme", "team"), naming.NAME]
        (home / "dags/a.txt").write_text("changed")
    """
    files = {"dags/a.txt": "a", "include/b.txt": "b", "airflow.cfg": "[acme]\nteam = d"}
    files["include/code/naming.py"] = "import time\ntime.sleep(0.2)\nNAME = 'e'"
    project = new_project(airflow[1], {**files, "dags/a.py": dag_file(code, "'.'.join(parts)")})
    home = project.root if layout == "the project is the home" else tmp_path
    (home / "data").mkdir()
    (home / "data/c.txt").write_text("c")
    result = project.profile(env={"AIRFLOW_HOME": str(home)})
    assert result.files["a"]["dags"] == ["a.b.c.d.e"]
    assert result.at("unflagged", "include/code/naming.py", "sleep") or result.at(
        "findings", "include/code/naming.py", "sleep"
    )
    assert (project.root / "dags/a.txt").read_text() == "a"


@pytest.mark.skipif(os.path.lexists("/home/airflow/gcs"), reason="the real folder would be used")
def test_a_deployments_paths_work_and_its_configuration_cannot_stop_the_run(one_airflow, new_project, dag_file):
    files = {"dags/id.txt": "found", "airflow.cfg": "[logging]\nlogging_config_class = only_there.CONFIG"}
    files["dags/a.py"] = dag_file(name="open('/home/airflow/gcs/dags/id.txt').read()")
    result = new_project(one_airflow, files).profile()
    assert result.files["a"]["dags"] == ["found"]
    assert "airflow.cfg was left out" in result.data["profile"]["warnings"][0]


def test_a_checkout_is_found_under_the_name_and_path_that_it_is_deployed_as(one_airflow, new_project, dag_file):
    compose = """
        services:
          scheduler:
            image: apache/airflow:2.11.2
            volumes: ["./dags:/opt/airflow/dags", "./lib:/opt/airflow/dags/acme", "./data:/srv/acme-data"]
    """
    dag = dag_file("from acme import names", "names.NAME + open('/srv/acme-data/id').read()")
    files = {"compose.yaml": compose, "lib/names.py": "NAME = 'a'", "data/id": "b", "dags/a.py": dag}
    assert new_project(one_airflow, files).profile().files["a"]["dags"] == ["ab"]
