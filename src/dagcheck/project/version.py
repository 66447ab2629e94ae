"""Which Airflow the project runs on, and what is installed beside it."""

from __future__ import annotations

import re
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence

from dagcheck.errors import UsageError
from dagcheck.project.deployment import Deployment
from dagcheck.project.sources import format_of
from dagcheck.project.tree import Tree, read_hint
from dagcheck.project.types import Airflow, Pin, Python, Requirements

OLDEST, NEWEST = (2, 4), (3, 4)
UNKNOWN = Airflow(OLDEST, NEWEST, "")
MAJOR_RELEASES = {2: (OLDEST, (2, 11)), 3: ((3, 0), NEWEST)}
SAMPLE_SIZE = 16  # files of a DAG folder whose imports are read on every run
_OF_1 = rb"airflow\.(?:contrib|operators import|[\w.]*_(?:operator|hook|sensor) import)"
_OF_2 = rb"airflow\.(?:sdk|decorators|utils\.task_group|[\w.]*\.(?:python|bash|empty) import)"


def parse_version(text: str, where: str, source: str) -> Airflow:
    """A version that the user gave: "2.10", "2.10.5", or "3" for any Airflow 3."""
    match = re.fullmatch(r"([23])(?:\.(\d+)(?:\.\w+)?)?", text.strip())
    if not match:
        raise UsageError(f"{where}: `{text}` is not a version of Airflow 2 or 3; give one such as 2.10 or 3.1")
    if match[2] is None:
        return Airflow(*MAJOR_RELEASES[int(match[1])], source)
    version = (int(match[1]), int(match[2]))
    return Airflow(version, version, source)


def from_pins(deployment: Deployment) -> Airflow | None:
    """The exact releases that files name, or else the first range. One that we know comes before one too old."""
    pins = [Airflow(*span, path) for path, span in deployment.airflow.items()]
    # Which of the files in other subfolders is in use cannot be told, so all that they name remains possible.
    if distant := spanning(
        [Airflow(*span, path) for path, span in deployment.distant_airflow.items() if span[0][0] > 1]
    ):
        pins.append(distant)
    # Installing a package that needs a later release replaces the one that an image or an old list has.
    floor = max((oldest for oldest, newest in deployment.airflow.values() if oldest != newest), default=(2, 0))
    best = min(pins, key=lambda pin: (pin.newest < max(floor, (2, 0)), pin.oldest != pin.newest), default=None)
    if best is None or best.oldest != best.newest:
        return best
    # Of two files that disagree, either may be stale or only for a developer, unless an image agrees with a list.
    spans = {**deployment.airflow, **deployment.distant_airflow}
    agreeing = {format_of(path) for path, span in spans.items() if span == best[:2]}
    least = best.oldest if "dockerfile" in agreeing and agreeing & {"lock", "requirements"} else max(floor, OLDEST)
    lowest = dict.fromkeys(deployment.pulling, max(floor, OLDEST))  # what they name runs, whatever is built elsewhere
    exact = [best.oldest, *(old for path, (old, new) in spans.items() if old == new >= lowest.get(path, least))]
    return best._replace(oldest=min(exact), newest=max(exact))


def spanning(pins: Sequence[Airflow | None]) -> Airflow | None:
    """The releases from the oldest of these to the newest, if all are known."""
    known = [pin for pin in pins if pin]
    if not known or len(known) < len(pins):
        return None
    return min(known)._replace(newest=max(pin.newest for pin in known))


def from_imports(tree: Tree, folders: Sequence[Sequence[str]], pinned: Airflow) -> Airflow | None:
    """Airflow 3, if the pins leave that open and each DAG folder has a file that needs it, or if most files do."""
    if not folders or pinned.oldest >= (3, 0):
        return None
    if pinned.newest >= (3, 0):
        is_needed = all(any(_needs_sdk(read_hint(tree, name)) for name in files) for files in folders)
        return Airflow((3, 0), pinned.newest, "imports") if is_needed else None
    is_needed = all(_mostly_needs_sdk(tree, files) for files in folders)
    return Airflow((3, 0), NEWEST, "imports") if is_needed else None


def is_written_for_1(sources: Sequence[bytes]) -> bool:
    """Whether the code imports from Airflow 1's modules, which Airflow 2 kept only in part, more than from its own."""
    old, new = (sum(bool(re.search(pattern, source)) for source in sources) for pattern in (_OF_1, _OF_2))
    return old > 3 * new


def heads_of(tree: Tree, files: Sequence[str]) -> Iterator[bytes]:
    """How a sample of these files begin."""
    return (read_hint(tree, name, 4096) for name in files[:: len(files) // SAMPLE_SIZE + 1])


def _mostly_needs_sdk(tree: Tree, files: Sequence[str]) -> bool:
    """A few such files are mistakes. A sample keeps the usual answer, no, cheap."""
    if not any(map(_needs_sdk, heads_of(tree, files))):
        return False
    verdicts = [_needs_sdk(content) for name in files if b"from airflow" in (content := read_hint(tree, name))]
    return sum(verdicts) > max(len(verdicts) / 2, 2)


def _needs_sdk(content: bytes) -> bool:
    """An indented import may have a fallback."""
    statement = rb"(?m)^(?:from|import) airflow\.sdk\b"
    return b"airflow.sdk" in content and re.search(statement, content.removeprefix(BOM_UTF8)) is not None


def supported(airflow: Airflow) -> Airflow:
    """The releases to check for. A pin that is too old is often stale, so any later Airflow 2 remains possible."""
    newest = MAJOR_RELEASES[2][1] if airflow.newest < OLDEST else airflow.newest
    return Airflow(max(airflow.oldest, (2, 0)), newest, airflow.source, may_be_1=airflow.newest < (2, 0))


def warnings_about(airflow: Airflow, checked: Airflow) -> Iterator[str]:
    if airflow.newest < (3, 0) <= checked.oldest:
        yield (
            f"{airflow.source} gives Airflow {airflow.newest[0]}, but most files import `airflow.sdk`, so they are "
            "checked for Airflow 3; correct that file, or name your release in the `airflow-version` setting"
        )
    elif checked.may_be_1 and not checked.source:
        yield (
            "no file names a release, and the imports are mostly those of Airflow 1, so Airflow's own names and "
            "keywords are not checked; name your release in the `airflow-version` setting"
        )
    elif airflow.newest < OLDEST:
        yield (
            "{} gives Airflow {}.{}, but dagcheck is made for {}.{} and later, so ".format(
                airflow.source, *airflow.newest, *OLDEST
            )
            + "some findings may not hold; if you run a later release, name it in the `airflow-version` setting"
        )


def requirements_of(deployment: Deployment, nearer: Sequence[Deployment], airflow: Airflow) -> Requirements:
    """A pin counts only if it is for every DAG folder. `nearer` are the files that only some of them have."""
    names = tuple(sorted({name for each in (deployment, *nearer) for name in each.names}))
    pinned = from_pins(deployment)
    is_disputed = False  # the pins are for one major release, and the project may run on the other
    if pinned and len(own := set(deployment.airflow.get(pinned.source, ()))) == 1:
        is_disputed = {airflow.oldest[0], airflow.newest[0]} != {own.pop()[0]}
    is_stale = is_disputed or (pinned and pinned.newest < OLDEST <= airflow.newest)
    if pinned and (is_stale or pinned.newest < airflow.oldest or airflow.newest < pinned.oldest):
        return Requirements(names=names)  # another Airflow is asked about, as before an upgrade, and the pins will move
    # An image and a developer's own Python may differ, and then either may be the one that runs.
    exact = [oldest for oldest, newest in deployment.python if oldest == newest]
    python = Python(min(exact), max(exact)) if exact else Python(*deployment.python[0]) if deployment.python else None
    pins = (
        Pin(name, pin)
        for name, pin in deployment.pins.items()
        if all(each.pins.get(name) == pin for each in nearer if name in each.names)
    )
    return Requirements(tuple(sorted(pins)), names, python)
