"""Say why a parse did not finish, where, and whether the guard is the cause."""

from __future__ import annotations

import errno
import os
import traceback
from collections.abc import Iterable
from types import FrameType
from typing import NamedTuple

from . import blame, guard, sources
from .metadata import RefusedByAirflow
from .protocol import Line, Outcome
from .recorder import Recorder

_NEEDS_THE_PROCESSOR = "SUPERVISOR_COMMS"  # a call that only Airflow 3's own DAG processor can answer
_MISSING_PLUGIN_WORDS = ("is not registered", "Unknown priority strategy")
_PLUGINS_FOLDER = "AIRFLOW__CORE__PLUGINS_FOLDER"
# How native code and SQLite word a change that the guard refused.
_REFUSED_CHANGES = (os.strerror(errno.EACCES), "readonly database", "not authorized", "authorization denied")


class Failure(NamedTuple):
    outcome: Outcome
    message: str
    line: Line | None = None


def from_error(error: BaseException | str, recorder: Recorder, live: bool) -> Failure:
    """`error` is text if Airflow kept no exception."""
    if isinstance(error, str):
        return Failure("failed", error)
    message = f"{type(error).__name__}: {error}".removesuffix(": ")
    lines = _project_lines(traceback.walk_tb(error.__traceback__))
    if isinstance(error, SystemExit):
        message = f"exited while it was being imported ({message})"
    elif isinstance(error, EOFError) and "reading a line" in message:
        message = f"read standard input, which a DAG processor does not have ({message})"
    elif isinstance(error, SyntaxError) and (path := sources.project_path(error.filename or "<unknown>")):
        return Failure("failed", message, (path, error.lineno or 1))
    elif _PLUGINS_FOLDER not in os.environ and any(words in message for words in _MISSING_PLUGIN_WORDS):
        message = f"it needs a plugin, and the project has none; set {_PLUGINS_FOLDER}. {message}"
    is_guard = not isinstance(error, RefusedByAirflow) and (
        any(isinstance(cause, guard.Blocked) for cause in guard.causes(error))
        or _NEEDS_THE_PROCESSOR in message
        or (not live and (guard.refused_natively(error) or _is_refused_file(error, recorder)))
        or blame.made_up_led_to(error, recorder.made_up.copy(), recorder.inputs.copy())
    )
    return Failure("stopped" if is_guard else "failed", message, lines[-1] if lines else None)


def from_timeout(seconds: float, recorder: Recorder) -> Failure:
    frames = list(sources.stack(sources.main_frame()))[::-1]
    lines = _project_lines((frame, frame.f_lineno) for frame in frames)
    # Such as a loop that waits for a blocked service. A file that is just slow is not excused by its placeholders.
    is_waiting = any(calls > 1 and answer == "blocked" for (*_, answer), calls in recorder.interceptions.copy().items())
    made_up = recorder.made_up.copy()
    is_guard = is_waiting and not set(lines).isdisjoint(
        made_up | blame.spread_of(made_up, recorder.inputs.copy(), frames).conditional_lines
    )
    return Failure("stopped" if is_guard else "timeout", timeout_message(seconds), lines[-1] if lines else None)


def from_no_dags(recorder: Recorder) -> Failure | None:
    """For a DAG file that ran to its end and made nothing: its real work may have been passed over."""
    if not recorder.made_up:
        return None
    return Failure("stopped", "it made no DAG from the placeholders that it was given", min(recorder.made_up))


def timeout_message(seconds: float) -> str:
    return f"timed out: still running after {seconds:g} s"


def _project_lines(frames: Iterable[tuple[FrameType, int]]) -> list[Line]:
    return [(path, line) for frame, line in frames if (path := sources.project_path(frame.f_code.co_filename))]


def _is_refused_file(error: BaseException, recorder: Recorder) -> bool:
    """Native code sees only the real files: it can change none, and cannot find one that the parse wrote."""
    if any(sources.is_worker(frame) for frame, _ in list(traceback.walk_tb(error.__traceback__))[-1:]):
        return False  # Python's own file functions were served, so their errors are real
    message = str(error)
    return any(words in message for words in _REFUSED_CHANGES) or (
        isinstance(error, OSError) and any(os.path.basename(path) in message for path in recorder.changed_files)
    )
