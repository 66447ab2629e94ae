"""The command line. Each command is a module with a `main` function, imported only when it is run."""

from __future__ import annotations

import gc
import io
import os
import sys
from importlib import import_module

from dagcheck.cli.console import complain
from dagcheck.cli.head_start import head_start
from dagcheck.errors import UsageError

COMMANDS = ("check", "dags", "changes", "explain", "profile", "server")
INTERRUPTED, PIPE_CLOSED = 130, 141  # what a shell reports for SIGINT and SIGPIPE


def run() -> None:
    """The `dagcheck` command."""
    status = main()
    # Taking the interpreter apart would add a tenth to a short check. Spawned workers and other commands need it done.
    if sys.platform == "linux" and not any(f"{__name__}.{command}" in sys.modules for command in COMMANDS[3:]):
        os._exit(status)
    sys.exit(status)


def main(argv: list[str] | None = None) -> int:
    """Run a command, and return 0 if all is well, 1 for findings, or 2 if it could not run."""
    is_whole_process = argv is None
    argv = sys.argv[1:] if argv is None else argv
    command, *arguments = argv if argv and argv[0] in COMMANDS else ["check", *argv]
    if sys.stdout is None:
        complain("standard output is closed")
        return 2
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a file's name need not be text in any encoding
    try:
        try:
            is_usual = command == "check" and is_whole_process and "--no-cache" not in argv
            status = _check(arguments) if is_usual else _run(command, arguments)
        finally:
            sys.stdout.flush()
    except UsageError as error:
        complain(str(error))
        return 2
    except BrokenPipeError:
        # Python flushes once more as it exits, and would complain then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except KeyboardInterrupt:
        return INTERRUPTED
    except OSError as error:
        complain(str(error))
        return 2
    except Exception:
        # Left alone, Python would exit with 1, which means findings.
        sys.excepthook(*sys.exc_info())
        complain("this is a fault in dagcheck, and the run is incomplete; please report it with the lines above")
        return 2
    return status


def _run(command: str, *arguments: object) -> int:
    status: int = import_module(f"{__name__}.{command}").main(*arguments)
    return status


def _check(argv: list[str]) -> int:
    """With what the last run has left, and before more is imported."""
    gc.disable()
    if ahead := head_start():
        try:
            return _run("check", argv, ahead)
        finally:
            ahead.close(is_last_act=True)
    from dagcheck.cli.replay import LastRun

    status = LastRun(argv).replay()
    return _run("check", argv) if status is None else status
