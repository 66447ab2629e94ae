"""Time dagcheck beside dagruff, daglint and ruff on copies of some checkouts. All four must be on PATH.

python benchmarks/peers.py CHECKOUT ... [--rounds N] [--interfaces]
"""

import argparse
import json
import shutil
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

PEERS = {
    "dagruff": ["dagruff", "."],
    "daglint": ["daglint", "check", "."],
    "ruff": ["ruff", "check", "--isolated", "--no-cache", "--preview", "--select", "AIR", "."],
}
COMPARED_WITH = {"cold": "daglint", "unchanged": "dagruff", "one edit": "dagruff"}
FORMATS = ("text", "concise", "json", "github", "gitlab", "sarif", "junit")
INTERFACES = [["--version"], ["explain", "DAG102"], ["--statistics"], ["--diff"], *(["--format", f] for f in FORMATS)]


def seconds(command, root):
    start = time.perf_counter()
    done = subprocess.run(command, cwd=root, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
    if done.returncode not in (0, 1):
        raise SystemExit(f"{' '.join(command)} failed: {done.stderr.decode()[-500:]}")
    return time.perf_counter() - start


@contextmanager
def scratch_copy(checkout):
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, checkout.resolve().name)
        shutil.copytree(checkout, root, symlinks=True, ignore=shutil.ignore_patterns(".git", ".dagcheck_cache"))
        (root / ".git").mkdir()
        yield root


def dag_files(root):
    report = subprocess.run(["dagcheck", "--format", "json"], cwd=root, capture_output=True, check=False).stdout
    return sorted({dag["dag_file"] for dag in json.loads(report)["dags"]})


def measure(root, rounds, interfaces):
    """Each round runs every tool once, so that a change in the machine's load falls on all alike."""
    files = dag_files(root)
    times = defaultdict(list)
    for number in range(rounds):
        for name, command in PEERS.items():
            times[name].append(seconds(command, root))
        shutil.rmtree(root / ".dagcheck_cache")
        times["cold"].append(seconds(["dagcheck"], root))
        times["unchanged"].append(seconds(["dagcheck"], root))
        with (root / files[number * len(files) // rounds]).open("a") as file:  # another one each round
            file.write(f"\nEDITED = {number}\n")
        times["one edit"].append(seconds(["dagcheck"], root))
        for arguments in INTERFACES if interfaces else ():
            times[" ".join(arguments)].append(seconds(["dagcheck", *arguments], root))
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("checkouts", nargs="+", type=Path)
    parser.add_argument("--rounds", type=int, default=11)
    parser.add_argument("--interfaces", action="store_true", help="also time every format and the small commands")
    options = parser.parse_args()
    for checkout in options.checkouts:
        with scratch_copy(checkout) as root:
            times = measure(root, options.rounds, options.interfaces)
        medians = {name: statistics.median(values) for name, values in times.items()}
        print(root.name)
        for name, median in medians.items():
            peer = COMPARED_WITH.get(name)
            ratio = f"{median / medians[peer]:.2f} of {peer}" if peer else ""
            print(f"  {name:18} {median * 1000:6.0f} ms (worst {max(times[name]) * 1000:5.0f})  {ratio}")


if __name__ == "__main__":
    main()
