"""Run the parses that dagcheck asks for, several at a time, each in a process of its own."""

from __future__ import annotations

import itertools
import json
import os
import select
from collections import deque
from collections.abc import Callable

from .child import Child, Launcher
from .parse import Job
from .protocol import Parse, Plan

_POLL_SECONDS = 0.02


def serve(plan: Plan, launch: Launcher, allowance: float, lifeline: int, send: Callable[[Parse], None]) -> None:
    """Parse each file named on `lifeline` until an empty line, or until it closes, as it does if dagcheck is killed.

    A process is killed once it has taken `allowance` seconds more than the timeout.
    """
    waiting: deque[str] = deque()
    unfinished_request = b""
    running: list[Child] = []
    numbers = itertools.count()
    try:
        while True:
            has_room = bool(waiting) and len(running) < plan["jobs"]
            outputs = {child.output: child for child in running if not child.is_quiet}
            wait = 0 if has_room else _POLL_SECONDS if len(outputs) == len(running) else _POLL_SECONDS / 10
            readable, _, _ = select.select([lifeline, *outputs], [], [], wait if waiting or running else None)
            if lifeline in readable:
                if not (received := os.read(lifeline, 1 << 16)):
                    return
                *requests, unfinished_request = (unfinished_request + received).split(b"\n")
                if b"" in requests:
                    return
                waiting.extend(map(json.loads, requests))
            for descriptor in outputs.keys() & readable:
                outputs[descriptor].drain()
            if has_room:
                stem = f"{plan['scratch']}/{next(numbers)}"
                job = Job(waiting.popleft(), f"{stem}.json", f"{stem}.stack", f"{stem}.files")
                running.append(Child(job, launch, plan["timeout"], allowance))
            for child in list(running):
                result = child.poll()
                if result is not None:
                    running.remove(child)
                    send(result)
    finally:
        for child in running:
            child.kill()
