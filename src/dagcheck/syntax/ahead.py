"""Parse in another process, while this one gets on with its own imports.

Importing libcst is half of a check after one edit. This only saves time: a result is used if it is for the very content
that is wanted, and whatever is missing is parsed on demand.
"""

from __future__ import annotations

import gc
import marshal
import os
import sys
from collections.abc import Mapping
from contextlib import closing, suppress

from dagcheck.forking import FORKS, Pipes, both_ends, cores, fork
from dagcheck.records import NamedTuple

_SIGKILL = 9  # the `signal` module takes long to import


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
    """A process that begins on some files, and then stays to parse any others, so that libcst is loaded once."""

    def __init__(self, sources: dict[str, bytes]) -> None:
        self._sources = sources
        self._owner: int | None = os.getpid()  # its pipes are not for a process that is forked later
        self._line, theirs = both_ends(marshal)
        self._first: list[Parsed] | None = None
        with closing(theirs):
            self._pid = fork(lambda: _begin(theirs, self._line)) if FORKS else _spawn(*theirs.descriptors)
        with suppress(BrokenPipeError):
            self._line.send(sources)

    @property
    def is_open(self) -> bool:
        return self._owner == os.getpid()

    @property
    def is_busy(self) -> bool:
        from select import select

        return self.is_open and self._first is None and not select([self._line], [], [], 0)[0]

    def parse(self, sources: Mapping[str, bytes]) -> list[Parsed]:
        """Nothing if the process has died."""
        try:
            if self._first is None:
                self._first = self._receive()
            ready = {each.path: each for each in self._first if sources.get(each.path) == self._sources[each.path]}
            if not (rest := {path: content for path, content in sources.items() if path not in ready}):
                return [*ready.values()]
            self._line.send(rest)
            return [*ready.values(), *self._receive()]
        except (EOFError, OSError):
            self.close()
            return []

    def close(self, is_last_act: bool = False) -> None:
        """A process that is about to end need not wait for this one to be cleared away."""
        if self.is_open:
            self._owner = None
            with suppress(OSError), closing(self._line):
                os.kill(self._pid, _SIGKILL)
                os.waitpid(self._pid, os.WNOHANG if is_last_act else 0)

    def _receive(self) -> list[Parsed]:
        return [Parsed(*each) for each in self._line.recv()]


def can_go_ahead() -> bool:
    return os.name == "posix" and cores() > 1


def _begin(line: Pipes, parents_end: Pipes) -> None:
    parents_end.close()
    for descriptor in {0, 1, 2}.difference(line.descriptors):  # whoever reads our output must not wait for it
        with suppress(OSError):
            os.close(descriptor)
    _serve(line)


def _spawn(source: int, sink: int) -> int:
    """Python is isolated, and given our own path, so that it imports nothing from the working directory."""
    program = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import main; main()"
    streams = [(os.POSIX_SPAWN_DUP2, source, 0), (os.POSIX_SPAWN_DUP2, sink, 1)]
    silence = os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0
    command = [sys.executable, "-I", "-S", "-c", program, *sys.path]
    return os.posix_spawn(sys.executable, command, os.environ, file_actions=[*streams, silence])


def main() -> None:
    _serve(Pipes(0, 1, marshal))


def _serve(line: Pipes) -> None:
    """Until the parent is gone."""
    gc.disable()
    while True:
        line.send([tuple(each) for each in parse_all(line.recv())])
