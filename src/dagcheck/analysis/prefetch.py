"""Parse in other processes what the evaluation is about to need, each module once.

It only saves time: whatever it leaves out is parsed on demand.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import cache, partial

from dagcheck.analysis import workers
from dagcheck.analysis.forms import Forms
from dagcheck.project.files import Files
from dagcheck.project.finder import NOWHERE, Finder
from dagcheck.project.types import DagFolder
from dagcheck.syntax.ahead import Parsed, parse_all

BATCH_SIZE = 32  # files; the first batches must last while the caller does its own work
# By the evaluation of nearly any project of this size.
_LOADED_LATE = (
    *(f"dagcheck.templates.{name}" for name in ("faults", "parsing", "references", "unrendered")),
    *("dagcheck.rules._crons", "dagcheck.rules._links", "dagcheck.syntax.storage", "subprocess"),
)


@contextmanager
def prefetch(
    forms: Forms, files: Files, paths: Collection[str], folder: DagFolder, progress: Callable[[int, int], object]
) -> Iterator[bool]:
    """Parse these files and, if they are many, what they import. Yields whether the caller has time to spare."""
    missing = [path for path in sorted(paths) if not forms.has(files, path)]
    processes = workers.processes_for(len(missing))
    if processes < 2:
        if processes:
            forms.start(files, missing)
        yield bool(missing) and forms.is_awaited
        forms.finish(files, missing)
        return
    finder = Finder(files.kind, files.names, folder.import_roots, dict(folder.packages))
    leads_to = cache(partial(_imported, finder))  # most imports are the same in many files
    queue, seen, total, count = deque(missing), set(paths), len(missing), 0
    with workers.crew(processes, files, ["dagcheck.syntax.parse"]) as crew:
        results = crew.deal(_parse, queue, BATCH_SIZE)
        yield True
        workers.import_once(_LOADED_LATE)
        for batch in results:
            for parsed, digest in batch:
                if digest == files.digest(parsed.path):  # else it was saved meanwhile
                    forms.add(files, parsed)
                wanted = {path for each in _imports(parsed) for path in leads_to(*each)} - seen
                seen |= wanted
                missing = [path for path in sorted(wanted) if not forms.has(files, path)]
                queue += missing
                total += len(missing)
            progress(count := count + len(batch), total)


def _parse(files: Files, paths: list[str]) -> list[tuple[Parsed, bytes | str]]:
    """Each with the digest of the content that was parsed."""
    return [(parsed, files.digest(parsed.path)) for parsed in parse_all({path: files.source(path) for path in paths})]


def _imports(parsed: Parsed) -> Iterator[tuple[str | None, str, tuple[str, ...]]]:
    for module, level, members in parsed.imports:
        yield "/".join(parsed.path.split("/")[:-level]) if level else None, module, members


def _imported(finder: Finder, package: str | None, module: str, members: tuple[str, ...]) -> list[str]:
    """The project's files that an import leads to. A relative one starts from the folder of a package."""
    if package is None:
        route = finder.find(module, members) or [NOWHERE]
    else:
        route = [finder.package(package)]
        for part in filter(None, module.split(".")):
            route.append(finder.child(route[-1].folder, part))
    route += [finder.child(route[-1].folder, member) for member in members]
    return [place.file for place in route if place.file]
