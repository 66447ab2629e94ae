"""Which files and stack frames are the project's own."""

from __future__ import annotations

import functools
import os
import sys
import threading
from collections.abc import Iterable, Iterator
from types import FrameType

from .protocol import Line

WORKER_FOLDER = os.path.dirname(__file__)
_root = ""
_links: tuple[str, ...] = ()


def set_root(root: str, links: Iterable[str]) -> None:
    """`links` are other folders through which the project's files can be reached."""
    global _root, _links
    _root, _links = os.path.join(root, ""), tuple(os.path.join(link, "") for link in links)
    project_path.cache_clear()


def absolute(path: str) -> str:
    return os.path.normpath(os.path.join(_root, path))


@functools.cache
def project_path(filename: str) -> str | None:
    """The path from the root, or None for a file of Python, a library or dagcheck, even one kept under the root."""
    if filename.startswith(_links) and not filename.startswith(_root):
        filename = os.path.realpath(filename)
    filename_as_folder = os.path.join(os.path.abspath(filename), "")
    # Generated code has a name such as "<string>", and compiled code the relative path that it was built from.
    if not (os.path.isabs(filename) or os.path.exists(filename)) or not filename_as_folder.startswith(_root):
        return None
    for folder in (os.path.dirname(os.__file__), WORKER_FOLDER):
        if folder.startswith(_root) and filename.startswith(os.path.join(folder, "")):
            return None
    path = filename_as_folder[len(_root) : -1]
    return None if "site-packages" in path.split(os.sep) else path


def stack(frame: FrameType | None) -> Iterator[FrameType]:
    """This frame and its callers, innermost first."""
    while frame is not None:
        yield frame
        frame = frame.f_back


def stack_here() -> Iterator[FrameType]:
    return stack(sys._getframe(1))


def is_project(frame: FrameType) -> bool:
    return project_path(frame.f_code.co_filename) is not None


def is_worker(frame: FrameType) -> bool:
    return frame.f_code.co_filename.startswith(WORKER_FOLDER)


def innermost_line(frame: FrameType | None) -> Line | None:
    for caller in stack(frame):
        path = project_path(caller.f_code.co_filename)
        if path is not None:
            return path, caller.f_lineno or caller.f_code.co_firstlineno
    return None


def main_frame() -> FrameType | None:
    return sys._current_frames().get(threading.main_thread().ident or 0)


def current_line() -> Line | None:
    """The project's line that is running. A thread with none of its own works for the main thread."""
    return innermost_line(sys._getframe()) or innermost_line(main_frame())


def library_frames() -> list[FrameType]:
    """The frames between here and the project's code, innermost first, without the worker's."""
    frames = []
    for frame in stack_here():
        if is_project(frame):
            break
        if not is_worker(frame):
            frames.append(frame)
    return frames


def package_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]
