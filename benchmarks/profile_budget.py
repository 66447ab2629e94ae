"""Count how often `--base HEAD --budget +20%` fails an unchanged tree, and one in which a file does 50% more.

Usage: python benchmarks/profile_budget.py PYTHON_WITH_AIRFLOW [RUNS]

Run it while the machine is busy, which is when it matters.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

WORK = {  # each with the size that it has in the commit
    "tasks": ("for n in range({}): EmptyOperator(task_id=f't{{n}}', dag=dag)", 100),
    "computes": ("sum(n % 7 for n in range({}))", 1_000_000),
    "waits": ("time.sleep({} / 1000)", 100),
    "small": ("EmptyOperator(task_id='t{}', dag=dag)", 1),
}
HEAD = "import time\nfrom airflow import DAG\nfrom airflow.operators.empty import EmptyOperator\n"


def main(python: str, runs: str = "20") -> None:
    with tempfile.TemporaryDirectory() as root:

        def write(slower: str | None) -> None:
            for name, (code, size) in WORK.items():
                work = code.format(size * 3 // 2 if name == slower else size)
                Path(root, "dags", f"{name}.py").write_text(f"{HEAD}dag = DAG('{name}', schedule=None)\n{work}\n")

        def fails(slower: str | None) -> bool:
            write(slower)
            command = [sys.executable, "-m", "dagcheck", "profile", "--python", os.path.abspath(python), "--no-history"]
            done = subprocess.run([*command, "--base", "HEAD", "--budget", "+20%"], cwd=root, capture_output=True)
            if done.returncode not in (0, 1):
                sys.exit(done.stderr.decode())
            return b"over the budget" in done.stdout

        Path(root, "dags").mkdir()
        write(None)
        for command in ("init", "add .", "-c user.name=a -c user.email=a@example.invalid commit -m base"):
            subprocess.run(["git", *command.split()], cwd=root, check=True, capture_output=True)
        false_alarms = caught = 0
        for run in range(int(runs)):
            false_alarms += fails(None)
            caught += fails(list(WORK)[run % 3])
            load = os.getloadavg()[0]
            print(
                f"{run + 1} runs: unchanged failed {false_alarms}, slower failed {caught}; load {load:.1f}", flush=True
            )


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
