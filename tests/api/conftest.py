import pytest

from dagcheck.api.index import index_for
from dagcheck.project.types import Airflow, Pin, Python, Requirements


@pytest.fixture
def index():
    """`index("2.7", "3.3", http="==4.0.0")` is the index of a project with that range of Airflows and that pin."""

    def make(oldest, newest=None, python=None, **pins):
        airflow = Airflow(*(tuple(map(int, each.split("."))) for each in (oldest, newest or oldest)), "")
        pinned = tuple(Pin(f"apache-airflow-providers-{name.replace('_', '-')}", each) for name, each in pins.items())
        return index_for(airflow, Requirements(pinned, python=python and Python(python, python)))

    return make
