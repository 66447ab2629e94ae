"""What Compose files, Dockerfiles and a package's description say of DAG folders, imports and paths."""

import json
import subprocess
import sys

import pytest

from dagcheck.analysis.world import ProjectWorld
from dagcheck.cache import Cache
from dagcheck.project.files import Files

DAG = "from airflow import DAG\nwith DAG('a'): pass\n"
BASE = {".git/HEAD": "", "dags/a.py": DAG, "shared/lib/x.py": ""}


def compose(*volumes, **environment):
    service = {"image": "apache/airflow:2.9.3", "volumes": volumes, "environment": environment}
    return {"compose.yaml": json.dumps({"services": {"worker": service}})}


def renamed(project):
    return {name: path for name, path in project.folders[0].packages if name != project.root.name}


ANCHORS = """
    x-common: &common
      build: .
      env_file: local.env
      volumes: !override
        - ${PROJECT_DIR}/shared:${AIRFLOW_HOME}/code:ro
    services:
      scheduler:
        <<: *common
"""


@pytest.mark.parametrize(
    "files",
    [
        compose("./shared/lib:/srv/lib", PYTHONPATH="/srv/lib:$PYTHONPATH"),
        compose({"type": "bind", "source": "${HERE:-.}/shared", "target": "/srv"}, PYTHONPATH="/srv/lib/"),
        compose("${CODE}:/opt/airflow/plugins") | {".env": "CODE='./shared/lib'"},
        {"compose.yaml": ANCHORS, "local.env": "PYTHONPATH=/opt/airflow/code/lib # ours"},
        compose("./shared:/srv") | {"Dockerfile": "FROM apache/airflow\nENV PYTHONPATH /srv/lib"},
        {"docker/Dockerfile": "FROM apache/airflow\nWORKDIR /a\nCOPY --chown=a shared .\nENV A=1 \\\n PYTHONPATH=lib"},
        {"Dockerfile": 'FROM apache/airflow\nCOPY ["shared", "s"]\nENV PYTHONPATH="${PYTHONPATH}:$AIRFLOW_HOME/s/lib"'},
        {"Dockerfile": "FROM apache/airflow\nCOPY shared /s\nRUN pip install -e /s/lib", "shared/lib/setup.py": ""},
        {"requirements.txt": "-e ./shared/lib[all]", "shared/lib/pyproject.toml": ""},
        {"values.yaml": "env:\n- name: PYTHONPATH\n  value: /opt/airflow/dags/repo/shared/lib"},
        {"pyproject.toml": "tool.setuptools.packages.find.where = ['shared/lib']"},
        {"pyproject.toml": "tool.poetry.packages = [{include = 'x', from = 'shared/lib'}]"},
        {"pyproject.toml": "tool.hatch.build.targets.wheel.packages = ['shared/lib/x']"},
        {"pyproject.toml": "tool.uv.workspace.members = ['shared/*']", "shared/lib/pyproject.toml": ""},
        {"pyproject.toml": "tool.poetry.dependencies.x.path = 'shared/lib'", "shared/lib/pyproject.toml": ""},
        {"setup.cfg": "[options]\npackage_dir =\n  = shared/lib"},
        {"pytest.ini": "[pytest]\npythonpath = dags shared/lib"},
    ],
)
def test_a_folder_on_pythons_path_is_an_import_root(load, files):
    assert set(load(BASE | files).folders[0].import_roots) == {"dags", "", "shared/lib"}


@pytest.mark.parametrize(
    "files",
    [
        compose("./shared/lib:/srv/lib"),
        compose("shared:/srv", PYTHONPATH="/srv/lib"),
        compose("./shared/lib:/srv/lib", PYTHONPATH="${OTHER}/srv/lib"),
        compose("../shared/lib:/srv/lib", PYTHONPATH="/srv/lib"),
        {"Dockerfile": "FROM python:3.12\nCOPY shared /s\nENV PYTHONPATH=/s/lib"},
        {"Dockerfile": "FROM apache/airflow\nCOPY --from=build shared /s\nENV PYTHONPATH=/s/lib"},
    ],
)
def test_other_folders_are_not(load, files):
    assert load(BASE | files).folders[0].import_roots == ("dags", "")


def test_the_order_is_airflows(ask_airflow, airflow, load, tmp_path):
    code = """
        import airflow
        if airflow.__version__ >= "3":
            from airflow.dag_processing.dagbag import BundleDagBag
            BundleDagBag(airflow.settings.DAGS_FOLDER, bundle_path=airflow.settings.DAGS_FOLDER)
        answer = [path.rpartition("/")[2] for path in sys.path if path.startswith(airflow.settings.AIRFLOW_HOME)]
    """
    files = {f"{name}/a.py": "" for name in ("dags", "plugins", "config")} | compose(".:/opt/airflow")
    assert list(load(files, airflow_version=airflow[0]).folders[0].import_roots) == [*ask_airflow(code), ""]
    assert load({}, airflow_version="2.9").folders[0].import_roots == ("dags", "config", "plugins", "")


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (compose("./dags:/opt/airflow/dags/acme"), {"acme": "dags"}),
        (compose(".:/opt/airflow/dags/acme/flows"), {"acme.flows": ""}),
        (compose("./shared/lib:/usr/lib/python3/site-packages/tools"), {"tools": "shared/lib"}),
        (compose("./shared:/opt/airflow/dags/shared", "./dags:/opt/airflow/dags/no-name"), {}),
        ({"Dockerfile": "FROM apache/airflow\nCOPY shared/lib plugins/tools/"}, {"tools": "shared/lib"}),
        ({"setup.py": "setup(package_dir={'acme': 'dags'})"}, {"acme": "dags"}),
        ({"dags/b.py": "from acme.shared.io import read", "shared/io.py": "def read(): ..."}, {"acme": ""}),
        ({"dags/b.py": "from sklearn.utils import shuffle", "dags/utils.py": "from sklearn.utils import shuffle"}, {}),
        ({"dags/b.py": "from dbt.cli import X", "dags/cli.py": "X = 1", "requirements.txt": "dbt"}, {}),
        ({"dags/b.py": "from dbt.cli import X\nfrom dbt.task import Y", "dags/cli.py": "X = 1"}, {}),
    ],
)
def test_a_folder_that_is_deployed_under_another_name(load, files, expected):
    assert renamed(load(BASE | files)) == expected


def bundles(*arguments):
    return json.dumps([{"name": "a", "classpath": "a.B", "kwargs": each} for each in arguments])


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (compose("./src:/opt/airflow/dags") | {"src/acme/dags/b.py": DAG}, ["dags", "src"]),
        (compose("./flows:/f", AIRFLOW__CORE__DAGS_FOLDER="/f") | {"flows/b.py": DAG}, ["dags", "flows"]),
        (compose(".:/opt/airflow/dags", "./shared:/opt/airflow/dags/shared"), ["dags"]),
        (
            {"airflow.cfg": f"[dag_processor]\ndag_bundle_config_list = {bundles({}, {'subdir': 'shared/lib'})}"},
            ["dags", "shared/lib"],
        ),
        (
            compose("./dags:/d", AIRFLOW__DAG_PROCESSOR__DAG_BUNDLE_CONFIG_LIST=bundles({"path": "/d/x"}))
            | {"dags/x/b.py": DAG},
            ["dags/x"],
        ),
        ({"airflow.cfg": "[dag_processor]\ndag_bundle_config_list = ${BUNDLES}"}, ["dags"]),
    ],
)
def test_the_folders_that_the_deployment_scans(load, files, expected):
    assert [folder.path for folder in load(BASE | files).folders] == expected


@pytest.mark.parametrize(
    ("deployed", "path"),
    [
        ("/opt/airflow/dags/sql/a.sql", "dags/sql/a.sql"),
        ("/home/airflow/gcs/dags", "dags"),
        ("/opt/airflow/dags/acme/x.py", "shared/lib/x.py"),
        ("/opt/airflow/dags/repo/dags/a.py", "dags/a.py"),
        ("/etc/acme.py", "shared/lib/x.py"),
        ("/opt/airflow/config/a.yaml", None),
        ("/etc/acme.pyc", None),
    ],
)
def test_a_deployed_path_leads_back_to_the_project(load, deployed, path):
    project = load(BASE | compose("./shared/lib:/opt/airflow/dags/acme", "./shared/lib/x.py:/etc/acme.py"))
    assert ProjectWorld(Files(project.tree, {}), project.folders[0], None).locate(deployed) == path


def test_the_environment_overrides_airflow_cfg_and_the_settings_override_both(load):
    files = {"airflow.cfg": "[secrets]\nuse_cache = False", **compose(AIRFLOW__SECRETS__USE_CACHE=True)}
    assert load(files).cluster.secrets_cache
    assert not load({"dagcheck.toml": "cluster.secrets-cache = false"}).cluster.secrets_cache


def test_the_cache_follows_every_file_that_was_read_and_keeps_no_password(load, tmp_path):
    def cached(files):
        project = load(files, cache=lambda root: Cache(str(root), True))
        assert project == load({})
        return project

    files = compose("./code:/opt/airflow/plugins", AIRFLOW__CORE__FERNET_KEY="hunter2")
    first = cached(BASE | files | {"requirements.txt": "-r more.txt", "more.txt": "six", "README.md": ""})
    assert first.inputs == {"compose.yaml", "requirements.txt", "more.txt"}
    assert cached({"more.txt": "apache-airflow==2.10.0"}).airflow.newest == (2, 10)
    assert cached({"constraints.txt": "pendulum==3.0.0"}).requirements.pins
    assert "code" in cached({"code/a.py": ""}).folders[0].import_roots
    assert not any(b"hunter2" in file.read_bytes() for file in (tmp_path / ".dagcheck_cache").iterdir())


def test_a_warm_run_imports_no_reader(write):
    root = write(BASE | compose() | {"airflow.cfg": "[core]", "requirements.txt": "pendulum<3"})
    command = [sys.executable, "-X", "importtime", "-m", "dagcheck"]
    cold, warm = (subprocess.run(command, cwd=root, capture_output=True, text=True).stderr for _ in range(2))
    slow = [" yaml", " configparser", " packaging", "project.readers"]
    assert [name for name in slow if name in cold] == slow
    assert [name for name in slow if name in warm] == []
