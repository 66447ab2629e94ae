"""Put the worker together: as the server, or as the fresh process of one job where forking will not do."""

from __future__ import annotations

import contextlib
import functools
import gc
import json
import os
import sys
import traceback
from pathlib import Path

from . import inputs, kernel, loader, metadata, placeholder, sources
from .clients import ClientPatcher
from .guard import Guard
from .lookups import Lookups
from .parse import GRACE_SECONDS, Job, Parser
from .probes import Probes
from .processor import Processor
from .protocol import BYTECODE_FOLDER, CHECK_FILE, STARTUP_SECONDS, Check, Plan
from .recorder import Recorder
from .redact import Redactor
from .redirect import Redirector
from .server import serve
from .shadow import Shadow


def main(plan_file: str, *job: str) -> None:
    plan: Plan = json.loads(Path(plan_file).read_text())
    sources.set_root(plan["root"], [plan["scratch"], *plan["deployed_at"]])
    if plan["copy_of"]:
        _import_from_copy(plan["copy_of"], plan["root"])
    refusals = kernel.Refusals() if plan["live"] else kernel.restrict(plan["scratch"])
    if job:
        processor, parser = _prepare(plan, Recorder(), refusals, lifeline=None)
        parser.run(processor, Job(*job))
    else:
        _run_server(plan, plan_file, refusals)


def _import_from_copy(original: str, copy: str) -> None:
    """`PYTHONPATH` or an editable install may name the working tree, whose code would then be compared with itself."""

    def moved(folder: str) -> str:
        path = Path(os.path.realpath(folder))
        is_source = path.is_relative_to(original) and not path.is_relative_to(os.path.realpath(sys.prefix))
        return str(copy / path.relative_to(original)) if is_source else folder

    original = os.path.realpath(original)
    sys.path[:] = map(moved, sys.path)
    if plugins := os.environ.get("AIRFLOW__CORE__PLUGINS_FOLDER"):
        os.environ["AIRFLOW__CORE__PLUGINS_FOLDER"] = moved(plugins)


def _raise_guard(plan: Plan, recorder: Recorder, refusals: kernel.Refusals) -> Shadow:
    shadow = Shadow(plan["scratch"])
    for folder, target in sorted(plan["deployed_at"].items()):
        shadow.mount(folder, target)
    files = Redirector(shadow, recorder, has_landlock=refusals.file_changes)
    files.install()
    loader.keep_bytecode_in(os.path.join(plan["scratch"], BYTECODE_FOLDER), recorder)
    guard = Guard(recorder, files)
    guard.install()
    ClientPatcher(guard).install()
    placeholder.let_json_pass()
    return shadow


def _prepare(
    plan: Plan, recorder: Recorder, refusals: kernel.Refusals, lifeline: int | None
) -> tuple[Processor, Parser]:
    """The guard goes up before Airflow loads, because local settings and plugins are the project's code too."""

    @functools.cache
    def check() -> Check:
        if lifeline is not None and not os.read(lifeline, 1):
            os._exit(0)  # there was nothing to profile
        found: Check = json.loads(Path(plan["scratch"], CHECK_FILE).read_text())
        recorder.secrets.update(found["secrets"])
        Probes(recorder, found["sites"], plan["live"]).install()
        return found

    gc.disable()  # all that loads here is kept
    parser = Parser(plan, check, recorder, None if plan["live"] else _raise_guard(plan, recorder, refusals))
    loader.install(recorder, check, parser.arm_crash_report)
    loader.DeployedPackages(plan["packages"]).install()
    inputs.watch(recorder)
    processor = Processor(plan)
    Lookups(recorder, plan["variables"], plan["live"]).install(processor.has_sdk)
    metadata.install(recorder, plan["scratch"], plan["live"], processor.has_sdk)
    processor.warm_up()
    # Reading the other DAG files for their imports does not make them inputs of each parse.
    read_so_far = recorder.inputs.copy()
    processor.pre_import(map(sources.absolute, check()["neighbours"]))
    recorder.inputs = read_so_far
    metadata.disconnect()
    # Otherwise the first full collection in each fork would copy all of Airflow's memory, on some innocent line.
    gc.freeze()
    gc.enable()
    return processor, parser


def _run_server(plan: Plan, plan_file: str, refusals: kernel.Refusals) -> None:
    # Airflow and the project's code get neither end of the line to dagcheck.
    lifeline, channel = os.dup(0), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)

    def send(message: object) -> None:
        with open(channel, "w", closefd=False) as stream:
            print(json.dumps(message), file=stream)

    recorder = Recorder()
    try:
        processor, parser = _prepare(plan, recorder, refusals, lifeline)
    except BaseException as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        cause = Redactor(recorder.secrets).message(f"{type(error).__name__}: {error}")
        send({"error": f"{cause} (at {frame.filename}:{frame.lineno})"})
        os._exit(1)

    def launch(job: Job, output: int) -> int:
        if not plan["fork"]:
            command = [sys.executable, os.path.join(sources.WORKER_FOLDER, "__main__.py"), plan_file, *job]
            redirect = [(os.POSIX_SPAWN_DUP2, output, descriptor) for descriptor in (1, 2)]
            return os.posix_spawn(sys.executable, command, os.environ, file_actions=redirect, setpgroup=0)
        pid = os.fork()
        with contextlib.suppress(OSError):
            os.setpgid(pid, pid)  # on both sides, so that the group exists whichever runs first
        if pid == 0:
            try:
                os.close(lifeline)
                os.close(channel)
                os.dup2(output, 1)
                os.dup2(output, 2)
                parser.run(processor, job)
            finally:
                os._exit(1)
        return pid

    connections, file_changes = ("off" if plan["live"] else "kernel" if each else "python" for each in refusals)
    send({"guard": connections, "file_guard": file_changes})
    serve(plan, launch, 2 * GRACE_SECONDS + (0 if plan["fork"] else STARTUP_SECONDS), lifeline, send)
    os._exit(0)
