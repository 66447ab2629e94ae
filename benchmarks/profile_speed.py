"""Time one pass of `dagcheck profile` over Airflow's own example DAGs, against `python FILE` for each of them.

Usage: python benchmarks/profile_speed.py PYTHON_WITH_AIRFLOW [MORE PROFILE FLAGS]
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FIND_AIRFLOW = "import importlib.util as u; print(u.find_spec('airflow').submodule_search_locations[0])"


def main(python: str, *flags: str) -> None:
    python = os.path.abspath(python)
    examples = Path(subprocess.check_output([python, "-c", FIND_AIRFLOW], text=True).strip(), "example_dags")
    with tempfile.TemporaryDirectory() as root:
        shutil.copytree(examples, Path(root, "dags"), ignore=shutil.ignore_patterns("__pycache__"))
        Path(root, "dagcheck.toml").touch()
        environment = {**os.environ, "AIRFLOW_HOME": f"{root}/home"}

        def timed(*command: str) -> tuple[float, bytes]:
            start = time.perf_counter()
            done = subprocess.run(command, cwd=root, env=environment, capture_output=True)
            return time.perf_counter() - start, done.stdout

        # The whole command from cold, its static analysis and Airflow's start included.
        profile = [sys.executable, "-m", "dagcheck", "profile", "--python", python, "-n", "1", "--no-cache"]
        profile += ["--no-history", "--format", "json", *flags]
        result = json.loads(timed(*profile)[1])
        passes, one_by_one = [], 0.0
        for number, file in enumerate(result["files"]):
            one_by_one += timed(python, file["path"])[0]
            if number % 10 == 0:  # in turn, so that other work on the machine slows both alike
                passes.append(timed(*profile)[0])
        one_pass = statistics.median(passes)

    dags = {dag for file in result["files"] for dag in file["dags"]}
    print(f"Airflow {result['profile']['airflow']}: {len(result['files'])} files, {len(dags)} DAGs")
    print(f"python FILE for each  {one_by_one:6.1f} s")
    print(f"dagcheck profile      {one_pass:6.1f} s, {one_by_one / one_pass:.1f} times faster")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
