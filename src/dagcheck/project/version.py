"""Which Airflow the project runs on, and what is installed beside it."""

from __future__ import annotations

import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Sequence

from dagcheck.errors import UsageError
from dagcheck.project.deployment import Deployment
from dagcheck.project.tree import Tree, read_hint
from dagcheck.project.types import Airflow, Pin, Python, Requirements

OLDEST, NEWEST = (2, 4), (3, 4)
UNKNOWN = Airflow(OLDEST, NEWEST, "")
MAJOR_RELEASES = {2: (OLDEST, (2, 11)), 3: ((3, 0), NEWEST)}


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
    """The first exact release that a file names, or else the first range. One that we know comes before one too old."""
    pins = [Airflow(*span, path) for path, span in deployment.airflow.items()]
    # Which of the files in other subfolders is in use cannot be told, so all that they name remains possible.
    if distant := spanning(
        [Airflow(*span, path) for path, span in deployment.distant_airflow.items() if span[0][0] > 1]
    ):
        pins.append(distant)
    # Installing a package that needs a later release replaces the one that an image or an old list has.
    floor = max((oldest for oldest, newest in deployment.airflow.values() if oldest != newest), default=(2, 0))
    return min(pins, key=lambda pin: (pin.newest < max(floor, (2, 0)), pin.oldest != pin.newest), default=None)


def spanning(pins: Sequence[Airflow | None]) -> Airflow | None:
    """The releases from the oldest of these to the newest, if all are known."""
    known = [pin for pin in pins if pin]
    if not known or len(known) < len(pins):
        return None
    return min(known)._replace(newest=max(pin.newest for pin in known))


def from_imports(tree: Tree, folders: Sequence[Iterable[str]]) -> Airflow | None:
    """Airflow 3, if every DAG folder has a file that needs it. An indented import may have a fallback."""

    def needs_sdk(name: str) -> bool:
        content = read_hint(tree, name).removeprefix(BOM_UTF8)
        return b"airflow.sdk" in content and re.search(rb"(?m)^(?:from|import) airflow\.sdk\b", content) is not None

    if folders and all(any(map(needs_sdk, files)) for files in folders):
        return Airflow(*MAJOR_RELEASES[3], "imports")
    return None


def supported(airflow: Airflow) -> Airflow:
    """The releases to check for. A pin that is too old is often stale, so any later Airflow 2 remains possible."""
    newest = MAJOR_RELEASES[2][1] if airflow.newest < OLDEST else airflow.newest
    return Airflow(max(airflow.oldest, (2, 0)), newest, airflow.source, may_be_1=airflow.newest < (2, 0))


def warnings_about(airflow: Airflow) -> Iterator[str]:
    if airflow.newest < OLDEST:
        yield (
            "{} gives Airflow {}.{}, but dagcheck is made for {}.{} and later, so ".format(
                airflow.source, *airflow.newest, *OLDEST
            )
            + "some findings may not hold; if you run a later release, name it in the `airflow-version` setting"
        )


def requirements_of(deployment: Deployment, of_each_folder: Iterable[Deployment], airflow: Airflow) -> Requirements:
    """A pin counts only if it is for every DAG folder."""
    names = tuple(sorted({name for each in (deployment, *of_each_folder) for name in each.names}))
    pinned = from_pins(deployment)
    is_stale = pinned and pinned.newest < OLDEST <= airflow.newest
    if pinned and (is_stale or pinned.newest < airflow.oldest or airflow.newest < pinned.oldest):
        return Requirements(names=names)  # another Airflow is asked about, as before an upgrade, and the pins will move
    # An image and a developer's own Python may differ, and then either may be the one that runs.
    exact = [oldest for oldest, newest in deployment.python if oldest == newest]
    python = Python(min(exact), max(exact)) if exact else Python(*deployment.python[0]) if deployment.python else None
    return Requirements(tuple(sorted(map(Pin._make, deployment.pins.items()))), names, python)
