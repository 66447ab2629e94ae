"""A project's own timetable is accused exactly when real Airflow cannot store a DAG with it and read that back."""

import json

import pytest

PLUGIN = """
from airflow.plugins_manager import AirflowPlugin
from airflow.timetables.base import Timetable

class Fortnights(Timetable):
    def __init__(self, {parameters}):
        self.weeks = weeks
{methods}
class Calendars(AirflowPlugin):
    name = "calendars"
    timetables = {listed}
"""
BOTH_WAYS = """
    def serialize(self):
        return {"weeks": self.weeks}

    @classmethod
    def deserialize(cls, data):
        return cls(**data)
"""
DAG = """
from datetime import datetime
from airflow import DAG
from calendars import Fortnights
dag = DAG("payroll", schedule=Fortnights(weeks=2), start_date=datetime(2024, 1, 1))
"""
ROUND_TRIP = """
import airflow
from airflow.serialization import serialized_objects
stored = getattr(serialized_objects, "DagSerialization", None) or serialized_objects.SerializedDAG
sys.path.append("home/plugins")
exec(question, names := {})
try:
    stored.from_dict(stored.to_dict(names["dag"]))
    answer = False
except Exception:
    answer = True
"""


@pytest.mark.parametrize(
    ("parameters", "methods", "listed", "lines"),
    [
        ("weeks", BOTH_WAYS, "[Fortnights]", []),
        ("weeks=2", "", "(Fortnights,)", []),
        ("*, weeks", "", "[Fortnights]", [4]),
        ("weeks=2", "", "Fortnights", [8]),
    ],
    ids=["stored", "no arguments needed", "not stored", "not listed"],
)
def test_own_timetable(airflow, ask_airflow, write, dagcheck, parameters, methods, listed, lines):
    plugin = PLUGIN.format(parameters=parameters, methods=methods, listed=listed)
    write({"plugins/calendars.py": plugin, "home/plugins/calendars.py": plugin, "dags/payroll.py": DAG})
    assert ask_airflow(ROUND_TRIP, DAG) == bool(lines)
    result = dagcheck("check", "dags", "--airflow-version", airflow[0], "--select", "DAG206", "--format", "json")
    findings = json.loads(result.stdout)["findings"]
    assert [(each["path"], each["line"]) for each in findings] == [("plugins/calendars.py", line) for line in lines]
