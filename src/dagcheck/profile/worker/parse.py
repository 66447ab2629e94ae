"""One measured parse, in a process that does nothing else and never returns from it."""

from __future__ import annotations

import faulthandler
import json
import os
import signal
import threading
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, NoReturn, TextIO

from . import attribution, failure, sources
from .failure import Failure
from .processor import Processor
from .protocol import SERIALIZING, Check, Interception, Plan, empty_parse
from .recorder import Recorder
from .redact import Redactor
from .sampler import Sampler
from .shadow import Shadow

GRACE_SECONDS = 2  # after the timeout, for a parse to report by itself
_LONGEST_ERROR = 500


class Job(NamedTuple):
    path: str
    result_file: str  # where the Parse goes
    stack_file: str  # where Python dumps the stack on a crash, or on a hang in native code
    copies_folder: str  # where its changes to files go


class Parser:
    def __init__(self, plan: Plan, check: Callable[[], Check], recorder: Recorder, files: Shadow | None) -> None:
        self._check = check
        self._plan = plan
        self._files = files
        self._recorder = recorder
        self._stack_file: TextIO | None = None
        self._reporting = threading.Lock()

    def arm_crash_report(self) -> None:
        """Airflow 3 sets a SIGSEGV handler just before each import, which turns a segfault into an endless loop."""
        if self._stack_file is not None and threading.current_thread() is threading.main_thread():
            faulthandler.disable()
            signal.signal(signal.SIGSEGV, signal.SIG_DFL)
            faulthandler.enable(self._stack_file)

    def run(self, processor: Processor, job: Job) -> NoReturn:
        timeout = self._plan["timeout"]
        self._job = job
        self._pid = os.getpid()
        self._result = empty_parse(job.path)
        self._stack_file = open(job.stack_file, "w")  # noqa: SIM115 (open until the process ends)
        self.arm_crash_report()
        faulthandler.dump_traceback_later(timeout + GRACE_SECONDS, file=self._stack_file, exit=True)
        if self._files:
            self._files.branch(job.copies_folder)
        bag = processor.new_bag()
        self._recorder.begin_parse()
        self._sampler = Sampler(self._recorder, timeout, lambda: self._report(None, timed_out=True))
        self._sampler.start()

        error = processor.load(bag, sources.absolute(job.path))
        self._sampler.begin(SERIALIZING)
        loaded = self._recorder.clock.read()
        for dag_id, dag in sorted(bag.dags.items()):
            try:
                processor.serialize(dag)
            except Exception as serialization_error:
                error = error or serialization_error
            self._result["dags"].append(str(dag_id))
            self._result["tasks"] += len(dag.tasks)
        self._result["serialize_seconds"] = self._recorder.clock.read().minus(loaded).seconds
        self._report(error)

    def _report(self, error: BaseException | str | None, timed_out: bool = False) -> NoReturn:
        try:
            if os.getpid() == self._pid:  # and not a fork that the file made
                self._reporting.acquire()  # never released: the sampler's timeout and the parse's end may race
                with self._recorder.off_the_clock():  # so that the whole and its parts end at one instant
                    self._write_result(error, timed_out)
        finally:
            # Threads and exit handlers that the file left behind must not hold the run up.
            os._exit(0)

    def _write_result(self, error: BaseException | str | None, timed_out: bool) -> None:
        recorder, result = self._recorder, self._result
        result["seconds"], result["cpu_seconds"] = recorder.clock.read()
        result["unqueued_seconds"] = recorder.unqueued_clock.read().seconds
        samples = self._sampler.stop()
        faulthandler.cancel_dump_traceback_later()
        recorder.leave_all()
        samples = attribution.with_exact_sites(samples, recorder.site_times())
        result["sites"] = {site: tally.copy() for site, tally in recorder.sites.copy().items()}
        result["inputs"] = sorted({self._job.path, *recorder.inputs})
        result["environment"] = sorted(recorder.environment.copy())
        sites = {site["id"]: site for site in self._check()["sites"]}
        result["parts"] = attribution.parts(samples, sites)
        result["calls"] = attribution.call_tree(self._job.path, samples, sites)
        redactor = Redactor(recorder.secrets.copy())
        changed = (sources.project_path(path) or path for path in recorder.changed_files.copy())
        result["changed_files"] = sorted(map(redactor.message, changed))
        for ((path, line), kind, target, answer), calls in recorder.interceptions.copy().items():
            shown = redactor.target(target) if answer == "blocked" else redactor.message(target)
            result["interceptions"].append(
                Interception(path=path, line=line, kind=kind, target=shown, answer=answer, calls=calls)
            )
        problem: Failure | None = None
        if timed_out:
            problem = failure.from_timeout(self._plan["timeout"], recorder)
        elif error is not None:
            problem = failure.from_error(error, recorder, self._plan["live"])
            problem = problem._replace(message=redactor.message(problem.message))
        elif not result["dags"] and self._job.path in self._check()["dag_files"]:
            problem = failure.from_no_dags(recorder)
        if problem is not None:
            result["outcome"], result["error_at"] = problem.outcome, problem.line
            result["error"] = " ".join(problem.message.split())[:_LONGEST_ERROR]
        # Renamed into place, so that a kill leaves no half result.
        draft = Path(self._job.result_file + ".part")
        draft.write_text(json.dumps(result))
        draft.rename(self._job.result_file)
