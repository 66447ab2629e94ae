"""Run the plan's parses, several at a time, each in a process of its own."""

from __future__ import annotations

import itertools
import select
from collections import Counter, deque
from collections.abc import Callable

from .child import Child, Launcher
from .parse import Job
from .protocol import Parse, Plan

_POLL_SECONDS = 0.02


def serve(plan: Plan, launch: Launcher, allowance: float, lifeline: int, send: Callable[[Parse], None]) -> None:
    """Return when all is done, or when dagcheck closes `lifeline`, as it does even if it is killed.

    A process is killed once it has taken `allowance` seconds more than the timeout.
    """
    waiting = deque(plan["files"])
    done: Counter[str] = Counter()
    running: list[Child] = []
    numbers = itertools.count()
    try:
        while waiting or running:
            has_room = bool(waiting) and len(running) < plan["jobs"]
            outputs = {child.output: child for child in running if not child.is_quiet}
            wait = 0 if has_room else _POLL_SECONDS if len(outputs) == len(running) else _POLL_SECONDS / 10
            readable, _, _ = select.select([lifeline, *outputs], [], [], wait)
            if lifeline in readable:
                return
            for descriptor in readable:
                outputs[descriptor].drain()
            if has_room:
                stem = f"{plan['scratch']}/{next(numbers)}"
                job = Job(waiting.popleft(), f"{stem}.json", f"{stem}.stack")
                running.append(Child(job, launch, plan["timeout"], allowance))
            for child in list(running):
                result = child.poll()
                if result is not None:
                    running.remove(child)
                    send(result)
                    # Repeats go to the back, so that a busy moment spoils one parse of a file and not all of them.
                    done[result["path"]] += 1
                    if result["outcome"] == "ok" and done[result["path"]] < plan["repeats"]:
                        waiting.append(result["path"])
    finally:
        for child in running:
            child.kill()
