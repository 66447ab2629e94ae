"""Parse in other processes what the evaluation is about to need, each module once.

It only saves time: whatever it leaves out is parsed on demand.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from importlib import import_module

from dagcheck.analysis import workers
from dagcheck.analysis.forms import Forms
from dagcheck.project.files import Files
from dagcheck.project.finder import NOWHERE, Finder
from dagcheck.project.types import DagFolder
from dagcheck.syntax.ahead import Parsed, parse_all

BATCH_SIZE = 40_000  # bytes of source


@contextmanager
def prefetch(
    forms: Forms, files: Files, paths: Collection[str], folder: DagFolder, progress: Callable[[int, int], object]
) -> Iterator[bool]:
    """Parse these files and, if they are many, what they import. Yields whether the caller has time to spare."""
    missing = [path for path in sorted(paths) if not forms.has(files, path)]
    processes = workers.processes_for(len(missing))
    if processes < 2:
        yield bool(processes) and forms.start(files, missing)
        forms.finish(files, missing)
        return
    from concurrent.futures import FIRST_COMPLETED, wait

    finder = Finder(files.kind, files.names, folder.import_roots, dict(folder.packages))
    seen, total, count = set(paths), len(missing), 0
    with workers.pool(processes, import_module, "dagcheck.syntax.parse") as pool:
        running = {pool.submit(parse_all, batch) for batch in _batches(files, missing)}
        yield True
        while running:
            done, running = wait(running, return_when=FIRST_COMPLETED)
            wanted: set[str] = set()
            for parsed in (parsed for future in done for parsed in future.result()):
                forms.add(files, parsed)
                wanted.update(_imported(finder, parsed))
                count += 1
            missing = [path for path in sorted(wanted - seen) if not forms.has(files, path)]
            seen |= wanted
            running |= {pool.submit(parse_all, batch) for batch in _batches(files, missing)}
            progress(count, total := total + len(missing))


def _batches(files: Files, paths: list[str]) -> Iterator[dict[str, bytes]]:
    batch, size = {}, 0
    for path in paths:
        batch[path] = files.source(path)
        size += len(batch[path])
        if size >= BATCH_SIZE or path == paths[-1]:
            yield batch
            batch, size = {}, 0


def _imported(finder: Finder, parsed: Parsed) -> Iterator[str]:
    """The project's files that a module's top-level imports lead to."""
    for module, level, members in parsed.imports:
        if level:
            route = [finder.package("/".join(parsed.path.split("/")[:-level]))]
            for part in filter(None, module.split(".")):
                route.append(finder.child(route[-1].folder, part))
        else:
            route = finder.find(module, members) or [NOWHERE]
        route += [finder.child(route[-1].folder, member) for member in members]
        yield from (place.file for place in route if place.file)
