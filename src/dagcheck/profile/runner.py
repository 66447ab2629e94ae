"""Start the worker for one DAG folder, have it parse files, and leave no process behind."""

from __future__ import annotations

import json
import os
import select
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from dagcheck.errors import UsageError
from dagcheck.profile.environment import worker_environment
from dagcheck.profile.home import Home, find_home
from dagcheck.profile.interpreter import Interpreter
from dagcheck.profile.worker.protocol import BYTECODE_FOLDER, CHECK_FILE, STARTUP_SECONDS, Check, Guards, Parse, Plan

WORKER = Path(__file__).parent / "worker" / "__main__.py"


class Worker:
    """A process that starts to load Airflow at once. It parses up to the plan's `jobs` files at a time."""

    def __init__(self, interpreter: Interpreter, plan: Plan, dag_folder: Path, home: Home | None) -> None:
        self.plan = plan
        self.warnings: list[str] = []
        self._interpreter = interpreter
        self._dag_folder = dag_folder
        self._home = home
        self._start()

    def _start(self) -> None:
        plan_file = Path(self.plan["scratch"], "plan.json")
        plan_file.write_text(json.dumps(self.plan))
        self._process = subprocess.Popen(
            [self._interpreter.path, WORKER, plan_file],
            cwd=self.plan["root"],
            env=worker_environment(self.plan, self._dag_folder, self._interpreter.release, self._home),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # Ctrl-C reaches dagcheck alone, which then ends things in order
        )
        assert self._process.stdin and self._process.stdout
        self._requests, self._answers = self._process.stdin, self._process.stdout
        self._patience = 0  # while Airflow loads, the worker is not listening and has no children to end

    def load(self, check: Check) -> None:
        """Let it go on to the project's plugins, and wait until it can parse."""
        Path(self.plan["scratch"], CHECK_FILE).write_text(json.dumps(check))
        self._send(b"\n")
        if not select.select([self._answers], [], [], STARTUP_SECONDS)[0]:
            raise UsageError(f"Airflow and the project's plugins did not load within {STARTUP_SECONDS} s.")
        greeting = json.loads(self._answers.readline() or '{"error": "the process died"}')
        if "error" not in greeting:
            self.guards: Guards = greeting
            self._patience = 10
        elif self._home and self._home.config:
            # A deployment's configuration may name classes and files that exist only there.
            self.warnings.append(f"airflow.cfg was left out, as Airflow did not start with it: {greeting['error']}")
            self._home = self._home._replace(config=None)
            self.close()
            self._start()
            self.load(check)
        else:
            raise UsageError(f"Airflow did not start under {self._interpreter.path}: {greeting['error']}")

    def _send(self, message: bytes) -> None:
        with suppress(BrokenPipeError):  # reading its answer will say that it has ended
            os.write(self._requests.fileno(), message)

    def ask(self, path: str) -> None:
        self._send(json.dumps(path).encode() + b"\n")

    def answer(self) -> Parse:
        """The next parse to finish."""
        if not (line := self._answers.readline()):
            raise UsageError(f"The process that runs the parses ended with status {self._process.wait()}.")
        parse: Parse = json.loads(line)
        return parse

    def close(self) -> None:
        if self._requests.closed:
            return
        try:
            if self._patience:
                self._send(b"\n")  # a process that dagcheck forked may be keeping the pipe open
            self._requests.close()
            self._answers.close()
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(self._patience)
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()


@contextmanager
def start_worker(interpreter: Interpreter, plan: Plan, folder: str) -> Iterator[Worker]:
    """The plan's `scratch` is filled in here, and its `deployed_at` completed."""
    dag_folder = Path(plan["root"], folder)
    with ExitStack() as stack:
        temporary = stack.enter_context(tempfile.TemporaryDirectory(prefix="dagcheck-", ignore_cleanup_errors=True))
        scratch = Path(temporary).resolve()
        (scratch / "tmp").mkdir()
        stack.callback(_install_bytecode, scratch / BYTECODE_FOLDER)
        home = None if plan["live"] else find_home(Path(plan["root"]), dag_folder, scratch)
        plan = {**plan, "scratch": str(scratch), "deployed_at": home.deployed_at(plan["deployed_at"]) if home else {}}
        yield stack.enter_context(closing(Worker(interpreter, plan, dag_folder, home)))


def _install_bytecode(kept: Path) -> None:
    """Put what Python compiled of the installed packages where an import would have, so the next run starts quickly."""
    for file in kept.rglob("*.pyc"):
        target = Path("/", file.relative_to(kept))
        if not {"site-packages", "dist-packages"}.isdisjoint(target.parts):
            with suppress(OSError):  # as Python does, where they are read-only
                target.parent.mkdir(exist_ok=True)
                os.replace(shutil.copy(file, f"{target}.{os.getpid()}"), target)
