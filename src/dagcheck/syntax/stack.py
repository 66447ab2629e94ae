"""A thread with a deep stack."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable
from typing import Any, TypeVar

STACK_SIZE = 255 * 1024 * 1024  # the most that Windows allows; only what is used is committed
RECURSION_LIMIT = 30_000
_NAME = "dagcheck-deep-stack"
T = TypeVar("T")


def on_deep_stack(work: Callable[..., T], *arguments: Any) -> T:
    """libcst's parser and the evaluator both recurse as deep as the user's code nests."""
    if threading.current_thread().name == _NAME:
        return work(*arguments)
    outcome: list[Any] = []

    def run() -> None:
        try:
            outcome.extend((work(*arguments), None))
        except BaseException as error:
            outcome.extend((None, error))

    # Python 3.11 keeps frames in small chunks, and maps and unmaps one whenever a call crosses its end. One
    # oversized frame at the bottom leaves a large chunk for the rest, which saves a tenth of the evaluation.
    run.__code__ = run.__code__.replace(co_stacksize=70_000)
    sys.setrecursionlimit(max(sys.getrecursionlimit(), RECURSION_LIMIT))
    usual = threading.stack_size(STACK_SIZE)
    thread = threading.Thread(target=run, name=_NAME, daemon=True)
    thread.start()
    threading.stack_size(usual)
    thread.join()
    if outcome[1]:
        raise outcome[1]
    return outcome[0]  # type: ignore[no-any-return]
