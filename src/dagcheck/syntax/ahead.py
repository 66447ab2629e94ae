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
    """A forked process that begins on some files, and then stays to parse any others, so that libcst is loaded once.

    It needs no pool, whose modules would take longer to import than the files to parse.
    """

    def __init__(self, sources: Mapping[str, bytes]) -> None:
        self._sources = sources
        self._owner: int | None = os.getpid()  # its pipes are not for a process that is forked later
        (their_input, requests), (answers, their_output) = os.pipe(), os.pipe()
        self._pid = os.fork()
        if not self._pid:
            try:
                for descriptor in (requests, answers, 0, 1, 2):  # whoever reads our output must not wait for this one
                    os.close(descriptor)
                _serve(sources, their_input, their_output)
            finally:
                os._exit(0)
        os.close(their_input)
        os.close(their_output)
        self._requests, self._answers = open(requests, "wb"), open(answers, "rb")  # noqa: SIM115
        self._first: list[Parsed] | None = None
        move_aside(self._pid)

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
            marshal.dump(rest, self._requests)
            self._requests.flush()
            return [*ready.values(), *self._receive()]
        except (EOFError, OSError):
            self.close()
            return []

    def close(self, is_last_act: bool = False) -> None:
        """A process that is about to end need not wait for this one to be cleared away."""
        if self.is_open:
            self._owner = None
            os.kill(self._pid, _SIGKILL)
            with suppress(OSError), self._answers, self._requests:
                os.waitpid(self._pid, os.WNOHANG if is_last_act else 0)

    def _receive(self) -> list[Parsed]:
        return [Parsed(*each) for each in marshal.load(self._answers)]


def _serve(sources: Mapping[str, bytes], source: int, sink: int) -> None:
    """Until the parent is gone."""
    gc.disable()
    with open(source, "rb") as requests, open(sink, "wb") as answers:
        while True:
            marshal.dump([tuple(each) for each in parse_all(sources)], answers)
            answers.flush()
            sources = marshal.load(requests)


def can_fork() -> bool:
    return sys.platform == "linux" and len(os.sched_getaffinity(0)) > 1


def move_aside(pid: int) -> None:
    """Move a new child off this process's core, where it may otherwise wait some milliseconds for its turn."""
    with suppress(OSError), open("/proc/thread-self/stat", "rb") as status:
        core = int(status.read().rpartition(b")")[2].split()[_PROCESSOR_FIELD])
        os.sched_setaffinity(pid, (cores := os.sched_getaffinity(0)) - {core})
        os.sched_setaffinity(pid, cores)


def head_start() -> Ahead | None:
    """Begin on the modules that were saved since the last run in the working directory, if they are few."""
    with suppress(OSError, ValueError):
        last_run = os.stat(f"{CACHE_FOLDER}/{SOURCES}").st_mtime_ns
        known = os.fsdecode(_read(f"{CACHE_FOLDER}/{SOURCES}")).split("\0")
        folders = _newer({path.rpartition("/")[0] or "." for path in known}, last_run)
        beside = (f"{at}/{name}".removeprefix("./") for at in folders for name in os.listdir(at) if name[-3:] == ".py")
        saved = list(islice(_newer({*known, *beside}, last_run), MAX_FILES + 1))
        if 0 < len(saved) <= MAX_FILES and can_fork():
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
