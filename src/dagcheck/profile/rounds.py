"""The order in which files are parsed, and how often."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence

from dagcheck.profile.comparison import FEWEST_ROUNDS, MOST_ROUNDS, Change, Round, total_of
from dagcheck.profile.results import Options
from dagcheck.profile.runner import Worker
from dagcheck.profile.worker.protocol import Parse
from dagcheck.records import NamedTuple

Advance = Callable[[int], None]


class Version:
    """The files of one DAG folder, in the working tree or in a commit, and their parses so far."""

    def __init__(self, worker: Worker, files: Collection[str]) -> None:
        self.worker = worker
        self.parses: dict[str, list[Parse]] = {path: [] for path in files}

    def is_working(self, path: str) -> bool:
        return path in self.parses and all(parse["outcome"] == "ok" for parse in self.parses[path][-1:])

    def collect(self) -> Parse:
        parse = self.worker.answer()
        self.parses[parse["path"]].append(parse)
        return parse


class Pair(NamedTuple):
    base: Version | None  # None if the commit has no such DAG folder
    now: Version


def repeat(version: Version, options: Options, advance: Advance) -> None:
    waiting, asked = deque(version.parses), 0
    while waiting or asked:
        while waiting and asked < 2 * options.jobs:
            version.worker.ask(waiting.popleft())
            asked += 1
        path, asked = version.collect()["path"], asked - 1
        left = options.repeats - len(version.parses[path])
        advance(1 if version.is_working(path) else 1 + left)
        # Repeats go to the back, so that a busy moment spoils one parse of a file and not all of them.
        if version.is_working(path) and left:
            waiting.append(path)


def alternate(pairs: Sequence[Pair], options: Options, advance: Advance) -> dict[str, Change]:
    """Parse both versions in turn, until the budget's verdict on each file and on their total is clear."""
    changes: dict[str, Change] = {}
    wanted: Collection[str] = {path for pair in pairs for version in pair if version for path in version.parses}
    for number in range(max(MOST_ROUNDS, options.repeats)):
        for pair in pairs:
            versions = [version for version in pair[:: -1 if number % 2 else 1] if version]
            files = sorted({path for version in versions for path in version.parses if path in wanted})
            for start in range(0, len(files), options.jobs):
                for version in versions:
                    batch = list(filter(version.is_working, files[start : start + options.jobs]))
                    for path in batch:
                        version.worker.ask(path)
                    for _ in batch:
                        version.collect()
                advance(len(files[start : start + options.jobs]))
        changes = {path: change for pair in pairs for path, change in _changes(pair, options.slowdown)}
        total = total_of(list(changes.values()), options.slowdown)
        if number + 1 >= max(FEWEST_ROUNDS, options.repeats) and (total is None or total.is_settled):
            wanted = {path for path, change in changes.items() if not change.is_settled}
        if not wanted:
            break
    return changes


def _changes(pair: Pair, allowed: float | None) -> Iterator[tuple[str, Change]]:
    for path in sorted({path for version in pair if version for path in version.parses}):
        having = [version for version in pair if version and path in version.parses]
        if all(version.is_working(path) for version in having):
            count = len(having[0].parses[path])
            base, now = (
                [parse["unqueued_seconds"] for parse in version.parses[path]] if version in having else [0] * count
                for version in pair
            )
            yield path, Change(list(map(Round, base, now)), allowed)
