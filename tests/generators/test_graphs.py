"""The graphs that generators build, in the model and with the real packages.

The packages take too long to install for every run. To hold the samples against them, name a Python that has them:

    uv venv /tmp/real && uv pip install -p /tmp/real apache-airflow==3.3.2 dag-factory gusty astronomer-cosmos
    DAGCHECK_GENERATORS=/tmp/real/bin/python pytest tests/generators
"""

import os
import subprocess
from contextlib import closing

import pytest
from differential.compare import compare_project, models
from differential.real import RealAirflow
from generators.projects import SAMPLES

from dagcheck.snapshot.events import Failure


def graph_of(dag):
    names = {task.number: task.task_id for task in dag.tasks}
    return {
        task.task_id: " ".join(sorted({names[edge.downstream] for edge in dag.edges if edge.upstream == task.number}))
        for task in dag.tasks
    }


@pytest.mark.parametrize("version", ["2.11", "3.3"])
@pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES)
def test_the_graph_is_known_whole(write, sample, version):
    found = {model.path: model for _, _, model in models(write(sample.for_airflow(version)), version)}["dags/load.py"]
    assert not found.at_import.of(Failure)
    assert [gap.reason for dag in found.dags for gap in dag.gaps] == []
    assert {dag.dag_id: graph_of(dag) for dag in found.found_dags if dag.is_complete} == sample.graphs


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    if not (python := os.environ.get("DAGCHECK_GENERATORS")):
        pytest.skip("DAGCHECK_GENERATORS names no Python with the real packages")
    ask = "from importlib.metadata import version; print(version('apache-airflow'))"
    version = subprocess.check_output([python, "-c", ask], text=True).rpartition(".")[0]
    with closing(RealAirflow(version, python, tmp_path_factory.mktemp("airflow"), preloaded=["gusty"])) as running:
        yield running


@pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES)
def test_the_real_package_builds_the_same(real, write, sample):
    root = write(sample.for_airflow(real.version))
    tally = compare_project(real, root, [{"AIRFLOW__CORE__DAGS_FOLDER": str(root / "dags")}], is_closed=True)
    assert not (tally.disagreements or tally.not_compared or tally.failures)
    assert tally.known == tally.facts
    assert tally.facts["DAG"] == len(sample.graphs)
