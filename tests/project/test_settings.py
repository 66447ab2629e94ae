import pytest

from dagcheck.errors import UsageError
from dagcheck.project.types import Cluster

DEFAULT_LEVELS = {"heavy-import": "warning", "parse-time-network": "error", "missing-execution-timeout": "note"}


@pytest.mark.parametrize(
    ("text", "flags", "levels"),
    [
        ("", {}, DEFAULT_LEVELS),
        ('ignore = ["DAG1"]', {}, {"missing-execution-timeout": "note"}),
        ('select = ["dag101", "DAG307"]', {}, {"heavy-import": "warning", "missing-failure-callback": "note"}),
        ('levels = {DAG307 = "error"}', {}, {**DEFAULT_LEVELS, "missing-failure-callback": "error"}),
        ('levels = {DAG1 = "off"}', {}, {"missing-execution-timeout": "note"}),
        ('ignore = ["DAG101"]\nlevels = {DAG101 = "error"}', {"select": ["DAG101"]}, {"heavy-import": "error"}),
        ('ignore = ["DAG101"]', {"ignore": ["parse-time-network"]}, {"missing-execution-timeout": "note"}),
    ],
)
def test_which_rules_are_on(load, text, flags, levels):
    assert load({"dagcheck.toml": text}, **flags).settings.levels == levels


def test_pyproject_as_windows_saves_it(load):
    text = """
        [tool.dagcheck]
        fail-on = "note"
        heavy-imports = ["acme.models"]
        environment-variables = ["env_*"]
        per-path-ignores = {"dags/old/" = ["DAG101"]}
        costly-calls = {network = ["acme.Client().fetch_*", "acme.Client"]}
    """
    files = {"pyproject.toml": text.replace("\n", "\r\n").encode("utf-8-sig")}
    assert load(files).settings[1:6] == (
        {"dags/old/": ("heavy-import",)},
        "note",
        {"network": ("acme.Client().fetch_*", "acme.Client")},
        ("acme.models",),
        ("env_*",),
    )
    assert load(files, fail_on="error").settings.fail_on == "error"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dag_folders = []", "unknown setting `dag_folders`; did you mean `dag-folders`?"),
        ('dag-folders = "dags"', "`dag-folders` must be a list of strings"),
        ('dag-folders = ["flows"]', "there is no folder `flows`"),
        ('import-roots = [".."]', "`..` is outside the project"),
        ('ignore = ["heavy-imports"]', "unknown rule `heavy-imports`; did you mean `heavy-import`?"),
        ('per-path-ignores = {"a.py" = ["DAG999"]}', "`per-path-ignores.a.py`: unknown rule `DAG999`"),
        ('levels = {DAG101 = "warn"}', "did you mean `warning`?"),
        ("airflow-version = 2.10", "`airflow-version` must be a string"),
        ('airflow-version = "1.10"', "`1.10` is not a version of Airflow 2 or 3"),
        ("costly-calls = {netwrok = []}", "`costly-calls.netwrok`; did you mean `network`?"),
        ('costly-calls = {network = ["acme.get(url)"]}', "`acme.get(url)` must be a dotted name"),
        ("cluster = {catchup = 1}", "`cluster.catchup` must be true or false"),
        ("cluster = {task-timeout = true}", "`cluster.task-timeout` must be a number of seconds"),
        ("cluster = {parsing-processes = 0}", "above zero"),
        ("select = [", "cannot read"),
    ],
)
def test_a_mistake_is_named(load, text, message):
    with pytest.raises(UsageError) as raised:
        load({"dagcheck.toml": text})
    assert message in str(raised.value)
    assert "dagcheck.toml" in str(raised.value)


def test_cluster_settings_override_airflow_cfg(load):
    config = """
        [core]
        max_active_runs_per_dag = 3
        default_task_execution_timeout =
        dagbag_import_timeout = ${TIMEOUT}
        dag_discovery_safe_mode = False
        [logging]
        log_format = %(message)s
        [scheduler]
        catchup_by_default = False
        parsing_processes = 4
        [dag_processor]
        parsing_processes = 8
    """
    project = load({"airflow.cfg": config, "dagcheck.toml": "[cluster]\nmax-active-runs = 1"})
    assert project.cluster == Cluster(catchup=False, max_active_runs=1, safe_mode=False, parsing_processes=8)


def test_airflow_cfg_beside_a_nested_dag_folder(load):
    files = {".git/HEAD": "", "airflow/dags/a.py": "", "airflow/airflow.cfg": "[sensors]\ndefault_timeout = 60"}
    assert load(files).cluster.sensor_timeout == 60
