"""`dagcheck server`: the language server, on standard input and output."""

from __future__ import annotations

import os
import sys
from contextlib import redirect_stdout
from importlib.util import find_spec

from dagcheck.cli.options import Parser
from dagcheck.errors import UsageError


def main(argv: list[str]) -> int:
    parser = Parser(prog="dagcheck server", description="Run the language server, on standard input and output.")
    parser.add_argument("--stdio", action="store_true", help="accepted because some clients always pass it")
    parser.parse_args(argv)
    if not find_spec("pygls"):
        raise UsageError("the language server needs the `server` extra; in the same environment, install 'pygls>=2'")
    from dagcheck.server.protocol import create_server

    # A reader of its own: a forked worker closes `sys.stdin`, and would wait for ever on a lock that a read holds.
    requests = os.fdopen(os.dup(sys.stdin.fileno()), "rb")
    replies = sys.stdout.buffer
    with redirect_stdout(sys.stderr):
        create_server().start_io(requests, replies)
    return 0
