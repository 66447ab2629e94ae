from contextlib import closing

import pytest
from differential.real import RealAirflow


@pytest.fixture(scope="session")
def real(airflow, tmp_path_factory):
    with closing(RealAirflow(*airflow, tmp_path_factory.mktemp("airflow"))) as running:
        yield running
