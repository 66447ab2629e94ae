"""Which Airflow the project runs on."""

from __future__ import annotations

import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Sequence
from posixpath import join

from dagcheck.errors import UsageError
from dagcheck.project.tree import Tree, names_in, read_hint, read_text
from dagcheck.project.types import Airflow, DagFolder, Version

OLDEST, NEWEST = (2, 4), (3, 3)
UNKNOWN = Airflow(OLDEST, NEWEST, "")
MAJOR_RELEASES = {2: (OLDEST, (2, 11)), 3: ((3, 0), NEWEST)}

# Astro Runtime's major version to the Airflow 2 minor version inside it. From Airflow 3 on, the tag gives the version.
ASTRO_RUNTIMES = {6: 4, 7: 5, 8: 6, 9: 7, 10: 8, 11: 9, 12: 10, 13: 11}

# The files that may name a version, most trusted first, and the subfolders that hold more of them.
PIN_FILES = r"(.*\.lock)|((?:.*requirements|constraints).*\.(?:txt|in))|(pyproject\.toml|setup\.(?:py|cfg)|Pipfile)"
IMAGE_FILES = r"(.*Dockerfile.*)|((?:docker-)?compose.*\.ya?ml|.*\.tf)"
PIN_FOLDERS = ("requirements", "docker", ".github")

# A requirement, a Poetry or Pipfile entry, or a lock file's entry; each is followed by its version specifiers.
REQUIREMENT = (
    r"""apache[-_]airflow(?:-core)?(?:\s*\[[^\]]*\])?"""
    r"""(?:"\s+version = "|"?\s*=\s*(?:\{[^}]*?version\s*=\s*)?["']|[ (]*(?=[=~<>]))([-\w.*,=~^<>! ]+)"""
)
# The official image, Cloud Composer, the constraints URL that MWAA requires, a build argument, and Astro Runtime.
IMAGE = (
    r"(?:apache/airflow:(?:slim-)?|composer-[\w.]+-airflow-|/constraints-(?=[\d.]+/)|AIRFLOW_VERSION\W{1,6}"
    r"|/runtime:(?=\d\.\d+-))(?P<major>[23])\.(?P<minor>\d+)|astro-runtime:(?P<astro>\d+)\."
)


def parse_version(text: str, where: str, source: str) -> Airflow:
    """A version that the user gave: "2.10", "2.10.5", or "3" for any Airflow 3."""
    match = re.fullmatch(r"([23])(?:\.(\d+)(?:\.\w+)?)?", text.strip())
    if not match:
        raise UsageError(f"{where}: `{text}` is not a version of Airflow 2 or 3; give one such as 2.10 or 3.1")
    if match[2] is None:
        return Airflow(*MAJOR_RELEASES[int(match[1])], source)
    version = (int(match[1]), int(match[2]))
    return Airflow(version, version, source)


def from_pins(tree: Tree, homes: Iterable[str]) -> Airflow | None:
    """The first exact release that a file in these folders names, or else the first range of releases."""
    first_range = None
    for name in _pin_files(tree, homes):
        for oldest, newest in _pins(read_text(tree, name)):
            if oldest == newest:
                return Airflow(oldest, newest, name)
            if (oldest, newest) != (OLDEST, NEWEST):
                first_range = first_range or Airflow(oldest, newest, name)
    return first_range


def from_imports(tree: Tree, folders: Sequence[DagFolder]) -> Airflow | None:
    """Airflow 3, if every DAG folder has a file that needs it. An indented import may have a fallback."""

    def needs_sdk(name: str) -> bool:
        content = read_hint(tree, name).removeprefix(BOM_UTF8)
        return b"airflow.sdk" in content and re.search(rb"(?m)^(?:from|import) airflow\.sdk\b", content) is not None

    if folders and all(any(map(needs_sdk, folder.files)) for folder in folders):
        return Airflow(*MAJOR_RELEASES[3], "imports")
    return None


def _pin_files(tree: Tree, homes: Iterable[str]) -> Iterator[str]:
    for home in homes:
        ranked = []
        for depth, subfolder in enumerate(("", *PIN_FOLDERS)):
            folder = join(home, subfolder)
            for name in names_in(tree, folder):
                prefix = "requirements-" if subfolder == "requirements" else ""
                if match := re.fullmatch(f"{PIN_FILES}|{IMAGE_FILES}", prefix + name):
                    # The shortest name first: requirements.txt before requirements-dev.txt.
                    is_for_development = bool(re.search("dev|test|local", name))
                    ranked.append((match.lastindex, is_for_development, depth, len(name), join(folder, name)))
        yield from (entry[-1] for entry in sorted(ranked))


def _pins(text: str) -> Iterator[tuple[Version, Version]]:
    def is_comment(match: re.Match[str]) -> bool:
        return "#" in text[text.rfind("\n", 0, match.start()) + 1 : match.start()]

    for match in re.finditer(REQUIREMENT, text) if "apache" in text else ():
        if not is_comment(match) and (allowed := _allowed_by(match[1])):
            yield allowed
    if "[[package]]" in text:  # a lock file: it is long, and names no image
        return
    for match in re.finditer(IMAGE, text):
        if is_comment(match):
            continue
        if match["major"]:
            version = (int(match["major"]), int(match["minor"]))
            yield version, version
        elif minor := ASTRO_RUNTIMES.get(int(match["astro"])):
            yield (2, minor), (2, minor)


def _allowed_by(specifiers: str) -> tuple[Version, Version] | None:
    """The oldest and newest releases that specifiers such as ">=2.9,<3" allow."""
    oldest, newest = OLDEST, NEWEST
    for operator, major_text, minor_text, patch in re.findall(
        r"([=~^<>!]*)\s*(\d+)(?:\.(\d+))?(?:\.(\d+|\*))?[\w.*]*", specifiers
    ):
        major, minor = version = int(major_text), int(minor_text or 0)
        if major not in MAJOR_RELEASES or operator == "!=":
            continue
        last_of_major = max(version, MAJOR_RELEASES[major][1])
        if operator in (">=", ">"):
            oldest, newest = max(oldest, version), max(newest, version)
        elif operator == "<" and patch in ("", "0"):
            newest = (major, minor - 1) if minor else MAJOR_RELEASES[2][1]
        elif operator in ("<", "<="):
            newest = version
        elif operator == "^" or not minor_text or (operator == "~=" and not patch):
            oldest, newest = max(oldest, version), last_of_major
        else:
            return version, version
    return (oldest, newest) if oldest <= newest else None
