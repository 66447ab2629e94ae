"""A child process and the pipes to it. Importing `multiprocessing` would take as long as checking a few files."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from types import ModuleType
from typing import Any

FORKS = sys.platform == "linux"  # on macOS, the system's own libraries may not survive it
_PROCESSOR_FIELD = 36  # of those after the command's name, as in proc_pid_stat(5)


class Pipes:
    """One end of a line for messages. The codec is `marshal` or `pickle`."""

    def __init__(self, source: int, sink: int, codec: ModuleType) -> None:
        self.descriptors = source, sink
        self._source, self._sink, self._codec = open(source, "rb"), open(sink, "wb"), codec  # noqa: SIM115

    def send(self, message: Any, /) -> None:
        self._sink.write(self._codec.dumps(message))
        self._sink.flush()

    def recv(self) -> Any:
        return self._codec.load(self._source)

    def fileno(self) -> int:
        return self._source.fileno()

    def close(self) -> None:
        with suppress(OSError), self._source:
            self._sink.close()


def both_ends(codec: ModuleType) -> tuple[Pipes, Pipes]:
    (their_source, our_sink), (our_source, their_sink) = os.pipe(), os.pipe()
    return Pipes(our_source, our_sink, codec), Pipes(their_source, their_sink, codec)


def fork(work: Callable[[], None]) -> int:
    """The id of a child that does the work, and then ends silently, whatever was raised."""
    if not (pid := os.fork()):
        try:
            work()
        finally:
            os._exit(0)
    _move_aside(pid)
    return pid


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _move_aside(pid: int) -> None:
    """Move a new child off this process's core, where it may otherwise wait some milliseconds for its turn."""
    with suppress(OSError), open("/proc/thread-self/stat", "rb") as status:
        core = int(status.read().rpartition(b")")[2].split()[_PROCESSOR_FIELD])
        os.sched_setaffinity(pid, (allowed := os.sched_getaffinity(0)) - {core})
        os.sched_setaffinity(pid, allowed)
