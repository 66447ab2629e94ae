"""Start worker processes, each with a line to this one."""

from __future__ import annotations

import gc
import os
import pickle
import select
import signal
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from importlib import import_module
from typing import Any, Protocol

from dagcheck.forking import Pipes, both_ends, fork


class Line(Protocol):
    """It raises EOFError or OSError once the other end is gone, or UnpicklingError if that was in mid-message."""

    def send(self, message: Any, /) -> None: ...
    def recv(self) -> Any: ...
    def fileno(self) -> int: ...
    def close(self) -> None: ...


Main = Callable[[Line], None]  # what each process runs once it has imported the modules; it must end when its line does


def with_news(lines: Collection[Line]) -> list[Line]:
    """Wait for some of these to have a message. None may have had more than one since it was last read."""
    if all(isinstance(line, Pipes) for line in lines):
        poll = select.poll()
        for line in lines:
            poll.register(line, select.POLLIN)
        ready = dict(poll.poll())
        return [line for line in lines if line.fileno() in ready]
    from multiprocessing.connection import wait

    return wait(lines)  # type: ignore[arg-type, return-value]


def _prepare(modules: Collection[str]) -> None:
    # Ctrl-C ends it at once and silently; the parent has the last word.
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    gc.disable()
    for name in modules:
        import_module(name)
    gc.freeze()  # looking at what it shares with its parent would copy that memory


@contextmanager
def forked(count: int, main: Main, modules: Collection[str]) -> Iterator[list[Line]]:
    """The first process imports the modules and then forks the others, while this one is free to do something else."""
    ours, theirs = zip(*(both_ends(pickle) for _ in range(count)), strict=True)

    def first() -> None:
        _close(ours)
        _prepare(modules)
        _run_on_each(theirs, main)

    with _child(first):
        _close(theirs)
        try:
            yield [*ours]
        finally:
            _close(ours)


def _run_on_each(lines: Sequence[Line], main: Main) -> None:
    """On the first in this process, and on the others in its descendants. Each line stays open in only one of them."""
    own, *others = lines

    def pass_on() -> None:
        own.close()
        _run_on_each(others, main)

    with _child(pass_on) if others else nullcontext(), closing(own):
        _close(others)
        main(own)


@contextmanager
def _child(work: Callable[[], None]) -> Iterator[None]:
    pid = fork(work)
    try:
        yield
    finally:
        with suppress(ChildProcessError):  # whoever started us may have had children cleared away unasked
            os.waitpid(pid, 0)


@contextmanager
def spawned(count: int, main: Main, modules: Collection[str]) -> Iterator[list[Line]]:
    from multiprocessing import get_context

    context = get_context("spawn")
    ours: list[Line] = []
    with ExitStack() as running:
        try:
            for _ in range(count):
                our_end, their_end = context.Pipe()
                ours.append(our_end)
                with their_end:
                    process = context.Process(target=_begin, args=(main, modules, their_end))
                    process.start()
                running.callback(process.join)
            yield ours
        finally:
            _close(ours)


def _begin(main: Main, modules: Collection[str], line: Line) -> None:
    _prepare(modules)
    main(line)


def _close(lines: Sequence[Line]) -> None:
    for line in lines:
        line.close()
