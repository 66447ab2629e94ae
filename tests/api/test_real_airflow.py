"""The index is read from source, so it is held against what real releases give when they are imported."""

from pathlib import Path

from dagcheck.api.index import BASE_OPERATOR, BASE_SENSOR, DAG, TASK_GROUP
from dagcheck.api.store import table


def test_everything_in_real_airflow_is_in_the_index(airflow, ask_airflow, index):
    real = ask_airflow(Path(__file__).with_name("describe_real.py").read_text() + "\nanswer = describe()")
    ours = index(airflow[0])
    assert len(real["names"]) > 10_000
    assert [name for name in real["names"] if ours.absence(name)] == []

    judged = {name: ours.signatures(name) for name in real["signatures"] if ours.signatures(name)}
    assert len(judged) > 900
    calls = [(name, keywords) for name in judged for keywords in real["signatures"][name]]
    assert [call for call in calls if all(each.mismatch(0, call[1]) for each in judged[call[0]])] == []

    assert len(real["operators"]) > 30
    for name, facts in real["operators"].items():
        info = ours.class_info(name)
        assert set(facts["bases"]) - {"object", "Generic", "ABC"} <= info.ancestor_names, name
        assert info.kind == ("sensor" if "BaseSensorOperator" in facts["bases"] else "operator"), name
        assert info.empty == ("EmptyOperator" in facts["bases"]), name
        for field in ("template_fields", "template_ext"):
            assert getattr(info, field).always <= set(facts[field]), name
            assert not any(map(getattr(info, field).lacks, facts[field])), name
        assert set(facts["own"][0]) - {"self"} <= info.constructor.accepted, name
        assert info.constructor.required <= set(facts["required"]), name


def test_what_the_index_calls_absent_does_not_import(airflow, ask_airflow, index):
    """Every name that these modules have had in any release, which takes in all that are served lazily."""
    data, ours = table("airflow"), index(airflow[0])
    roots = ("operators", "sensors", "hooks", "decorators", "models", "utils", "sdk", "datasets", "exceptions")
    modules = [key for root in roots for key in data.keys_from(f"airflow.{root}") if ":" not in key]
    names = [f"{module}.{name}" for module in ["airflow", *modules] for name in [*data.names(module), "Nonsense"]]
    absent = sorted({absence.origin for absence in map(ours.absence, names) if absence})
    assert len(absent) > 1000
    importing = ask_airflow(
        """
        answer = []
        for name in question:
            try:
                exec("from {} import {}".format(*name.rsplit(".", 1)), {})
                answer.append(name)
            except ImportError:
                pass
        """,
        absent,
    )
    assert importing == []


def test_parameters_and_words_are_those_of_real_airflow(airflow, ask_airflow, index):
    real = ask_airflow("""
        import inspect
        from airflow import DAG, macros
        from airflow.models import BaseOperator
        from airflow.sensors.base import BaseSensorOperator
        from airflow.utils.task_group import TaskGroup
        from airflow.utils.trigger_rule import TriggerRule
        from airflow.utils.weight_rule import WeightRule
        import jinja2
        try:
            from airflow.sdk.definitions.context import KNOWN_CONTEXT_KEYS
        except ImportError:
            from airflow.utils.context import KNOWN_CONTEXT_KEYS
        classes = (DAG, TaskGroup, BaseOperator, BaseSensorOperator)
        parameters = [inspect.signature(cls.__init__).parameters.keys() - {"self", "kwargs"} for cls in classes]
        filters = DAG("d", schedule=None).get_template_env().filters
        answer = {
            "parameters": list(map(list, parameters)),
            "context": list(KNOWN_CONTEXT_KEYS),
            "filters": list(filters.keys() - jinja2.Environment().filters.keys()),
            "trigger-rules": [rule.value for rule in TriggerRule],
            "weight-rules": [rule.value for rule in WeightRule],
        }
    """)
    ours = index(airflow[0])
    dag, group, task, sensor = map(set, real.pop("parameters"))
    # The first is Airflow's own, and the second is that of a mixin which a sensor's keywords never reach.
    public = [
        ours.parameters(each) - {"_airflow_mapped_validation_only", "context"} for each in (BASE_OPERATOR, BASE_SENSOR)
    ]
    assert [ours.parameters(DAG), ours.parameters(TASK_GROUP), *public] == [dag, group, task, task | sensor]
    for title, words in real.items():
        assert ours.words(title).always <= set(words) <= ours.words(title).sometimes, title
        assert ours.words(title).lacks("nonsense")
