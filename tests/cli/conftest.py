from types import SimpleNamespace

import pytest

DAG = """\
from datetime import timedelta

from airflow import DAG
from airflow.operators.bash import BashOperator
{top}
with DAG("{name}", schedule=None, default_args={{"execution_timeout": timedelta(hours=1)}}):
    BashOperator(task_id="run", bash_command="true")
"""


@pytest.fixture
def code():
    """Source to build projects from: `dag` has no finding unless `top` brings one."""
    return SimpleNamespace(
        dag=lambda name, top="": DAG.format(name=name, top=top),
        error="import time\ntime.sleep(5)\n",
        warning="import pandas\n",
        note='from airflow import DAG\nfrom airflow.operators.bash import BashOperator\nwith DAG("n", schedule=None):\n'
        '    BashOperator(task_id="run", bash_command="true")\n',
    )
