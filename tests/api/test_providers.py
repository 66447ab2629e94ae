from dagcheck.api.providers import class_info
from dagcheck.datafiles import load


def test_core_classes_agree_with_real_airflow_under_every_name(ask_airflow):
    data = load("api/data/providers.json")
    core = ("airflow.operators.", "airflow.sensors.", "airflow.hooks.", "airflow.sdk.", "airflow.providers.standard.")
    real = ask_airflow(
        """
        import importlib, inspect
        answer = {}
        for name in question:
            module, _, last = name.rpartition(".")
            try:
                cls = getattr(importlib.import_module(module), last)
            except (ImportError, AttributeError):
                continue
            answer[name] = {
                "bases": [base.__name__ for base in cls.__mro__],
                "template_fields": list(getattr(cls, "template_fields", ())),
            }
        """,
        [name for name in [*data["classes"], *data["aliases"]] if name.startswith(core)],
    )
    assert len(real) > 50
    for name, facts in real.items():
        info = class_info(name)
        assert info.kind.endswith("hook") == ("BaseHook" in facts["bases"]), name
        assert (info.kind == "sensor") == ("BaseSensorOperator" in facts["bases"]), name
        assert info.empty == ("EmptyOperator" in facts["bases"]), name
        assert set(info.template_fields) <= set(facts["template_fields"]), name


def test_old_and_new_paths_name_one_class():
    for names in (
        ("airflow.operators.bash_operator.BashOperator", "airflow.providers.standard.operators.bash.BashOperator"),
        ("airflow.operators.dummy.DummyOperator", "airflow.operators.empty.EmptyOperator"),
        ("airflow.models.BaseOperator", "airflow.models.baseoperator.BaseOperator", "airflow.sdk.BaseOperator"),
        ("airflow.hooks.base.BaseHook", "airflow.sdk.BaseHook"),
        (
            "airflow.providers.cncf.kubernetes.operators.kubernetes_pod.KubernetesPodOperator",
            "airflow.providers.cncf.kubernetes.operators.pod.KubernetesPodOperator",
        ),
    ):
        assert class_info(names[0])
        assert all(class_info(name) == class_info(names[0]) for name in names)


def test_parameters_come_from_every_base_but_base_operator():
    parameters = class_info("airflow.providers.amazon.aws.sensors.s3.S3KeySensor").parameters
    assert {"bucket_key", "aws_conn_id", "poke_interval"} <= parameters
    assert not {"task_id", "retries", "kwargs"} & parameters


def test_defaults_are_given_only_where_a_class_changes_them():
    assert class_info("airflow.sensors.time_delta.TimeDeltaSensorAsync").defaults == {"deferrable": True}
    assert class_info("airflow.sensors.external_task.ExternalTaskSensor").defaults == {}


def test_other_names_are_unknown():
    assert class_info("airflow.operators.bash") is None
    assert class_info("shop.operators.BashOperator") is None


def test_at_least_twenty_providers_were_read():
    names = [name for name in load("api/data/providers.json")["classes"] if name.startswith("airflow.providers.")]
    assert len({name.split(".")[2] for name in names}) >= 20
