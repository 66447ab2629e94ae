"""The kinds of value that Airflow's arguments refuse. No reading of source tells that, so real releases are run."""

import json
import os
import subprocess
from datetime import timedelta
from pathlib import Path

from index.download import day_of

# A release between two of these is judged by both. Airflow began to check most types in 2.10.
TRIED = ["2.4.3", "2.7.3", "2.9.3", "2.10.0", "2.11.2", "3.0.0", "3.0.6", "3.1.8", "3.3.2"]


def read_refusals(folder):
    """The namespaces of each release, oldest first."""
    script = Path(__file__).with_name("try_arguments.py")
    for release in TRIED:
        home = folder / f"installed-{release}"
        python, answer = home / "bin" / "python", folder / f"refusals-{release}.json"
        if not home.exists():
            by_then = f"--exclude-newer={day_of(release) + timedelta(1)}"
            subprocess.run(["uv", "venv", "--python=3.10", home], check=True)
            install = ["uv", "pip", "install", f"--python={python}", by_then]
            subprocess.run([*install, f"apache-airflow=={release}", "setuptools"], check=True)
        if not answer.exists():
            variables = {**os.environ, "AIRFLOW_HOME": str(folder / f"home-{release}")}
            subprocess.run([python, "-I", "-Wignore", script, answer], env=variables, check=True)
        yield [release], json.loads(answer.read_text())
