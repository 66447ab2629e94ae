"""Messages about the run itself. They go to standard error, so that standard output holds only the report."""

import sys


def tell(message: str) -> None:
    printable = "".join(char if char.isprintable() or char == "\n" else repr(char)[1:-1] for char in message)
    print(f"dagcheck: {printable}", file=sys.stderr)


def complain(message: str) -> None:
    tell(f"error: {message}")
