"""A first check of a project that is large enough for several processes."""

import json
import subprocess
import sys

import pytest

from dagcheck.analysis import workers

pytestmark = pytest.mark.skipif(workers.START_METHOD != "fork", reason="only a fork inherits the test's changes")

DAG_FILE = """\
import pandas
from airflow import DAG
from airflow.operators.python import PythonOperator

def work():
    from lib import late
    return pandas.DataFrame(late.ROWS)

with DAG("job{}", schedule=None):
    PythonOperator(task_id="work", python_callable=work)
"""
# It names each file that is parsed, and any process that loads libcst.
PROGRAM = """
import os, sys, dagcheck.analysis.workers as workers, dagcheck.cli as cli
workers.cores = lambda: {cores}

def note(event, arguments):
    if event == "exec" and arguments[0].co_filename.endswith("libcst/__init__.py"):
        os.write(2, b"libcst\\n")
    if event == "compile" and arguments[1] == "":
        os.write(2, arguments[0].splitlines()[-1] + b"\\n")

sys.addaudithook(note)
cli.main(["--format", "json", "--no-cache"])
"""


@pytest.fixture
def check(write):
    files = {f"dags/job{number}.py": DAG_FILE.format(number) + f"# job{number}\n" for number in range(30)}
    others = {f"scripts/other{number}.py": "import os\n" for number in range(100)}
    root = write({**files, **others, "dags/lib/late.py": "ROWS = []\n", "scripts/a.py": "from job7 import pandas\n"})

    def run(cores):
        program = PROGRAM.format(cores=cores)
        return subprocess.run([sys.executable, "-c", program], cwd=root, capture_output=True, text=True)

    return run


def test_libcst_is_loaded_once_and_each_module_parsed_once(check):
    noted = check(cores=3).stderr.splitlines()
    assert sorted(noted) == sorted(["libcst", "ROWS = []", *(f"# job{number}" for number in range(30))])


def test_fixes_are_proved_as_in_one_process(check):
    shared, alone = check(cores=3).stdout, check(cores=1).stdout
    assert shared == alone
    heavy = [each for each in json.loads(shared)["findings"] if each["rule"] == "heavy-import"]
    assert [each["path"] for each in heavy if not each["fix"]] == ["dags/job7.py"]
    assert len(heavy) == 30
