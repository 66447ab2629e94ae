"""`dagcheck server`: the language server, on standard input and output."""

from __future__ import annotations

import gc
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

    gc.set_threshold(100_000)  # at the default, walking the parsed project doubles the time of some checks
    server = create_server()
    # pygls closes its stream on `exit`, so it gets one of its own. A stray line of ours would corrupt the protocol.
    with open(sys.stdout.fileno(), "wb", closefd=False) as replies, redirect_stdout(sys.stderr):
        server.start_io(sys.stdin.buffer, replies)
    return server.exit_status
