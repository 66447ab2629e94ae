"""What a user of a generator is told, and where."""

import json

import pytest

from dagcheck.analysis import Analyser
from dagcheck.project.load import load_project
from dagcheck.rules import RULES

LOADER = """
    # Airflow DAGs
    import os
    from dagfactory import load_yaml_dags
    load_yaml_dags(globals(), config_filepath=os.path.join(os.path.dirname(__file__), "farm.yml"))
"""
OLD_LOADER = """
    # Airflow DAGs
    import os
    import dagfactory
    factory = dagfactory.DagFactory(os.environ["AIRFLOW_HOME"] + "/dags/farm.yml")
    factory.clean_dags(globals())
    factory.generate_dags(globals())
"""
GUSTY = """
    # Airflow DAGs
    import os
    from gusty import create_dag
    bread = create_dag(os.path.join(os.path.dirname(__file__), "bread"), schedule=None, latest_only=False)
"""
BASH = "airflow.operators.bash.BashOperator"


def check(root, use_cache=False):
    return Analyser(load_project(root, rules=RULES, airflow_version="2.11"), use_cache=use_cache).run()


def places(report):
    return {(each.place.path, each.place.line, each.rule) for each in report.findings if each.level != "note"}


def farm(*lines):
    return "farm:\n  schedule: none\n  tasks:\n" + "".join(f"    {line}\n" for line in lines)


@pytest.mark.parametrize(
    ("lines", "line", "rule"),
    [
        (["sow:", f"  operator: {BASH}", "  bash_command: sow", "  retrys: 2"], 7, "invalid-argument"),
        (["sow:", "  operator: airflow.operators.bash.BashOperater"], 5, "unresolved-import"),
        (["sow:", f"  operator: {BASH}", "  bash_command: sow", "  dependencies: [plough]"], 7, "import-crash"),
        (["sow:", f"  operator: {BASH}", "  bash_command: sow", "  dependencies: [sow]"], 7, "dependency-cycle"),
        (["sow:", f"  operator: {BASH}", "  bash_command: sow {{ dss }}"], 6, "invalid-template"),
        ([f"- {{task_id: sow, operator: {BASH}, bash_command: sow}}"] * 2, 5, "duplicate-task-id"),
        (["sow:", "  decorator: airflow.decorators.task", "  python_callable: json.lods"], 6, "unresolved-import"),
        (["sow:", "  bash_command: sow"], 4, "invalid-argument"),
        (["sow:", "  operator: a: b"], 5, "import-crash"),
        (
            [
                "sow:",
                f"  operator: {BASH}",
                "  bash_command: sow",
                "  variables_as_arguments:",
                "    - {variable: field, attribute: cwd}",
            ],
            8,
            "parse-time-variable",
        ),
    ],
)
def test_a_fault_in_dag_factorys_yaml_is_reported_at_its_line(write, lines, line, rule):
    report = check(write({"dags/load.py": LOADER, "dags/farm.yml": farm(*lines)}))
    assert places(report) == {("dags/farm.yml", line, rule)}


def test_the_keys_of_an_older_dag_factory_are_right_only_there(write):
    yaml = f"""
        farm:
          schedule_interval: "@daily"
          default_args: {{start_date: 2024-01-01, retry_delay_sec: 5}}
          tasks:
            sow: {{operator: {BASH}, bash_command: sow, execution_timeout_secs: 60}}
    """
    report = check(write({"dags/load.py": OLD_LOADER, "dags/farm.yml": yaml}))
    assert [dag.dag_id for dag in report.dags] == ["farm"]
    assert not {each.rule for each in report.findings} & {"invalid-argument", "missing-execution-timeout"}
    assert not report.unchecked
    newer = places(check(write({"dags/load.py": LOADER})))
    assert {("dags/farm.yml", 2, "invalid-argument"), ("dags/farm.yml", 5, "invalid-argument")} <= newer


def test_a_function_that_the_yaml_names_is_followed(write):
    lines = ["sow:", "  operator: airflow.operators.python.PythonOperator", "  python_callable_name: sow"]
    yaml = farm(*lines, "  python_callable_file: $AIRFLOW_HOME/dags/steps.py")
    report = check(write({"dags/load.py": LOADER, "dags/farm.yml": yaml, "dags/steps.py": "def sow():\n    sed()\n"}))
    assert places(report) == {("dags/steps.py", 2, "task-crash")}


def test_a_fault_in_one_of_gustys_files_is_reported_at_its_line(write):
    files = {
        "dags/load.py": GUSTY,
        "dags/bread/METADATA.yml": "default_args:\n  owner: baker\n  catchup: false\n",
        "dags/bread/mix.yml": f"operator: {BASH}\nbash_command: mix\ntrigger_rule: all_succes\nown_note: is dropped\n",
        "dags/bread/sell.py": "# ---\n# python_callable: sell\n# trigger_rule: alway\n# ---\ndef sell(): pass\n",
    }
    assert places(check(write(files))) == {
        ("dags/bread/METADATA.yml", 3, "misplaced-argument"),
        ("dags/bread/mix.yml", 3, "invalid-argument"),
        ("dags/bread/sell.py", 3, "invalid-argument"),
    }


@pytest.mark.parametrize(("pin", "sensor"), [("gusty==0.12.0", "wait_for_grind"), ("gusty", "wait_for_mill_grind")])
def test_the_pinned_release_of_gusty_names_its_sensors(write, dagcheck, pin, sensor):
    task = f"operator: {BASH}\nbash_command: mix\nexternal_dependencies: [mill: grind]\n"
    write({"requirements.txt": f"apache-airflow==2.11.0\n{pin}\n", "dags/load.py": GUSTY, "dags/bread/mix.yml": task})
    (dag,) = json.loads(dagcheck("dags", "--format", "json").stdout)["dags"]
    assert {task["task_id"]: task["downstream"] for task in dag["tasks"]} == {sensor: ["mix"], "mix": []}


def test_an_edit_to_the_yaml_or_a_new_file_refreshes_the_cache(write):
    good = f"operator: {BASH}\nbash_command: mix\n"
    yaml = farm("sow:", f"  operator: {BASH}", "  bash_command: sow")
    root = write({"dags/a.py": LOADER, "dags/farm.yml": yaml, "dags/b.py": GUSTY, "dags/bread/mix.yml": good})
    assert places(check(root, use_cache=True)) == set()
    write({"dags/farm.yml": f"{yaml}      retrys: 1\n", "dags/bread/bake.yml": f"{good}trigger_rule: alway\n"})
    assert {path for path, _, _ in places(check(root, use_cache=True))} == {"dags/farm.yml", "dags/bread/bake.yml"}


def test_fixing_leaves_the_yaml_alone(write, dagcheck):
    task = f"operator: {BASH}\nbash_command: mix\nretries: 1\n"
    metadata = "default_args:\n  max_active_runs: 1\n  task_concurrency: 2\n"
    root = write({"dags/load.py": GUSTY, "dags/bread/METADATA.yml": metadata, "dags/bread/mix.yml": task})
    result = dagcheck("check", "--fix", "--unsafe-fixes", "--airflow-version", "3.3")
    assert "DAG205" in result.stdout
    assert (root / "dags/bread/METADATA.yml").read_text() == metadata


@pytest.mark.parametrize(
    ("code", "unseen"),
    [
        ("import acme\nflow = acme.create_dag('orders')", ["acme"]),
        ("from acme import Builder\nBuilder('flows').register(globals())", ["acme"]),
        ("import acme\nacme.load_dags_from_config()", ["acme"]),
        ("import dagfactory, os\ndagfactory.load_yaml_dags(globals(), os.environ['YAML'])", ["dag-factory"]),
        ("import dagfactory\ndagfactory.load_yaml_dags(globals())", ["dag-factory"]),
        ("import gusty\nflow = gusty.create_dag('/srv/elsewhere')", ["gusty"]),
        ("import acme\nfrom airflow import DAG\nflow = DAG(acme.get_dag('orders'), schedule=None)", []),
        ("import acme\nsettings = acme.Settings()", []),
    ],
)
def test_a_factory_that_cannot_be_read_is_named(write, code, unseen):
    report = check(write({"dags/flow.py": f"# Airflow DAG\n{code}\n"}))
    assert [each.name for each in report.unchecked] == unseen
    assert places(report) == set()


def test_the_dags_and_groups_of_cosmos_are_listed_but_never_as_whole(write, dagcheck):
    code = """
        from airflow import DAG
        from cosmos import DbtDag, DbtTaskGroup, ProjectConfig
        project = ProjectConfig("/opt/dbt")
        shop = DbtDag(dag_id="shop", schedule=None, tags=["dbt"], project_config=project)
        with DAG("daily", schedule=None): DbtTaskGroup(group_id="models", project_config=project)
    """
    write({"dags/shop.py": code})
    dags = json.loads(dagcheck("dags", "--format", "json").stdout)["dags"]
    assert {dag["dag_id"]: dag["complete"] for dag in dags} == {"shop": False, "daily": False}
    assert "models" in dagcheck("dags", "--dag", "daily").stdout
