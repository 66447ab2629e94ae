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


def test_the_defaults_that_airflow_writes_are_no_choice(load):
    config = "[core]\nmax_active_runs_per_dag = 16\n[sensors]\ndefault_timeout = 604800"
    assert load({"airflow.cfg": config}).cluster == Cluster()


def test_files_for_each_environment_count_where_they_agree(load):
    config = "[core]\nmax_active_runs_per_dag = 2\ndagbag_import_timeout = {}"
    files = {"airflow-dev.cfg": config.format(5), "airflow-prod.cfg": config.format(9)}
    assert load(files).cluster == Cluster(max_active_runs=2)
    assert load({"config/airflow.cfg": "[core]"}).cluster == Cluster()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("main.tf", 'options = {\n  "scheduler.catchup_by_default" = false\n  # "secrets.use_cache" = true\n}'),
        ("infra/main.tf", 'airflow_config_overrides = {\n  scheduler-catchup_by_default = "False",\n}'),
        ("values.yaml", "config:\n  scheduler:\n    a: 1\n\n    catchup_by_default: 'False'\n  db:\n    use_cache: 1"),
    ],
)
def test_a_managed_environments_overrides(load, name, text):
    assert load({name: text}).cluster == Cluster(catchup=False)


@pytest.mark.parametrize("text", ["no section", "[core]\nword\n  more"])
def test_a_damaged_airflow_cfg_is_named(load, text):
    with pytest.raises(UsageError, match=r"cannot read .*airflow\.cfg"):
        load({"airflow.cfg": text})
