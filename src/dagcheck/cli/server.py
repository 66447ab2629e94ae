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
    replies = sys.stdout.buffer
    with redirect_stdout(sys.stderr):  # a stray line would corrupt the protocol
        create_server().start_io(sys.stdin.buffer, replies)
    return 0
