"""Runs in a real Airflow, and writes down the kinds of value that each argument of a DAG, task or group refuses."""

import inspect
import json
import logging
import sys
from datetime import date, datetime, timedelta

from airflow import DAG, __version__
from airflow.models import BaseOperator
from airflow.operators.bash import BashOperator
from airflow.sensors.base import BaseSensorOperator
from airflow.utils.task_group import TaskGroup

# A kind is refused only if all of its samples are, so each has one that suits any argument which takes such values.
SAMPLES = {
    "text": ["3", "@daily", "2024-01-01", "all_done", "absolute", "poke", "LocalExecutor", "grid", "LR"],
    "number": [1, 600],
    "zero": [0],
    "negative": [-1],
    "fraction": [1.5, 2.0],
    "flag": [True, False],
    "none": [None],
    "list": [["a"], []],
    "tuple": [("a",), ()],
    "dict": [{"a": 1}, {}],
    "timedelta": [timedelta(1)],
    "datetime": [datetime(2024, 1, 1)],
    "date": [date(2024, 1, 1)],
}
# These take collections whose items the samples do not stand for.
UNTRIED = {"kwargs", "schedule", "schedule_interval", "timetable", "deadline", "allowed_run_types", "owner_links"}


def new_dag(**given):
    return DAG(**{"dag_id": "d", "start_date": datetime(2023, 1, 1), "schedule": None, **given})


def dag(**given):
    with new_dag(**given) as made:
        BashOperator(task_id="t", bash_command="x", start_date=datetime(2023, 1, 1))
    return made


def stored_dag(**given):
    """Before 2.10, types were checked only when the DAG was stored, which the DAG processor does at once."""
    made = dag(**given)
    if __version__.startswith("2."):
        from airflow.serialization.serialized_objects import SerializedDAG

        SerializedDAG.to_dict(made)


def inside_a_dag(make, **usual):
    def run(**given):
        with new_dag():
            make(**{**usual, **given})

    return run


def mapped(**given):
    BashOperator.partial(**given).expand(bash_command=["x"])


OWNERS = {
    "dag": (DAG, stored_dag),
    "task": (BaseOperator, inside_a_dag(BashOperator, task_id="t", bash_command="x")),
    "partial": (BaseOperator, inside_a_dag(mapped, task_id="t")),
    "defaults": (BaseOperator, lambda **given: dag(default_args=given)),
    "sensor": (BaseSensorOperator, inside_a_dag(BaseSensorOperator, task_id="t")),
    "group": (TaskGroup, inside_a_dag(TaskGroup, group_id="g")),
}


def refusal(make, name, samples):
    """The name of the exception, if every sample raises one."""
    for sample in samples:
        try:
            make(**{name: sample})
        except Exception as error:
            exception = type(error).__name__
        else:
            return None
    return exception


def read_only():
    """The attributes that a task's own constructor cannot set."""
    task = BaseOperator(task_id="t")
    properties = [name for name in dir(BaseOperator) if isinstance(getattr(BaseOperator, name), property)]

    def assign(**given):
        setattr(task, *given.popitem())

    return [name for name in properties if name[0] != "_" and refusal(assign, name, [None, "a"]) == "AttributeError"]


def main(output):
    logging.disable(logging.CRITICAL)
    namespaces = {"attribute": {name: [["read-only", None]] for name in read_only()}}
    for owner, (cls, make) in OWNERS.items():
        names = namespaces[owner] = {}
        for name in list(inspect.signature(cls.__init__).parameters)[1:]:
            found = {kind: refusal(make, name, samples) for kind, samples in SAMPLES.items() if name not in UNTRIED}
            names[name] = [[kind, exception] for kind, exception in found.items() if exception] + [["exists", None]]
    with open(output, "w") as file:
        json.dump(namespaces, file)


if __name__ == "__main__":
    main(sys.argv[1])
