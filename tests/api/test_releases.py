from dagcheck.api import releases
from dagcheck.datafiles import load
from dagcheck.project.types import Airflow


def exactly(release):
    version = tuple(map(int, release.split(".")))
    return Airflow(version, version, "--airflow-version")


def removed(table):
    return [name for names in load("api/data/removed.toml")[table].values() for name in names]


def test_parameters_are_those_of_real_airflow(airflow, ask_airflow):
    real = ask_airflow("""
        import inspect
        from airflow import DAG
        from airflow.models import BaseOperator
        from airflow.sensors.base import BaseSensorOperator
        answer = [
            list(inspect.signature(cls.__init__).parameters.keys() - {"self", "kwargs"})
            for cls in (DAG, BaseOperator, BaseSensorOperator)
        ]
    """)
    version = exactly(airflow[0]).oldest
    ours = [releases.dag_parameters(version), releases.task_parameters(version), releases.sensor_parameters(version)]
    assert ours == [set(names) for names in real]


def test_names_fail_to_import_exactly_where_we_call_them_removed(airflow, ask_airflow):
    still_there = """
        airflow.operators.python.PythonOperator airflow.operators.bash.BashOperator airflow.decorators.task
        airflow.decorators.task_group airflow.hooks.base.BaseHook airflow.utils.task_group.TaskGroup
        airflow.utils.dates airflow.utils.timezone.utcnow airflow.models.Variable airflow.models.baseoperator.chain
    """
    names = [*removed("names"), *still_there.split()]
    failing = ask_airflow(
        """
        answer = []
        for name in question:
            module, _, last = name.rpartition(".")
            for statement in (f"from {module} import {last}", f"import {name}"):
                try:
                    exec(statement, {})
                    break
                except ImportError:
                    pass
            else:
                answer.append(name)
        """,
        names,
    )
    # These two only forward to providers, which the test environment lacks.
    failing = [name for name in failing if airflow[0] != "2.11" or name != "airflow.kubernetes"]
    assert failing == [name for name in names if releases.removed_name(name, exactly(airflow[0]))]


def test_keywords_raise_exactly_where_we_call_them_removed(airflow, ask_airflow):
    keywords = [[owner, name] for owner in ("dag", "task") for name in removed(owner)]
    keywords += [["dag", "sla_miss_callback"], ["task", "sla"]]
    raising = ask_airflow(
        """
        from airflow import DAG
        from airflow.operators.python import PythonOperator
        values = {"default_view": "grid", "orientation": "LR", "provide_context": True}
        answer = []
        for owner, name in question:
            keyword = {name: values.get(name)}
            try:
                DAG("d", **keyword) if owner == "dag" else PythonOperator(task_id="t", python_callable=print, **keyword)
            except TypeError:
                answer.append([owner, name])
        """,
        keywords,
    )
    assert raising == [keyword for keyword in keywords if releases.removed_argument(*keyword, exactly(airflow[0]))]


def test_a_name_is_removed_only_if_it_is_gone_from_every_possible_release():
    assert releases.removed_name("airflow.datasets.Dataset", exactly("3.2"))[:2] == ("airflow.datasets", (3, 2))
    assert releases.removed_name("airflow.datasets.Dataset", Airflow((3, 0), (3, 3), "imports")) is None
    assert releases.removed_name("airflow.operators.dummy", Airflow((2, 0), (3, 3), "")) is None
    assert releases.removed_argument("dag", "schedule_interval", Airflow((2, 0), (3, 3), "")) is None
    assert releases.removed_name("airflow.contributions", exactly("3.3")) is None


def test_parameters_come_and_go_with_releases():
    assert "schedule" not in releases.dag_parameters((2, 3))
    assert {"schedule", "schedule_interval"} <= releases.dag_parameters((2, 10))
    assert releases.dag_parameters((9, 0)) == releases.dag_parameters((3, 3))
