"""The process of one parse, as the server sees it."""

from __future__ import annotations

import contextlib
import json
import os
import re
import shutil
import signal
import time
from collections.abc import Callable
from pathlib import Path

from . import sources
from .failure import timeout_message
from .parse import Job
from .protocol import Parse, empty_parse

_DUMPED_FRAME = re.compile(r'^  File "(.+)", line (\d+)', re.MULTILINE)

# Starts a process in a group of its own, with its output on the given descriptor, and returns its id.
Launcher = Callable[[Job, int], int]


class Child:
    def __init__(self, job: Job, launch: Launcher, timeout: float, allowance: float) -> None:
        self._job = job
        self._timeout = timeout
        self._deadline = time.monotonic() + timeout + allowance
        self._output_bytes = 0
        self.output, their_end = os.pipe()
        self.is_quiet = False  # it has closed its output
        self._pid = launch(job, their_end)
        os.close(their_end)

    def drain(self) -> None:
        """Output is counted and dropped: it may be endless, or hold secrets."""
        size = len(os.read(self.output, 1 << 20))
        self._output_bytes += size
        self.is_quiet = size == 0

    def poll(self) -> Parse | None:
        """The result, once there is one."""
        if os.path.exists(self._job.result_file):
            self.kill()
            return self._read_result()
        pid, status = os.waitpid(self._pid, os.WNOHANG)
        if not pid and time.monotonic() < self._deadline:
            return None
        self.kill()
        if os.path.exists(self._job.result_file):
            return self._read_result()
        return self._post_mortem(os.waitstatus_to_exitcode(status) if pid else None)

    def kill(self) -> None:
        """End the process and whatever it started."""
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._pid, signal.SIGKILL)
        with contextlib.suppress(ChildProcessError):
            os.waitpid(self._pid, 0)
        os.close(self.output)
        if os.path.exists(self._job.copies_folder):
            shutil.rmtree(self._job.copies_folder, ignore_errors=True)

    def _read_result(self) -> Parse:
        result: Parse = json.loads(Path(self._job.result_file).read_text())
        result["output_bytes"] = self._output_bytes
        return result

    def _post_mortem(self, exit_code: int | None) -> Parse:
        result = empty_parse(self._job.path)
        result["output_bytes"] = self._output_bytes
        stack_file = Path(self._job.stack_file)
        dump = stack_file.read_text(errors="replace") if stack_file.exists() else ""
        for filename, line in _DUMPED_FRAME.findall(dump):
            path = sources.project_path(filename.encode().decode("unicode_escape", "replace"))
            if path is not None:
                result["error_at"] = (path, int(line))
                break
        if exit_code is None or dump.startswith("Timeout"):
            result["outcome"], result["error"] = "timeout", timeout_message(self._timeout)
            result["seconds"] = self._timeout
        elif exit_code < 0:
            result["outcome"] = "crashed"
            result["error"] = f"crashed: {signal.strsignal(-exit_code)} (signal {-exit_code})"
        else:
            result["outcome"], result["error"] = (
                "crashed",
                f"exited with status {exit_code} while it was being imported",
            )
        return result
