"""Time dagcheck beside dagruff, daglint and ruff on copies of some checkouts. All four must be on PATH.

python benchmarks/peers.py CHECKOUT ... [--rounds N] [--interfaces] [--hook] [--dag-bag PYTHON]
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

from dagcheck.analysis import Analyser
from dagcheck.project.load import load_project
from dagcheck.rules import RULES

PEERS = {
    "dagruff": ["dagruff", "."],
    "daglint": ["daglint", "check", "."],
    "ruff": ["ruff", "check", "--isolated", "--no-cache", "--preview", "--select", "AIR", "."],
}
# What each time is compared with, and the most that their ratio should be.
GOALS = {
    "cold": [("daglint", 0.9)],
    "unchanged": [("dagruff", 0.15)],
    "one edit": [("dagruff", 0.5), ("DagBag", 0.05)],
    "shared edit": [("cold", 0.7)],
    "--diff": [("cold", 1.3)],
    "hook": [("dagruff hook", None)],
}
DAG_BAG = "import sys; from airflow.models import DagBag; DagBag(sys.argv[1])"
HOOKS = """\
repos:
- repo: local
  hooks:
  - {id: dagcheck, name: dagcheck, entry: dagcheck check --changed, language: system, require_serial: true}
  - {id: dagruff, name: dagruff, entry: dagruff, language: system, types: [python]}
"""
FORMATS = ("text", "concise", "json", "github", "gitlab", "sarif", "junit")
INTERFACES = [["--version"], ["explain", "DAG102"], ["--statistics"], ["dags"], *(["--format", f] for f in FORMATS)]


def seconds(command, root, **options):
    start = time.perf_counter()
    done = subprocess.run(command, cwd=root, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False, **options)
    if done.returncode not in (0, 1):
        raise SystemExit(f"{' '.join(command)} failed: {done.stderr.decode()[-500:]}")
    return time.perf_counter() - start


def git(root, *arguments):
    identity = ["-c", "user.name=benchmark", "-c", "user.email=benchmark", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", *identity, *arguments], cwd=root, capture_output=True, check=True)


@contextmanager
def scratch_copy(checkout):
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, checkout.resolve().name)
        shutil.copytree(checkout, root, symlinks=True, ignore=shutil.ignore_patterns(".git", ".dagcheck_cache"))
        (root / ".pre-commit-config.yaml").write_text(HOOKS)
        for arguments in (["init"], ["add", "--all"], ["commit", "--message", "Start"]):
            git(root, *arguments)
        yield root


def dag_files(root):
    report = subprocess.run(["dagcheck", "--format", "json"], cwd=root, capture_output=True, check=False).stdout
    return sorted({dag["dag_file"] for dag in json.loads(report)["dags"]})


def most_shared_helper(root):
    """The module that most DAG files import. A package's `__init__.py` is left out, as it is seldom edited."""
    report = Analyser(load_project(root, rules=RULES)).run()
    helpers = sorted(path for path in report.read_files - {*report.dag_files} if not path.endswith("__init__.py"))
    return max(helpers, key=lambda path: len(report.readers([path])), default=None)


def edit(path):
    """Every line moves, so that nothing found in the file can be kept."""
    path.write_bytes(b"# Edited.\n" + path.read_bytes() + b"\nEDITED = %d\n" % time.time_ns())


def fill_dag_bag(python, root):
    """This runs the checkout's code."""
    [folder, *_] = load_project(root, rules=RULES).folders
    with tempfile.TemporaryDirectory() as home:
        roots = os.pathsep.join(str(root / path) for path in folder.import_roots)
        variables = {"AIRFLOW_HOME": home, "AIRFLOW__CORE__LOAD_EXAMPLES": "False", "PYTHONPATH": roots}
        return seconds([python, "-c", DAG_BAG, str(root / folder.path)], root, env={**os.environ, **variables})


def measure(root, options):
    """Each round runs every tool once, so that a change in the machine's load falls on all alike."""
    files, helper = dag_files(root), most_shared_helper(root)
    times = defaultdict(list)
    for number in range(options.rounds):
        file = root / files[number * len(files) // options.rounds]  # another one each round
        for name, command in PEERS.items():
            times[name].append(seconds(command, root))
        if options.dag_bag:
            times["DagBag"].append(fill_dag_bag(options.dag_bag, root))
        shutil.rmtree(root / ".dagcheck_cache")
        times["cold"].append(seconds(["dagcheck"], root))
        times["unchanged"].append(seconds(["dagcheck"], root))
        edit(file)
        times["one edit"].append(seconds(["dagcheck"], root))
        if helper:
            edit(root / helper)
            times["shared edit"].append(seconds(["dagcheck"], root))
        for arguments in [["--diff"], *(INTERFACES if options.interfaces else ())]:
            times[" ".join(arguments)].append(seconds(["dagcheck", *arguments], root))
        if options.hook:
            git(root, "commit", "--all", "--message", "Edit")
            edit(file)
            git(root, "add", "--update")
            times["hook"].append(seconds(["pre-commit", "run", "dagcheck"], root))
            times["dagruff hook"].append(seconds(["pre-commit", "run", "dagruff"], root))
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("checkouts", nargs="+", type=Path)
    parser.add_argument("--rounds", type=int, default=11)
    parser.add_argument("--interfaces", action="store_true", help="also time every format and the small commands")
    parser.add_argument("--hook", action="store_true", help="also time a commit of one DAG file through pre-commit")
    parser.add_argument("--dag-bag", metavar="PYTHON", help="also fill a DagBag with this Python, which RUNS the DAGs")
    options = parser.parse_args()
    for checkout in options.checkouts:
        with scratch_copy(checkout) as root:
            times = measure(root, options)
        medians = {name: statistics.median(values) for name, values in times.items()}
        print(root.name)
        for name, median in medians.items():
            ratios = (
                f"{median / medians[other]:.3f} of {other}" + (f" (goal {goal})" if goal else "")
                for other, goal in GOALS.get(name, ())
                if other in medians
            )
            print(f"  {name:18} {median * 1000:6.0f} ms (worst {max(times[name]) * 1000:5.0f})  {', '.join(ratios)}")


if __name__ == "__main__":
    main()
