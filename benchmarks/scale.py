"""Time dagcheck on generated projects of 500 and 5,000 DAG files. It reads memory from /proc, so needs Linux.

python benchmarks/scale.py
"""

import re
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

SHARED = """\
from datetime import timedelta

import pandas
from airflow.models import Variable
from airflow.operators.bash import BashOperator


def default_args(team):
    return {"owner": team, "email": Variable.get(f"{team}_email"), "retry_delay": timedelta(minutes=5)}


def step(name, table):
    return BashOperator(task_id=f"{name}_{table}", bash_command=f"{name} {table}")
"""
DAG_FILE = """\
from datetime import datetime

from airflow import DAG
from airflow.decorators import task
from airflow.utils.task_group import TaskGroup

from shared import default_args, step
from team_{team}.tables import TABLES


@task
def summarise(name):
    print(name)


with DAG("job_{number}", start_date=datetime(2024, 1, 1), schedule="@daily", default_args=default_args("t{team}")):
    done = summarise("job_{number}")
    for table in TABLES:
        with TaskGroup(table):
            step("extract", table) >> step("load", table) >> done
"""


def generate(root, count):
    (root / "dags").mkdir()
    (root / "dags/shared.py").write_text(SHARED)
    for number in range(count):
        folder = root / f"dags/team_{number // 50}"
        folder.mkdir(exist_ok=True)
        (folder / "tables.py").write_text('TABLES = ["orders", "items", "users", "refunds"]\n')
        (folder / f"job_{number}.py").write_text(DAG_FILE.format(team=number // 50, number=number))


def megabytes(pid):
    """Of a process and its children, with shared pages counted once."""
    with suppress(OSError, TypeError):
        own = int(re.search(r"Pss:\s+(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())[1]) / 1024
        return own + sum(map(megabytes, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))
    return 0


def run(root):
    start, peak = time.perf_counter(), 0
    with subprocess.Popen(["dagcheck"], cwd=root, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, megabytes(process.pid))
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.1)
    if process.returncode != 1:
        raise SystemExit(f"dagcheck should have had findings, but exited with {process.returncode}")
    return time.perf_counter() - start, peak


def main():
    cold = []
    for count in (500, 5000):
        with tempfile.TemporaryDirectory() as scratch:
            generate(Path(scratch), count)
            (seconds, peak), (warm, _) = run(scratch), run(scratch)
        cold.append(seconds)
        print(f"{count:5} files: cold {seconds:.2f} s and {peak:.0f} MB; unchanged {warm:.2f} s")
    print(f"cold time grows {cold[1] / cold[0]:.1f} times")


if __name__ == "__main__":
    main()
