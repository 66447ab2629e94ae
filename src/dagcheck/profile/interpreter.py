"""Find the Python that has the user's Airflow."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from dagcheck.errors import UsageError
from dagcheck.records import NamedTuple

OLDEST_PYTHON = (3, 9)
OLDEST_AIRFLOW = (2, 4)

# It does not import Airflow, which is slow and writes to the user's Airflow home.
_DESCRIBE = """
import sys
sys.path = [entry for entry in sys.path if entry]
import json, os
from importlib import metadata
found = [d.version for name in ("apache-airflow", "apache-airflow-core") for d in metadata.distributions(name=name)]
stamp = [os.stat(entry).st_mtime_ns for entry in sys.path if entry.endswith("-packages") and os.path.isdir(entry)]
print(json.dumps([sys.version_info[:2], found[0] if found else None, str(stamp)]))
"""
_ADVICE = (
    "Activate the environment that runs your DAGs, or name its interpreter with --python. "
    "If you have none, install dagcheck with its `airflow` extra: pip install '.[airflow]' in its checkout."
)


class Interpreter(NamedTuple):
    path: str
    airflow: str  # its version
    stamp: str  # changes when a package is installed or removed

    @property
    def release(self) -> tuple[int, ...]:
        return tuple(map(int, re.findall(r"\d+", self.airflow)[:2]))


def find_interpreter(named: str | None, root: Path) -> Interpreter:
    if os.name != "posix":
        raise UsageError("Airflow does not run on Windows, so neither does `dagcheck profile`. Run it under WSL.")
    if named is None:
        candidates = list(dict.fromkeys(_candidates(root)))
    elif path := shutil.which(os.path.join(named, "bin", "python") if os.path.isdir(named) else named):
        candidates = [os.path.abspath(path)]  # not resolved: a virtual environment's Python is a symlink
    else:
        raise UsageError(f"--python: {named} is not a program or an environment's folder.")
    for candidate in candidates:
        try:
            interpreter = _describe(candidate)
        except UsageError:
            if named is not None:
                raise
            continue
        if interpreter is not None:
            if interpreter.release < OLDEST_AIRFLOW:
                raise UsageError(f"{candidate} has Airflow {interpreter.airflow}; profiling needs 2.4 or later.")
            return interpreter
    raise UsageError(f"Airflow is not installed for {' or '.join(candidates)}. {_ADVICE}")


def _candidates(root: Path) -> Iterator[str]:
    """The active environment comes first. Under pre-commit that is the hook's own, and the user's is later on PATH."""
    folders = [os.path.join(os.environ[name], "bin") for name in ("VIRTUAL_ENV", "CONDA_PREFIX") if name in os.environ]
    folders += [folder for folder in os.get_exec_path() if shutil.which("airflow", path=folder)]
    folders += [os.path.dirname(sys.executable), str(root / ".venv" / "bin")]
    for folder in folders:
        if python := shutil.which("python", path=folder) or shutil.which("python3", path=folder):
            yield os.path.abspath(python)


def _describe(python: str) -> Interpreter | None:
    try:
        done = subprocess.run([python, "-c", _DESCRIBE], capture_output=True, stdin=subprocess.DEVNULL, timeout=60)
        version, airflow, stamp = json.loads(done.stdout.splitlines()[-1])
    except (OSError, subprocess.TimeoutExpired, ValueError, IndexError, TypeError):
        version = ()
    if tuple(version) < OLDEST_PYTHON:
        raise UsageError(f"{python} is not a working Python 3.9 or later.")
    return Interpreter(python, airflow, stamp) if airflow else None
