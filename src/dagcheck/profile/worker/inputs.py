"""Note the project's files and folders, and the environment variables, that a parse reads, for `--skip-unchanged`."""

from __future__ import annotations

import itertools
import os
import sys
from typing import Any

from . import sources
from .recorder import Recorder

_EVENTS = frozenset({"open", "os.listdir", "os.scandir"})
_SCAN_IMPORT_ROOTS = frozenset({"importlib", "importlib_metadata", "pkg_resources"})


def watch(recorder: Recorder) -> None:
    def on_event(event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _EVENTS or not isinstance(arguments[0], (str, os.PathLike)):
            return
        if event == "open":
            if arguments[2] & os.O_WRONLY:
                return
        elif any(sources.package_of(frame) in _SCAN_IMPORT_ROOTS for frame in sources.library_frames()):
            return  # or a new DAG file would count as a change to all the others
        path = sources.project_path(os.path.abspath(os.fsdecode(arguments[0])))
        if path is not None:
            recorder.inputs.add(path)

    def get_variable(environment: Any, name: str) -> Any:
        # The fourth frame is the caller of `os.getenv`.
        if environment is os.environ and any(map(sources.is_project, itertools.islice(sources.stack_here(), 4))):
            recorder.environment.add(name)
        return real_get_variable(environment, name)

    sys.addaudithook(on_event)
    real_get_variable = os._Environ.__getitem__
    os._Environ.__getitem__ = get_variable  # type: ignore[method-assign, assignment]
