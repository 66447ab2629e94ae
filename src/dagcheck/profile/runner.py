"""Start the worker for one DAG folder, collect its parses, and leave no process behind."""

from __future__ import annotations

import contextlib
import json
import os
import select
import signal
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from dagcheck.errors import UsageError
from dagcheck.profile.environment import worker_environment
from dagcheck.profile.interpreter import Interpreter
from dagcheck.profile.worker.protocol import STARTUP_SECONDS, Guard, Parse, Plan

WORKER = Path(__file__).parent / "worker" / "__main__.py"


def run_worker(interpreter: Interpreter, plan: Plan, dag_folder: str, on_parse: Callable[[Parse], None]) -> Guard:
    """The plan's `scratch` is filled in here."""
    with tempfile.TemporaryDirectory(prefix="dagcheck-", ignore_cleanup_errors=True) as scratch:
        plan = {**plan, "scratch": scratch}
        plan_file = Path(scratch, "plan.json")
        plan_file.write_text(json.dumps(plan))
        worker = subprocess.Popen(
            [interpreter.path, WORKER, plan_file],
            cwd=plan["root"],
            env=worker_environment(plan, dag_folder, interpreter.release),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # Ctrl-C reaches dagcheck alone, which then ends things in order
        )
        assert worker.stdin and worker.stdout
        patience = 0.5  # while Airflow loads, the worker is not listening and has no children to end
        try:
            if not select.select([worker.stdout], [], [], STARTUP_SECONDS)[0]:
                raise UsageError(f"Airflow and the project's plugins did not load within {STARTUP_SECONDS} s.")
            greeting = json.loads(worker.stdout.readline() or '{"error": "the process died"}')
            if "error" in greeting:
                raise UsageError(f"Airflow did not start under {interpreter.path}: {greeting['error']}")
            patience = 10
            for line in worker.stdout:
                on_parse(json.loads(line))
            if worker.wait():
                raise UsageError(f"The process that runs the parses ended with status {worker.returncode}.")
            guard: Guard = greeting["guard"]
            return guard
        finally:
            try:
                worker.stdin.close()
                worker.stdout.close()
                with contextlib.suppress(subprocess.TimeoutExpired):
                    worker.wait(patience)
            finally:
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(worker.pid, signal.SIGKILL)
                worker.wait()
