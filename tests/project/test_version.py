import json

import pytest

from dagcheck.analysis import Analyser
from dagcheck.project.types import Airflow
from dagcheck.project.version import NEWEST
from dagcheck.rules import RULES

POETRY_LOCK = """
[[package]]
name = "acme-provider"
version = "2.1.0"

[package.dependencies]
apache-airflow = ">=2.9.0"

[[package]]
name = "apache-airflow"
version = "3.1.2"
"""


def errors(load, files):
    report = Analyser(load(files, rules=RULES, select=["DAG2"]), use_cache=False).run()
    return [finding.code for finding in report.findings if finding.level == "error"]


@pytest.mark.parametrize(
    ("name", "text", "version"),
    [
        ("requirements.txt", "apache-airflow-providers-ssh==3.1\napache-airflow[a, b]==2.10.5 \\", (2, 10)),
        ("requirements.txt", "# apache-airflow==2.5.1\r\napache_airflow ~= 2.9.1\r\n", (2, 9)),
        ("requirements.txt", "-c https://example.com/constraints-2.7.2/constraints-3.11.txt", (2, 7)),
        ("requirements/base.txt", "apache-airflow==2.11.*", (2, 11)),
        ("pyproject.toml", 'dependencies = ["apache-airflow>=2.8.1,<2.9"]', (2, 8)),
        ("pyproject.toml", '[tool.poetry.dependencies]\napache-airflow = {extras = ["s3"], version = "3.3.0"}', (3, 3)),
        ("poetry.lock", POETRY_LOCK, (3, 1)),
        ("Pipfile", '[packages]\napache-airflow = "==2.6.3"', (2, 6)),
        ("Dockerfile", "FROM apache/airflow:slim-2.10.5-python3.11", (2, 10)),
        ("Dockerfile", "ARG AIRFLOW_VERSION=3.0.6", (3, 0)),
        ("Dockerfile", "FROM quay.io/astronomer/astro-runtime:12.6.0", (2, 10)),
        ("Dockerfile", "FROM astrocrpublic.azurecr.io/runtime:3.1-4", (3, 1)),
        ("docker-compose.yaml", "image: ${AIRFLOW_IMAGE_NAME:-apache/airflow:2.9.3}", (2, 9)),
        ("main.tf", 'image_version = "composer-3-airflow-2.10.5"', (2, 10)),
        (
            "main.tf",
            '// airflow_version = "2.5.1"\n/* airflow_version = "2.6.3" */\nairflow_version     = "2.10.3"',
            (2, 10),
        ),
        ("infra/aws/vars.tf", 'variable "airflow_version" {\n  type = string\n  default = "2.9.2"\n}', (2, 9)),
        ("Pipfile.lock", '{"default": {"apache-airflow": {"hashes": [], "version": "==2.8.1"}}}', (2, 8)),
        ("pylock.toml", '[[packages]]\nname = "apache-airflow-core"\nversion = "3.0.2"\n', (3, 0)),
        ("Containerfile", "FROM docker.io/bitnami/airflow:2.10.5-debian-12-r0", (2, 10)),
        ("docker/worker.dockerfile", "FROM quay.io/astronomer/ap-airflow:2.4.3-onbuild", (2, 4)),
        ("Dockerfile", "FROM astrocrpublic.azurecr.io/runtime:3.1", (3, 1)),
        ("Dockerfile", "ARG TAG=2.9.3\nFROM apache/airflow:${TAG}", (2, 9)),
        ("Dockerfile", 'FROM python:3.11\nRUN pip install -U \\\n  "apache-airflow[s3]==2.7.1" && true', (2, 7)),
        ("helm/values.yaml", 'defaultAirflowTag: "3.0.2"', (3, 0)),
        ("values.yaml", "airflow:\n  image:\n    repository: apache/airflow\n    tag: 2.8.4-python3.9", (2, 8)),
        ("environment.yml", "dependencies:\n  - python=3.11\n  - conda-forge::airflow=2.10", (2, 10)),
        ("requirements.txt", "-c https://example.com/constraints-2-10/constraints-3.11.txt", (2, 10)),
        ("requirements.txt", "Apache_Airflow == 3.1.0rc1 ; python_version > '3.9'  # why", (3, 1)),
        ("requirements.txt", "apache-airflow==3.1.0\r\n".encode("utf-16"), (3, 1)),
        ("requirements.txt", "apache-airflow==3.9.1", (3, 9)),
        ("setup.py", 'setup(install_requires=[\n  "six",  # old\n  "apache-airflow==2.6.3",\n])', (2, 6)),
        ("setup.cfg", "[options]\ninstall_requires =\n  apache-airflow>2.9.1,<2.9.3", (2, 9)),
    ],
)
def test_an_exact_pin(load, name, text, version):
    assert load({name: text}).airflow == Airflow(version, version, name)


@pytest.mark.parametrize(
    ("specifier", "oldest", "newest"),
    [
        (">=2.7", (2, 7), NEWEST),
        (">=2.7,<3", (2, 7), (2, 11)),
        ("<3.0.0,>=2.7", (2, 7), (2, 11)),
        ("~=2.9", (2, 9), (2, 11)),
        ("==3.*", (3, 0), NEWEST),
        (">=3.1,!=3.1.1,<4", (3, 1), NEWEST),
    ],
)
def test_a_range(load, specifier, oldest, newest):
    assert load({"requirements.txt": f"apache-airflow{specifier}"}).airflow == Airflow(
        oldest, newest, "requirements.txt"
    )


@pytest.mark.parametrize(
    ("files", "oldest", "newest"),
    [
        ({"main.tf": 'image_version = "composer-3-airflow-2"'}, (2, 4), (2, 11)),
        ({"pyproject.toml": '[tool.poetry.dependencies]\napache-airflow = "~2.9 || ^3.1"'}, (2, 9), NEWEST),
        ({"pyproject.toml": '[tool.poetry.dependencies]\napache-airflow = "^2.9 || >=3.0 <3.2"'}, (2, 9), (3, 1)),
        ({"a/Dockerfile": "FROM apache/airflow:2.8.4", "b/main.tf": 'airflow_version = "2.5.1"'}, (2, 5), (2, 8)),
    ],
)
def test_several_releases_remain_possible(load, files, oldest, newest):
    assert load(files).airflow[:2] == (oldest, newest)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Dockerfile", "FROM mcr.microsoft.com/dotnet/runtime:3.1-alpine"),
        ("Dockerfile", "FROM acme/airflow:2.0.1"),
        ("requirements.txt", "x-apache-airflow==2.5.0\napache-airflow-client==2.5.0\napache-airflow==2.5.x"),
        ("pyproject.toml", "[project"),
        ("pyproject.toml", "project = 1\ndependencies = {a = 1, b = [[2]]}\ntool.poetry.packages = [1]"),
        ("compose.yaml", "services: {airflow: [}"),
        ("compose.yaml", "services: {airflow: {volumes: [1, [], {}, ''], environment: 2, env_file: [{}]}, 3: 4}"),
        ("other/Dockerfile.md", "FROM apache/airflow:2.8.4"),
        ("examples/Dockerfile", "FROM apache/airflow:2.8.4"),
    ],
)
def test_what_names_no_release(load, name, text):
    assert load({name: text, "dags/a.py": ""}).airflow.source == ""


@pytest.mark.parametrize(("pin", "checked"), [("2.2.5", ((2, 2), (2, 11))), ("1.10.15", ((2, 0), (2, 11)))])
def test_a_release_that_is_too_old_is_said_aloud(load, dagcheck, pin, checked):
    dag = "from airflow import DAG\ndag = DAG('a')"
    assert load({"requirements.txt": f"apache-airflow=={pin}", "dags/a.py": dag}).airflow[:2] == checked
    assert f"requirements.txt gives Airflow {pin.rpartition('.')[0]}, but" in dagcheck().stderr
    assert not load({}, airflow_version="2.10").warnings


@pytest.mark.parametrize(("pin", "codes"), [("1.10.15", {"DAG102"}), ("2.10.5", {"DAG102", "DAG206", "DAG209"})])
def test_what_airflow_1_may_have_had_is_not_accused(write, dagcheck, pin, codes):
    dag = (
        "from airflow.models import DAG, BaseOperator, Variable\n"
        "from airflow.operators.sensors import TimeSensor\n"
        "BaseOperator(task_id='a', dag=DAG('a'), colour=Variable.get('colour'))\n"
    )
    write({"requirements.txt": f"apache-airflow=={pin}", "dags/a.py": dag})
    report = json.loads(dagcheck("--format", "json", "--select", "DAG102,DAG206,DAG209").stdout)
    assert {finding["code"] for finding in report["findings"]} == codes


def test_the_pins_beside_a_release_that_is_too_old_count_only_if_it_is_asked_for(load):
    files = {"requirements.txt": "apache-airflow==2.2.5\napache-airflow-providers-ssh==2.4.0"}
    assert not load(files).requirements.pins
    asked = load(files, airflow_version="2.2")
    assert asked.airflow[:2] == ((2, 2), (2, 2))
    assert asked.requirements.pins


def test_an_image_does_not_hold_back_a_package_that_needs_a_later_release(load):
    files = {
        ".git/HEAD": "",
        "etl/dags/a.py": "",
        "etl/Dockerfile": "FROM apache/airflow:3.1.2",
        "etl/pyproject.toml": 'project.dependencies = ["apache-airflow>=3.2"]',
    }
    assert load(files).airflow == Airflow((3, 2), NEWEST, "etl/pyproject.toml")
    lock = '[[package]]\nname = "apache-airflow"\nversion = "3.2.1"\n'
    assert load({"uv.lock": lock}).airflow == Airflow((3, 2), (3, 2), "uv.lock")


def test_what_is_installed_beside_airflow(load):
    files = {
        "requirements.txt": "-r more/base.txt\napache-airflow==2.9.1\nPyYAML\npendulum >=2, <3\nkubernetes>=20",
        "more/base.txt": "-r ../requirements.txt\napache_airflow_providers_ssh[x]>=3\nlib @ git+https://example.com/lib",
        "constraints.txt": "kubernetes==29.0.0 ; os_name == 'nt'\nkubernetes==30.1.0",
        "pyproject.toml": "[project]\nname = 'Acme'\nrequires-python = '>=3.9,<3.13'",
        "uv.lock": '[[package]]\nname = "acme"\nversion = "1"\n'
        '[[package]]\nname = "apache-airflow-providers-ssh"\nversion = "3.11.0"\n',
    }
    pins, names, python = load(files).requirements
    assert dict(pins) == {
        "apache-airflow-providers-ssh": "==3.11.0",
        "kubernetes": ">=29.0.0,<=30.1.0",
        "pendulum": "<3,>=2",
    }
    assert names == ("apache-airflow", "apache-airflow-providers-ssh", "kubernetes", "lib", "pendulum", "pyyaml")
    assert python == ((3, 9), (3, 12))
    assert load({"Dockerfile": "FROM apache/airflow:2.9.1-python3.11"}).requirements.python == ((3, 11), (3, 11))
    assert load({".python-version": "3.12.1\n"}).requirements.python == ((3, 11), (3, 12))
    assert load({}, airflow_version="3").requirements == ((), names, None)


def test_deployments_with_pins_of_their_own(load):
    files = {".git/HEAD": "", "a/dags/a.py": "", "b/dags/b.py": "", "a/requirements.txt": "apache-airflow==2.9.1\nsix"}
    assert load(files).airflow.source == ""
    project = load({"b/requirements.txt": "apache-airflow==2.10.1\npendulum==3.0.0"})
    assert project.airflow[:2] == ((2, 9), (2, 10))
    assert project.requirements == ((), ("apache-airflow", "pendulum", "six"), None)


def test_one_deployments_imports_do_not_speak_for_another(load):
    assert load({"new/dags/a.py": "import airflow.sdk", "old/dags/a.py": "import airflow"}).airflow.source == ""


def test_each_source_overrides_the_one_before(load):
    assert load({"dags/a.py": "try:\n    from airflow.sdk import DAG"}).airflow == Airflow((2, 4), NEWEST, "")
    assert load({"dags/b.py": "from airflow.sdk import DAG"}).airflow == Airflow((3, 0), NEWEST, "imports")
    assert load({"pyproject.toml": 'project.dependencies = ["apache-airflow>=3.1"]'}).airflow.source == "pyproject.toml"
    assert load({"Dockerfile": "FROM apache/airflow:3.2.0"}).airflow.source == "Dockerfile"
    assert load({"requirements.txt": "apache-airflow==3.1.0"}).airflow.source == "requirements.txt"
    assert load({"dagcheck.toml": 'airflow-version = "2"'}).airflow == Airflow((2, 4), (2, 11), "dagcheck.toml")
    assert load({}, airflow_version="2.10.5").airflow == Airflow((2, 10), (2, 10), "--airflow-version")


@pytest.mark.parametrize("other", ["Dockerfile", "infra/Dockerfile"])
def test_exact_pins_that_disagree_leave_both_possible(load, other):
    files = {"requirements.txt": "apache-airflow==3.1.0", other: "FROM apache/airflow:2.10.5", "dags/a.py": ""}
    assert load(files).airflow[:2] == ((2, 10), (3, 1))
    assert load({"dags/a.py": "import airflow.sdk"}).airflow.oldest == (3, 0)


def test_an_older_pin_is_outvoted_by_a_list_and_an_image_that_agree(load):
    files = {"requirements.txt": "apache-airflow==3.1.0", "Dockerfile": "FROM apache/airflow:3.1.2"}
    assert load(files | {"values.yaml": "defaultAirflowTag: 2.8.4"}).airflow[:2] == ((3, 1), (3, 1))
    assert load({"values.yaml": "defaultAirflowTag: 3.2.0"}).airflow[:2] == ((3, 1), (3, 2))


@pytest.mark.parametrize(("build", "oldest"), [("", (2, 10)), ("    build: .", (3, 1))])
def test_an_image_that_compose_runs_as_it_is_cannot_be_outvoted(load, build, oldest):
    files = {"requirements.txt": "apache-airflow==3.1.0", "Dockerfile": "FROM apache/airflow:3.1.2"}
    compose = f"services:\n  scheduler:\n    image: apache/airflow:2.10.5\n{build}"
    assert load(files | {"docker-compose.yml": compose}).airflow[:2] == (oldest, (3, 1))


def test_a_distant_image_does_not_outweigh_one_beside_a_dag_folder(load):
    files = {"platform/docker/Dockerfile": "FROM apache/airflow:3.0.1", "old/Dockerfile": "FROM apache/airflow:2.9.3"}
    dags = dict.fromkeys(("old/dags/a.py", "new/dags/a.py"), "from airflow import DAG")
    assert load({".git/HEAD": "", **files, **dags}).airflow[:2] == ((2, 9), (3, 0))


def test_a_pin_that_most_of_the_code_contradicts_is_set_aside(load):
    old, new = "from airflow import DAG", "from airflow.sdk import DAG"
    pins = {"requirements.txt": "apache-airflow==2.10.5\napache-airflow-providers-ssh==3.11.0"}
    project = load(pins | {f"dags/{name}.py": old for name in "abc"} | {f"dags/{name}.py": new for name in "xyz"})
    assert (project.airflow.newest, project.warnings) == ((2, 10), ())
    project = load({"dags/a.py": new})
    assert (project.airflow.oldest, project.requirements.pins) == ((3, 0), ())
    assert "requirements.txt gives Airflow 2, but most files" in project.warnings[0]
    assert load({}, airflow_version="2.10").airflow.newest == (2, 10)


@pytest.mark.parametrize(
    ("code", "is_slip"),
    [
        ("from airflow.providers.http.operators.http import WebSocketOperator", False),
        ("from airflow.providers.http.operators.sockets import WebSocketOperator", False),
        ("HttpOperator(task_id='a', keep_cookies=True)", False),
        ("HttpHook(keep_cookies=True)", False),
        ("from airflow.providers.http.operators.http import HtpOperator", True),
        ("from airflow.providers.http.operators.http import HttpSensor", True),
        ("from airflow.providers.http.operators.http import SimpleHttpOperator", True),
        ("HttpOperator(task_id='a', endpiont='b')", True),
        ("HttpOperator(task_id='a', catchup=False)", True),
    ],
)
def test_a_provider_with_no_upper_limit_may_have_new_names(load, code, is_slip):
    def is_accused(provider):
        head = "from airflow.providers.http.operators.http import HttpOperator  # DAG\n"
        head += "from airflow.providers.http.hooks.http import HttpHook\n"
        files = {"requirements.txt": f"apache-airflow==3.3.2\n{provider}", "dags/a.py": head + code}
        return bool(errors(load, files))

    assert is_accused("")
    assert is_accused("apache-airflow-providers-http") == is_accused("apache-airflow-providers-http>=5") == is_slip


def test_with_no_pin_code_that_is_written_for_airflow_1_is_not_judged_by_a_later_one(load):
    old = "from airflow.operators.python_operator import PythonOperator\nfrom airflow.hooks import MySqlHook  # DAG"
    old += "\nimport pendulum\npendulum.datetime(2021, 1, 1, tzinfo=None)"
    assert errors(load, {"dags/a.py": old}) == []
    assert "mostly those of Airflow 1" in load({}).warnings[0]
    assert errors(load, {"dags/b.py": "from airflow.decorators import dag"}) == ["DAG209", "DAG210"]
    assert errors(load, {"Dockerfile": "FROM registry.example/our-airflow:1.10.14"}) == []


@pytest.mark.parametrize("module", ["ops.billing_operator", "common.slack_hook", "file_sensor"])
def test_modules_of_ones_own_say_nothing_of_airflow_1(load, module):
    code = f"from airflow.models import DAG\nfrom {module} import thing\ndag = DAG('a', schedul=None)"
    assert errors(load, {"dags/a.py": code}) == ["DAG206"]


def test_with_no_pin_the_providers_may_be_old(load):
    code = """
        from airflow.providers.google.cloud.operators.bigquery import BigQueryGetDataOperator  # DAG
        BigQueryGetDataOperator(task_id="a", dataset_id="b", table_id="c", bigquery_conn_id="d")
    """
    assert errors(load, {"dags/a.py": code}) == []
    assert errors(load, {"requirements.txt": "apache-airflow==2.10.5"}) == ["DAG206"]
    assert errors(load, {"requirements.txt": "", "dags/a.py": code.replace("bigquery_conn", "gpc_conn")}) == ["DAG206"]


@pytest.mark.parametrize(("pin", "expected"), [("2.4.0", ["DAG201"]), ("2.2.5", []), ("1.10.15", [])])
def test_importing_a_dag_file_makes_its_dag_again_only_since_airflow_2_4(load, pin, expected):
    files = {"dags/a.py": "from airflow import DAG\nwith DAG('a') as dag: pass", "dags/b.py": "import a  # Airflow DAG"}
    assert errors(load, files | {"requirements.txt": f"apache-airflow=={pin}"}) == expected


@pytest.mark.parametrize(("pin", "expected"), [("2.4.0", ["DAG203", "DAG210"]), ("1.10.15", [])])
def test_airflow_1_allowed_an_arrow_from_a_dag_and_a_repeated_task_id(load, pin, expected):
    code = """
        from airflow.models import DAG, BaseOperator
        from datetime import datetime
        dag = DAG("a", start_date=datetime(2024, 1, 1))
        BaseOperator(task_id="b", dag=dag), BaseOperator(task_id="b", dag=dag)
        dag >> BaseOperator(task_id="c")
    """
    assert sorted(errors(load, {"dags/a.py": code, "requirements.txt": f"apache-airflow=={pin}"})) == expected


def test_a_pin_for_tools_does_not_speak_for_a_provider_that_is_deployed_without_it(load):
    assert load({"requirements/ci.txt": "apache-airflow-providers-mysql==6.4.1"}).requirements.pins
    assert not load({"requirements/image.txt": "apache-airflow-providers-mysql"}).requirements.pins


def test_a_folder_named_airflow_may_extend_the_real_one(load):
    files = {".git/HEAD": "", "airflow/dags/a.py": "from airflow.dags.common import X", "airflow/dags/common.py": ""}
    assert errors(load, files) == []
    assert errors(load, {"airflow/dags/a.py": "from airflow.dag.common import X"}) == ["DAG209"]


def test_in_airflow_1_an_arrow_from_a_dag_gives_its_tasks_a_dag(load):
    code = """
        from airflow.models import DAG, BaseOperator
        one, other = BaseOperator(task_id="b"), BaseOperator(task_id="c")
        DAG("a") >> one >> other
    """
    assert errors(load, {"dags/a.py": code, "requirements.txt": "apache-airflow==1.10.15"}) == []


def test_with_no_pin_one_file_may_be_for_airflow_1_among_later_ones(load):
    code = """
        from airflow.operators.python_operator import PythonOperator  # DAG
        PythonOperator(task_id="a", python_callable=print, xcom_push=True)
    """
    assert errors(load, {"dags/a.py": code, "dags/b.py": "from airflow.decorators import dag"}) == []
    assert errors(load, {"dags/a.py": code.replace("xcom_push", "retrys")}) == ["DAG206"]
    assert errors(load, {"dags/a.py": code.replace("python_operator", "python")}) == ["DAG206"]
    assert errors(load, {"dags/a.py": code, "requirements.txt": "apache-airflow==2.10.5"}) == ["DAG206"]


def test_a_pin_at_the_root_does_not_speak_for_a_dag_folder_that_lists_the_provider_itself(load):
    pin = "apache-airflow-providers-amazon==6.1.0"
    files = {".git/HEAD": "", "requirements.txt": pin, "dags/a.py": "", "cloud/dags/b.py": ""}
    assert load(files).requirements.pins
    assert load({"cloud/requirements.txt": pin}).requirements.pins
    assert not load({"cloud/requirements.txt": "apache-airflow-providers-amazon"}).requirements.pins


@pytest.mark.parametrize(("airflow", "expected"), [("2.4.3", ["DAG206"]), ("3.1.0", [])])
def test_a_providers_pin_that_is_too_old_for_airflow_3_may_be_stale(load, airflow, expected):
    code = """
        from airflow.providers.amazon.aws.operators.batch import BatchOperator  # DAG
        BatchOperator(task_id="a", job_name="b", job_definition="c", job_queue="d", overrides={}, node_overrides={})
    """
    pins = f"apache-airflow=={airflow}\napache-airflow-providers-amazon==6.1.0"
    assert errors(load, {"dags/a.py": code, "requirements.txt": pins}) == expected
