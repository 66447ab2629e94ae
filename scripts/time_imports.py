"""Times imports as a DAG file pays for them, in a fork of a loaded Airflow. Part of generate_import_times.py."""

import gc
import importlib
import json
import multiprocessing
import platform
import statistics
import sys
import time
from pathlib import Path

import airflow

REPEATS = 3


def time_import(library):
    start = time.thread_time()  # CPU time, which other work on the machine disturbs least
    importlib.import_module(library)
    return (time.thread_time() - start) * 1000


def main(output, *libraries):
    importlib.import_module("airflow.dag_processing.processor")
    importlib.import_module("requests")  # free on Airflow 2, so it must not make another library look heavy
    gc.freeze()  # as the DAG processor does before it forks
    milliseconds = {}
    with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as forks:
        for library in libraries:
            try:
                forks.apply(time_import, [library])  # writes the bytecode
            except Exception as error:
                print(f"skipped {library}: {error!r}")
                continue
            milliseconds[library] = round(statistics.median(forks.map(time_import, [library] * REPEATS, chunksize=1)))
    method = {
        "airflow": airflow.__version__,
        "python": platform.python_version(),
        "system": f"{platform.system()} {platform.machine()}",
        "figure": f"CPU time, median of {REPEATS} forks, warm bytecode",
    }
    Path(output).write_text(json.dumps({"method": method, "milliseconds": milliseconds}))


if __name__ == "__main__":
    main(*sys.argv[1:])
