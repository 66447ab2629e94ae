"""Parse in other processes what the evaluation is about to need, each module once.

It only saves time: whatever it leaves out is parsed on demand.
"""

from __future__ import annotations

import marshal
import posixpath
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from importlib import import_module

from dagcheck.analysis import workers
from dagcheck.analysis.forms import Forms
from dagcheck.project.files import Files
from dagcheck.syntax.form import Form

BATCH_SIZE = 40_000  # bytes of source


def prefetch(
    forms: Forms, files: Files, paths: Iterable[str], roots: Iterable[str], meanwhile: Callable[[], object]
) -> None:
    """Parse these files and the modules that they import. `meanwhile` runs while libcst loads elsewhere."""
    seen = set(paths)
    missing = [path for path in sorted(seen) if not forms.ready(files, path)]
    if not (processes := workers.processes_for(len(missing))):
        return
    from concurrent.futures import FIRST_COMPLETED, wait

    with workers.pool(processes, import_module, "dagcheck.syntax.parse") as pool:
        running = {pool.submit(workers.on_deep_stack, _parse, batch) for batch in _batches(files, missing)}
        meanwhile()
        while running:
            done, running = wait(running, return_when=FIRST_COMPLETED)
            wanted: set[str] = set()
            for path, plain in (parsed for future in done for parsed in future.result()):
                forms.add(files, path, lowered := Form.from_plain(marshal.loads(plain)))
                wanted.update(_imported(files, path, lowered, roots))
            missing = [path for path in sorted(wanted - seen) if not forms.ready(files, path)]
            seen |= wanted
            running |= {pool.submit(workers.on_deep_stack, _parse, batch) for batch in _batches(files, missing)}


def _batches(files: Files, paths: list[str]) -> Iterator[list[tuple[str, bytes]]]:
    batch, size = [], 0
    for path in paths:
        batch.append((path, files.source(path)))
        size += len(batch[-1][1])
        if size >= BATCH_SIZE or path == paths[-1]:
            yield batch
            batch, size = [], 0


def _parse(batch: list[tuple[str, bytes]]) -> list[tuple[str, bytes]]:
    from dagcheck.syntax.parse import parse

    parsed = []
    for path, content in batch:
        with suppress(ValueError):  # too deep for marshal
            parsed.append((path, marshal.dumps(parse(path, content).plain())))
    return parsed


def _imported(files: Files, path: str, lowered: Form, roots: Iterable[str]) -> Iterator[str]:
    """A guess at the project's files that a module's top-level imports lead to."""
    for module, level, members in lowered.outline.imports:
        parts = module.split(".") if module else []
        for root in ["/".join(path.split("/")[:-level])] if level else roots:
            for depth, names in enumerate([*([part] for part in parts), list(members)]):
                folder = posixpath.join(root, *parts[:depth])
                if files.kind(folder) != "folder":
                    break
                candidates = (posixpath.join(folder, name + end) for name in names for end in (".py", "/__init__.py"))
                yield from filter(files.kind, candidates)
