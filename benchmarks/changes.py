"""Time `dagcheck changes` and the commit hook against a check, each after one edit and with a warm cache.

python benchmarks/changes.py [CHECKOUT DAG_FILE]

With no arguments it uses a generated project of 500 DAG files. A checkout is cloned first, and so is not changed.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from scale import generate

ROUNDS = 9
EDIT = "\nfrom airflow import DAG\nedited = DAG('edited', schedule=None, description='{}')\n"


def git(root, *arguments):
    identity = "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com"
    subprocess.run(["git", *identity, *arguments], cwd=root, check=True, capture_output=True)


def seconds(root, arguments):
    start = time.perf_counter()
    done = subprocess.run(["dagcheck", *arguments], cwd=root, capture_output=True, text=True)
    if done.returncode > 1:
        raise SystemExit(done.stderr)
    return time.perf_counter() - start


def measure(root, name):
    file = root / name
    original = file.read_text()
    commands = {"check": ["check"], "changes": ["changes", "HEAD"], "hook": ["check", "--changed", name]}
    times = {label: [] for label in commands}
    for number in range(ROUNDS + 1):
        for label, arguments in commands.items():
            # Each command starts from a commit that it has seen.
            git(root, "commit", "--all", "--allow-empty", "--message=edit")
            seconds(root, arguments)
            file.write_text(original + EDIT.format(f"{label} {number}"))
            times[label].append(seconds(root, arguments))
    medians = {label: statistics.median(taken[1:]) for label, taken in times.items()}
    for label, median in medians.items():
        print(f"{label:8} {median:.2f} s, {median / medians['check']:.2f} times a check")


def main():
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        if sys.argv[1:]:
            checkout, name = sys.argv[1:]
            git(None, "clone", checkout, scratch)
        else:
            name = "dags/team_0/job_0.py"
            generate(root, 500)
            git(root, "init")
            git(root, "add", "--all")
        measure(root, name)


if __name__ == "__main__":
    main()
