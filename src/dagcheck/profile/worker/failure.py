"""Say why a parse did not finish, where, and whether the guard is the cause."""

from __future__ import annotations

import os
import traceback
from collections.abc import Iterable
from types import FrameType
from typing import NamedTuple

from . import blame, guard, sources
from .metadata import RefusedByAirflow
from .placeholder import MARK
from .protocol import Line, Outcome
from .recorder import Recorder

# A placeholder, or a call that only Airflow 3's own DAG processor can answer, such as an XCom read.
_GUARD_WORDS = (MARK, "SUPERVISOR_COMMS")
_MISSING_PLUGIN_WORDS = ("is not registered", "Unknown priority strategy")
_PLUGINS_FOLDER = "AIRFLOW__CORE__PLUGINS_FOLDER"


class Failure(NamedTuple):
    outcome: Outcome
    message: str
    line: Line | None = None


def from_error(error: BaseException | str, recorder: Recorder, live: bool) -> Failure:
    """`error` is text if Airflow rejected a DAG after the file had run."""
    if isinstance(error, str):
        if _PLUGINS_FOLDER not in os.environ and any(words in error for words in _MISSING_PLUGIN_WORDS):
            return Failure("stopped", f"it needs a plugin, and the project has none; set {_PLUGINS_FOLDER}. {error}")
        is_guard = bool(recorder.made_up) and "Cycle" not in error
        return Failure("stopped" if is_guard else "failed", error)
    message = f"{type(error).__name__}: {error}".removesuffix(": ")
    lines, running = _project_stack(traceback.walk_tb(error.__traceback__))
    if isinstance(error, SystemExit):
        message = f"exited while it was being imported ({message})"
    elif isinstance(error, EOFError) and "reading a line" in message:
        message = f"read standard input, which a DAG processor does not have ({message})"
    elif isinstance(error, SyntaxError) and (path := sources.project_path(error.filename or "<unknown>")):
        return Failure("failed", message, (path, error.lineno or 1))
    is_guard = not isinstance(error, RefusedByAirflow) and (
        any(isinstance(cause, guard.Blocked) for cause in guard.causes(error))
        or any(word in message for word in _GUARD_WORDS)
        or (not live and guard.refused_natively(error))
        or (not isinstance(error, ImportError) and _rests_on_made_up(lines, running, recorder))
    )
    return Failure("stopped" if is_guard else "failed", message, lines[-1] if lines else None)


def from_timeout(seconds: float, recorder: Recorder) -> Failure:
    frames = reversed(list(sources.stack(sources.main_frame())))
    lines, running = _project_stack((frame, frame.f_lineno) for frame in frames)
    # Such as a loop that waits for a blocked service. A file that is just slow is not excused by its placeholders.
    is_waiting = any(calls > 1 and answer == "blocked" for (*_, answer), calls in recorder.interceptions.copy().items())
    is_guard = is_waiting and _rests_on_made_up(lines, running, recorder)
    return Failure("stopped" if is_guard else "timeout", timeout_message(seconds), lines[-1] if lines else None)


def timeout_message(seconds: float) -> str:
    return f"timed out: still running after {seconds:g} s"


def _project_stack(frames: Iterable[tuple[FrameType, int]]) -> tuple[list[Line], set[str]]:
    lines, functions = [], set()
    for frame, line in frames:
        path = sources.project_path(frame.f_code.co_filename)
        if path is not None:
            lines.append((path, line))
            functions.add(frame.f_code.co_name)
    return lines, functions


def _rests_on_made_up(lines: list[Line], running: set[str], recorder: Recorder) -> bool:
    if not recorder.made_up:
        return False
    return not lines or blame.depends_on(lines, running, recorder.made_up.copy(), recorder.inputs.copy())
