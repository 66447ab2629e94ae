import importlib
import inspect
import sys

import pytest

from dagcheck.api.index import BASE_OPERATOR, DAG, canonical_name
from dagcheck.api.store import provider_names, table
from dagcheck.datafiles import load

POSTGRES = "airflow.providers.postgres.operators.postgres.PostgresOperator"
S3_HOOK = "airflow.providers.amazon.aws.hooks.s3.S3Hook"
POD = "airflow.providers.cncf.kubernetes.operators.pod.KubernetesPodOperator"


@pytest.mark.parametrize(
    ("origin", "missing", "neighbour"),
    [
        ("os.path.joinn", "os.path.joinn", "join"),
        ("datetime.datetime().tz", "datetime.datetime().tz", "tzinfo"),
        ("logging.getLogger().seteLvel", "logging.getLogger().seteLvel", "setLevel"),
        ("pendulum.now().subtrct", "pendulum.now().subtrct", "subtract"),
        ("airflow.configuration.conf.getbolean", "airflow.configuration.conf.getbolean", "getboolean"),
        ("airflow.models.Variable.gett", "airflow.models.Variable.gett", "get"),
        ("datetime.now", "datetime.now", "datetime"),
        ("pendulum.datetme", "pendulum.datetme", "datetime"),
        ("kubernetes.client.models.V1Envvar", "kubernetes.client.models.V1Envvar", "V1EnvVar"),
        ("airflow.Dag", "airflow.Dag", "DAG"),
        ("airflow.operators.bsh.BashOperator", "airflow.operators.bsh", "bash"),
        (
            "airflow.utils.trigger_rule.TriggerRule.ALL_DON",
            "airflow.utils.trigger_rule.TriggerRule.ALL_DON",
            "ALL_DONE",
        ),
        (f"{S3_HOOK}().load_fil", f"{S3_HOOK}().load_fil", "get_connection"),
    ],
)
def test_what_no_release_has_is_absent(index, origin, missing, neighbour):
    absence = index("2.4", "3.3").absence(origin)
    assert absence.origin == missing
    assert neighbour in absence.neighbours()


@pytest.mark.parametrize(
    "origin",
    [
        "os.startfile",  # Windows
        "collections.Mapping",  # until Python 3.9
        "fractions.gcd",  # until 3.8
        "compression.zstd.compress",  # from 3.14
        "os._anything",
        "argparse.Namespace().anything",
        "logging.getLogger().filters",
        "logging.getLogger().trace",  # a subclass may have it
        "shop.anything",
        "airflow.providers.strangers.hooks.anything",
        "airflow.utils.yaml.anything",  # it hands every name on to PyYAML
        "airflow.settings.anything",  # it copies airflow_local_settings
        "airflow.macros.a_plugin",
        "airflow.models.Variable.get().anything",
        "airflow.operators.dummy.DummyOperator",
        "os.environ[].anything",
        POSTGRES,
    ],
)
def test_what_may_be_there_is_not_absent(index, origin):
    assert index("2.0", "3.3").absence(origin) is None


def test_an_answer_is_yes_no_or_unsure(index):
    assert [index("3.3").has(name) for name in ("os.sep", "os.sepp", "shop.sep")] == [True, False, None]


def test_an_absence_says_when_the_name_went_or_comes(index):
    assert index("3.3").absence("airflow.datasets.Dataset").removed == "3.2.0"
    assert index("3.0", "3.3").absence("airflow.datasets.Dataset") is None
    assert index("2.11").absence("airflow.sdk.DAG").added == "3.0.0"
    assert index("3.3", python=(3, 12)).absence("inspect.getargspec").removed == "3.11"


def test_an_absence_says_where_else_the_name_is(index):
    absence = index("2.11").absence("airflow.providers.amazon.aws.operators.s3.S3KeySensor")
    assert absence.home("S3KeySensor") == "airflow.providers.amazon.aws.sensors.s3"


def test_all_advice_is_about_a_name_that_has_gone(index):
    for name, advice in load("api/data/advice.toml")["names"].items():
        absence = index("3.3").absence(name)
        assert (absence.origin, absence.advice()) == (name, advice)
        assert absence.removed.startswith("3."), name


@pytest.mark.parametrize(
    ("airflow", "pin", "is_absent"),
    [
        ("2.11", "==7.1.2", True),
        ("2.11", ">=6.2", True),
        ("2.11", "~=6.2", True),
        ("2.9", "==5.11.2", False),
        ("2.9", "==5.*", False),
        ("2.9", "<6", False),
        ("2.9", "==5.14.0", False),  # it is not indexed, and the release before it had the operator
        ("2.9", "==6.1.0", True),  # nor is this, and neither of its neighbours has it
        ("2.9", ">=2", False),
        ("3.3", ">=2", True),
        ("3.3", "==99.0", True),
        ("2.9", "==0.1", False),
    ],
)
def test_a_pin_picks_the_releases(index, airflow, pin, is_absent):
    assert bool(index(airflow, postgres=pin).absence(POSTGRES)) == is_absent


def test_a_release_beyond_the_index_may_have_anything_new(index):
    assert index("3.3", postgres="==99.0").absence("airflow.providers.postgres.hooks.postgres.New") is None
    assert index("9.0").absence("airflow.sdk.New") is None
    assert index("9.0").class_info(BASE_OPERATOR).constructor.takes_any
    assert index("9.0").absence("airflow.utils.dates.days_ago")


def test_a_call_is_held_against_each_distinct_release(index):
    (signature,) = index("3.3").signatures("airflow.sdk.Variable.get")
    assert signature.mismatch(1, ["default_var"]).kind == "unexpected"
    assert index("3.3").signatures("os.path.basename")[0].mismatch(2, []).kind == "surplus"
    assert index("3.3").signatures("datetime.timedelta")[0].mismatch(0, ["minute"]).kind == "unexpected"
    assert index("3.3").signatures("logging.getLogger().setLevel")[0].mismatch(0, []).kind == "missing"
    assert not any(each.mismatch(1, ["key"]) for each in index("3.3").signatures(f"{S3_HOOK}().load_file"))
    assert len(index("2.4", "2.11").signatures(DAG)) > 2


def test_a_constructor_takes_what_its_bases_take(index):
    constructor = index("3.3").class_info("airflow.providers.amazon.aws.sensors.s3.S3KeySensor").constructor
    assert {"bucket_key", "aws_conn_id", "poke_interval", "retries"} <= constructor.accepted
    assert constructor.required == {"task_id", "bucket_key"}
    assert not constructor.takes_any
    assert constructor.defaults["aws_conn_id"] == "aws_default"


def test_template_fields_take_in_those_of_helpers_and_bases(index):
    fields = index("3.3").class_info("airflow.providers.amazon.aws.sensors.s3.S3KeySensor").template_fields
    assert {"bucket_key", "aws_conn_id"} <= fields.always
    assert fields.lacks("poke_interval")


@pytest.mark.parametrize("airflow", ["2.7", "3.3"])
@pytest.mark.parametrize("name", ["BranchPythonOperator", "PythonVirtualenvOperator", "BranchExternalPythonOperator"])
def test_template_fields_follow_the_order_of_resolution(index, airflow, name):
    assert "op_kwargs" in index(airflow).class_info(f"airflow.operators.python.{name}").template_fields.always


@pytest.mark.parametrize("airflow", ["2.7", "3.3"])
def test_each_task_decorator_has_its_operator(index, airflow):
    assert "requirements" in index(airflow).task_decorator("virtualenv").constructor.accepted
    assert "image" in index(airflow).task_decorator("docker").constructor.accepted
    assert index(airflow).task_decorator("sensor").kind == "sensor"
    assert not index(airflow).task_decorator("python").constructor.takes_any
    assert index(airflow).task_decorator("nonsense") is None


def test_only_some_hooks_connect_when_they_are_made(index):
    assert index("3.3").class_info("airflow.providers.google.cloud.hooks.gcs.GCSHook").connects
    assert not index("3.3").class_info(S3_HOOK).connects


def test_defaults_are_given_only_where_a_class_changes_them(index):
    assert index("2.11").class_info("airflow.sensors.time_delta.TimeDeltaSensorAsync").defaults == {"deferrable": True}
    assert index("2.11").class_info("airflow.sensors.external_task.ExternalTaskSensor").defaults == {}


@pytest.mark.parametrize(
    "names",
    [
        ("airflow.operators.bash_operator.BashOperator", "airflow.providers.standard.operators.bash.BashOperator"),
        ("airflow.operators.dummy.DummyOperator", "airflow.operators.empty.EmptyOperator"),
        ("airflow.models.BaseOperator", "airflow.models.baseoperator.BaseOperator", "airflow.sdk.BaseOperator"),
        ("airflow.hooks.base.BaseHook", "airflow.sdk.BaseHook"),
        ("airflow.providers.cncf.kubernetes.operators.kubernetes_pod.KubernetesPodOperator", POD),
    ],
)
def test_old_and_new_paths_name_one_class(names):
    assert len(set(map(canonical_name, names))) == 1


def test_a_module_brings_the_slow_libraries_of_its_imports(index):
    assert "google.cloud.bigquery" in index("3.3").loads("airflow.providers.google.cloud.transfers.gcs_to_bigquery")
    assert "boto3" in index("2.11").loads("airflow.providers.amazon.aws.operators.s3")
    assert index("3.3").loads("airflow.providers.standard.operators.bash") == set()


@pytest.mark.parametrize("name", ["os", "os.path", "datetime", "json", "pathlib", "re", "logging", "functools", "csv"])
def test_this_pythons_library_is_in_the_index(index, name):
    ours = index("3.3", python=sys.version_info[:2])
    for member, value in vars(importlib.import_module(name)).items():
        assert ours.absence(f"{name}.{member}") is None
        assert not [each for each in dir(value) if ours.absence(f"{name}.{member}.{each}")]
        if inspect.isfunction(value) and (signatures := ours.signatures(f"{name}.{member}")):
            named = inspect.signature(value, follow_wrapped=False).parameters.values()
            assert {each.name for each in named if "VAR" not in each.kind.name} <= {
                parameter for each in signatures for parameter in each.positional + each.keywords
            }


def test_the_index_covers_each_minor_release_and_the_providers():
    minors = {release.version.rpartition(".")[0] for release in table("airflow").releases}
    assert minors >= {*(f"2.{minor}" for minor in range(4, 12)), *(f"3.{minor}" for minor in range(4))}
    assert len(provider_names()) > 100
