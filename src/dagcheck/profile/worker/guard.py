"""Refuse connections, child processes and signals. This guards against accidents: it is no sandbox for hostile code."""

from __future__ import annotations

import ipaddress
import os
import socket
import sys
import time
from collections.abc import Iterator
from types import FrameType
from typing import Any, NoReturn

from . import kernel, sources
from .recorder import Recorder
from .redirect import OPENING_EVENTS, Redirector

_SENDS = frozenset({"socket.connect", "socket.sendto", "socket.sendmsg"})
_LOOKUPS = frozenset({"socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"})
_STARTS = frozenset({"subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.fork", "os.forkpty"})
_SIGNALS = frozenset({"os.kill", "os.killpg"})
_EVENTS = _SENDS | _LOOKUPS | _STARTS | _SIGNALS | OPENING_EVENTS
_ASK_ABOUT_THIS_MACHINE = frozenset({"ctypes", "platform", "uuid"})  # by running programs such as uname
# How native code words a connection that the kernel refused, or a name that it could not look up for that reason.
_NATIVE_REFUSALS = (
    os.strerror(kernel.REFUSED_CONNECTION),
    "failure in name resolution",
    "Could not contact DNS servers",
)


class Blocked(OSError):
    """An OSError, so that code takes it as it would take being offline."""


class Guard:
    def __init__(self, recorder: Recorder, files: Redirector) -> None:
        self._recorder = recorder
        self._files = files
        self._real_sleep = time.sleep
        self._refused_call: FrameType | None = None  # the library call, made by the project, that was last refused

    def install(self) -> None:
        sys.addaudithook(self._on_event)
        time.sleep = self._sleep  # type: ignore[assignment]

    def _sleep(self, seconds: float) -> None:
        """A client that backs off to try again would add a wait that the real parse does not have."""
        if self._refused_call is not None and self._refused_call in sources.library_frames():
            raise Blocked("dagcheck blocked this call, and its retry")
        self._real_sleep(seconds)

    def refuse(self, kind: str, target: str = "") -> NoReturn:
        self._recorder.intercept(kind, target, "blocked")
        frames = sources.library_frames()
        self._refused_call = frames[-1] if frames and not _is_importing(frames) else None
        raise Blocked(f"dagcheck blocked this {kind} call")

    def _on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _EVENTS:
            return
        if event in OPENING_EVENTS:
            if self._files.escapes(event, arguments, sys._getframe().f_back):
                self.refuse("file write", os.path.basename(os.fsdecode(arguments[0])))
        elif event in _SIGNALS:
            if self._signals_another_process(*arguments):
                self.refuse("signal")
        elif event in _STARTS:
            if self._project_starts_it():
                self.refuse("process", _program(arguments))
        elif event in _SENDS:
            address = arguments[1]
            if address is not None:
                self.refuse("network", ":".join(map(str, address[:2])) if isinstance(address, tuple) else str(address))
        elif not _resolves_locally(event, arguments[0]):
            self.refuse("network", os.fsdecode(arguments[0]))

    def _signals_another_process(self, process: int, signal: int) -> bool:
        """Signal 0 only asks whether it exists. A parse and all that it starts are one group."""
        is_project = self._recorder.parsing or sources.current_line() is not None
        return is_project and signal != 0 and (process < 0 or os.getpgid(process) != os.getpgid(0))

    def _project_starts_it(self) -> bool:
        """A library may run what it needs in order to load, as when it asks for git's version."""
        frames = sources.library_frames()
        if self._recorder.parsing or sources.current_line() is not None:
            asks = any(sources.package_of(frame) in _ASK_ABOUT_THIS_MACHINE for frame in frames)
            return not (asks or _is_importing(frames))
        return False


def _is_importing(frames: list[FrameType]) -> bool:
    return any(frame.f_code.co_name == "<module>" for frame in frames)


def _resolves_locally(event: str, host: str | bytes | None) -> bool:
    name = os.fsdecode(host or "localhost")
    try:
        return ipaddress.ip_address(name).is_loopback or event != "socket.gethostbyaddr"
    except ValueError:
        return name in ("localhost", socket.gethostname())


def _program(arguments: tuple[Any, ...]) -> str:
    """The program's name alone: its arguments, or a `NAME=value` before it, may hold a credential."""
    words = os.fsdecode(arguments[0]).split() if arguments else []
    return os.path.basename(words[0]) if words and "=" not in words[0] else ""


def causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def refused_natively(error: BaseException) -> bool:
    return any(words in str(cause) for cause in causes(error) for words in _NATIVE_REFUSALS)
