"""Parse a few files in another process, while this one gets on with its own imports.

Importing libcst is half of a check after one edit. This only saves time: a result is used if it is for the very content
that is wanted, and whatever is missing is parsed on demand.
"""

from __future__ import annotations

import marshal
import os
import stat
import sys
from collections.abc import Mapping
from contextlib import suppress

from dagcheck.project import CACHE_FOLDER
from dagcheck.records import NamedTuple

SOURCES = "sources-read"  # a file in it that lists the modules that the last run read, and is as old as that run
MAX_FILES = 12  # more are worth a pool of processes
MAX_SIZE = 256 * 1024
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
    """A forked process. It needs no pool, whose modules would take longer to import than the files to parse."""

    def __init__(self, sources: Mapping[str, bytes]) -> None:
        self.sources = sources
        self._pipe, end = os.pipe()
        self._pid = os.fork()
        if not self._pid:
            try:
                for descriptor in (self._pipe, 0, 1, 2):  # whoever reads our output must not wait for this process
                    os.close(descriptor)
                import gc

                gc.disable()
                with open(end, "wb") as pipe:
                    marshal.dump([tuple(each) for each in parse_all(sources)], pipe)
            finally:
                os._exit(0)
        os.close(end)
        move_aside(self._pid)

    def wait(self) -> list[Parsed]:
        with open(self._pipe, "rb") as pipe:
            answer = pipe.read()
        has_failed = os.waitpid(self._pid, 0)[1] or not answer
        return [] if has_failed else [Parsed(*each) for each in marshal.loads(answer)]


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
    sources = {}
    with suppress(OSError, ValueError):
        last_run = os.stat(f"{CACHE_FOLDER}/{SOURCES}").st_mtime_ns
        for path in os.fsdecode(_read(f"{CACHE_FOLDER}/{SOURCES}")).split("\0"):
            with suppress(FileNotFoundError, NotADirectoryError):
                if os.stat(path).st_mtime_ns > last_run:
                    sources[path] = _read(path)
            if len(sources) > MAX_FILES:
                return None
        if sources and can_fork():
            return Ahead(sources)
    return None


def _read(path: str) -> bytes:
    if not stat.S_ISREG(os.stat(path).st_mode):  # opening a pipe would wait for ever
        return b""
    with open(path, "rb") as file:
        return file.read(MAX_SIZE)
