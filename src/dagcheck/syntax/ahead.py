"""Parse in another process, while this one gets on with its own imports.

Importing libcst is half of a check after one edit. This only saves time: a result is used if it is for the very content
that is wanted, and whatever is missing is parsed on demand.
"""

from __future__ import annotations

import gc
import marshal
import os
import stat
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice

from dagcheck.project import CACHE_FOLDER
from dagcheck.records import NamedTuple

SOURCES = "sources-read"  # a file in it that lists the modules that the last run read, and is as old as that run
FORKS = sys.platform == "linux"  # on macOS, the system's own libraries may not survive it
MAX_FILES = 12  # more are worth a pool of processes
MAX_SIZE = 256 * 1024
_SIGKILL = 9  # the `signal` module takes long to import
_PROCESSOR_FIELD = 36  # of those after the command's name, as in proc_pid_stat(5)


class Parsed(NamedTuple):
    path: str
    form: bytes  # its plain data, marshalled
    imports: tuple[tuple[str, int, tuple[str, ...]], ...]  # as in its outline


def parse_all(sources: Mapping[str, bytes]) -> list[Parsed]:
    from dagcheck.syntax.parse import parse
    from dagcheck.syntax.stack import on_deep_stack

    def work() -> list[Parsed]:
        parsed = []
        for path, content in sources.items():
            form = parse(path, content)
            with suppress(ValueError):  # marshal refuses what nests very deeply
                parsed.append(Parsed(path, marshal.dumps(form.plain()), form.outline.imports))
        return parsed

    return on_deep_stack(work)


class Ahead:
    """A process that begins on some files, and then stays to parse any others, so that libcst is loaded once.

    It needs no pool, whose modules would take longer to import than the files to parse.
    """

    def __init__(self, sources: dict[str, bytes]) -> None:
        self._sources = sources
        self._owner: int | None = os.getpid()  # its pipes are not for a process that is forked later
        (source, requests), (answers, sink) = os.pipe(), os.pipe()
        self._requests, self._answers = open(requests, "wb"), open(answers, "rb")  # noqa: SIM115
        self._first: list[Parsed] | None = None
        try:
            self._pid = _fork(source, sink, requests, answers) if FORKS else _spawn(source, sink)
        finally:
            os.close(source)
            os.close(sink)
        with suppress(BrokenPipeError):
            self._send(sources)

    @property
    def is_open(self) -> bool:
        return self._owner == os.getpid()

    @property
    def is_busy(self) -> bool:
        from select import select

        return self.is_open and self._first is None and not select([self._answers], [], [], 0)[0]

    def parse(self, sources: Mapping[str, bytes]) -> list[Parsed]:
        """Nothing if the process has died."""
        try:
            if self._first is None:
                self._first = self._receive()
            ready = {each.path: each for each in self._first if sources.get(each.path) == self._sources[each.path]}
            if not (rest := {path: content for path, content in sources.items() if path not in ready}):
                return [*ready.values()]
            self._send(rest)
            return [*ready.values(), *self._receive()]
        except (EOFError, OSError):
            self.close()
            return []

    def close(self, is_last_act: bool = False) -> None:
        """A process that is about to end need not wait for this one to be cleared away."""
        if self.is_open:
            self._owner = None
            with suppress(OSError), self._answers, self._requests:
                os.kill(self._pid, _SIGKILL)
                os.waitpid(self._pid, os.WNOHANG if is_last_act else 0)

    def _send(self, sources: dict[str, bytes]) -> None:
        marshal.dump(sources, self._requests)
        self._requests.flush()

    def _receive(self) -> list[Parsed]:
        return [Parsed(*each) for each in marshal.load(self._answers)]


def _fork(source: int, sink: int, *others: int) -> int:
    if not (pid := os.fork()):
        try:
            for descriptor in {*others, 0, 1, 2} - {source, sink}:  # whoever reads our output must not wait for it
                with suppress(OSError):
                    os.close(descriptor)
            serve(source, sink)
        finally:
            os._exit(0)
    move_aside(pid)
    return pid


def _spawn(source: int, sink: int) -> int:
    """Python is isolated, and given our own path, so that it imports nothing from the working directory."""
    program = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve(0, 1)"
    streams = [(os.POSIX_SPAWN_DUP2, source, 0), (os.POSIX_SPAWN_DUP2, sink, 1)]
    silence = os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0
    command = [sys.executable, "-I", "-S", "-c", program, *sys.path]
    return os.posix_spawn(sys.executable, command, os.environ, file_actions=[*streams, silence])


def serve(source: int, sink: int) -> None:
    """Until the parent is gone."""
    gc.disable()
    with open(source, "rb") as requests, open(sink, "wb") as answers:
        while True:
            marshal.dump([tuple(each) for each in parse_all(marshal.load(requests))], answers)
            answers.flush()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def can_go_ahead() -> bool:
    return os.name == "posix" and cores() > 1


def move_aside(pid: int) -> None:
    """Move a new child off this process's core, where it may otherwise wait some milliseconds for its turn."""
    with suppress(OSError), open("/proc/thread-self/stat", "rb") as status:
        core = int(status.read().rpartition(b")")[2].split()[_PROCESSOR_FIELD])
        os.sched_setaffinity(pid, (allowed := os.sched_getaffinity(0)) - {core})
        os.sched_setaffinity(pid, allowed)


def head_start() -> Ahead | None:
    """Begin on the modules that were saved since the last run in the working directory, if they are few."""
    with suppress(OSError, ValueError):
        last_run = os.stat(f"{CACHE_FOLDER}/{SOURCES}").st_mtime_ns
        known = os.fsdecode(_read(f"{CACHE_FOLDER}/{SOURCES}")).split("\0")
        folders = _newer({path.rpartition("/")[0] or "." for path in known}, last_run)
        beside = (f"{at}/{name}".removeprefix("./") for at in folders for name in os.listdir(at) if name[-3:] == ".py")
        saved = list(islice(_newer({*known, *beside}, last_run), MAX_FILES + 1))
        if 0 < len(saved) <= MAX_FILES and can_go_ahead():
            return Ahead({path: _read(path) for path in saved})
    return None


def _newer(paths: set[str], time: int) -> Iterator[str]:
    for path in paths:
        try:
            if os.stat(path).st_mtime_ns > time:
                yield path
        except (FileNotFoundError, NotADirectoryError):
            continue


def _read(path: str) -> bytes:
    if not stat.S_ISREG(os.stat(path).st_mode):  # opening a pipe would wait for ever
        return b""
    with open(path, "rb") as file:
        return file.read(MAX_SIZE)
