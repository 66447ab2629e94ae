import pytest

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


@pytest.mark.parametrize(
    ("name", "text", "version"),
    [
        ("requirements.txt", "apache-airflow-providers-ssh==3.1\napache-airflow[a, b]==2.10.5 \\", (2, 10)),
        ("requirements.txt", "# apache-airflow==2.5.1\r\napache_airflow ~= 2.9.1\r\n", (2, 9)),
        ("requirements.txt", "-c https://example.com/constraints-2.7.2/constraints-3.11.txt", (2, 7)),
        ("requirements/base.txt", "apache-airflow==2.11.*", (2, 11)),
        ("pyproject.toml", 'dependencies = ["apache-airflow>=2.8.1,<2.9"]', (2, 8)),
        ("pyproject.toml", 'apache-airflow = {extras = ["amazon"], version = "3.3.0"}', (3, 3)),
        ("poetry.lock", POETRY_LOCK, (3, 1)),
        ("Pipfile", 'apache-airflow = "==2.6.3"', (2, 6)),
        ("Dockerfile", "FROM apache/airflow:slim-2.10.5-python3.11", (2, 10)),
        ("Dockerfile", "ARG AIRFLOW_VERSION=3.0.6", (3, 0)),
        ("Dockerfile", "FROM quay.io/astronomer/astro-runtime:12.6.0", (2, 10)),
        ("Dockerfile", "FROM astrocrpublic.azurecr.io/runtime:3.1-4", (3, 1)),
        ("docker-compose.yaml", "image: ${AIRFLOW_IMAGE_NAME:-apache/airflow:2.9.3}", (2, 9)),
        ("main.tf", 'image_version = "composer-3-airflow-2.10.5"', (2, 10)),
    ],
)
def test_an_exact_pin(load, name, text, version):
    assert load({name: text}).airflow == (version, version, name)


@pytest.mark.parametrize(
    ("specifier", "oldest", "newest"),
    [
        (">=2.7", (2, 7), (3, 3)),
        (">=2.7,<3", (2, 7), (2, 11)),
        ("<3.0.0,>=2.7", (2, 7), (2, 11)),
        ("~=2.9", (2, 9), (2, 11)),
        ("==3.*", (3, 0), (3, 3)),
        (">=3.1,!=3.1.1,<4", (3, 1), (3, 3)),
    ],
)
def test_a_range(load, specifier, oldest, newest):
    assert load({"requirements.txt": f"apache-airflow{specifier}"}).airflow == (oldest, newest, "requirements.txt")


def test_one_deployments_imports_do_not_speak_for_another(load):
    assert load({"new/dags/a.py": "import airflow.sdk", "old/dags/a.py": "import airflow"}).airflow.source == ""


def test_each_source_overrides_the_one_before(load):
    assert load({"dags/a.py": "try:\n    from airflow.sdk import DAG"}).airflow == ((2, 4), (3, 3), "")
    assert load({"dags/b.py": "from airflow.sdk import DAG"}).airflow == ((3, 0), (3, 3), "imports")
    assert load({"pyproject.toml": '"apache-airflow>=3.1"'}).airflow.source == "pyproject.toml"
    assert load({"Dockerfile": "FROM apache/airflow:3.2.0"}).airflow.source == "Dockerfile"
    assert load({"requirements.txt": "apache-airflow==3.1.0"}).airflow.source == "requirements.txt"
    assert load({"dagcheck.toml": 'airflow-version = "2"'}).airflow == ((2, 4), (2, 11), "dagcheck.toml")
    assert load({}, airflow_version="2.10.5").airflow == ((2, 10), (2, 10), "--airflow-version")
