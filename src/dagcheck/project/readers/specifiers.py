"""Requirements, and the releases that their version specifiers allow."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from dagcheck.project.types import Version
from dagcheck.records import NamedTuple

if TYPE_CHECKING:
    from packaging.specifiers import SpecifierSet

_CLAUSE = r"(?:[=~!<>]=|===|[<>])\s*\d[\w.*+!-]*"
_REQUIREMENT = rf"\s*([A-Za-z0-9][\w.-]*)\s*(?:\[[^\]]*\])?[\s(]*((?:{_CLAUSE}\s*(?:,\s*)?)*)(?:$|[;)@#\\]|--)"


class Requirement(NamedTuple):
    name: str  # in lower case with `-`
    specifier: str  # as `packaging` reads it; empty if any release will do


def normalised(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def from_pip(text: str) -> Iterator[Requirement]:
    """Nothing if the text is no requirement."""
    if match := re.match(_REQUIREMENT, text):
        yield Requirement(normalised(match[1]), "".join(match[2].split()).rstrip(","))


def from_poetry(name: str, text: str) -> Iterator[Requirement]:
    """One for each alternative in text such as "^2.9 || ~3.1". Pipenv's text is a part of the same language."""
    for alternative in re.split(r"\|\|?", text):
        clauses = re.findall(r"([=~^<>!]*)\s*v?(\d[\w.*+]*)", alternative)
        yield Requirement(normalised(name), ",".join(_clause(operator, version) for operator, version in clauses))


def _clause(operator: str, version: str) -> str:
    if operator not in ("^", "~"):
        return f"{operator if operator.strip('=') else '=='}{version}"
    numbers = re.findall(r"\d+", version)
    fixed = 2 if operator == "~" or numbers[0] == "0" else 1
    return f">={version.removesuffix('.*')},=={'.'.join(numbers[:fixed])}.*"


def _parsed(specifiers: Iterable[str]) -> Iterator[SpecifierSet]:
    for text in filter(None, specifiers):
        from packaging.specifiers import InvalidSpecifier, SpecifierSet

        with suppress(InvalidSpecifier):
            yield SpecifierSet(text, prereleases=True)


def allowed_releases(specifiers: Iterable[str], known: Sequence[Version]) -> Iterator[tuple[Version, Version]]:
    """For each specifier that some release meets, the oldest and the newest that do. It may name one not yet known."""
    for specifier in _parsed(specifiers):
        named = re.findall(r"(\d{1,9})\.(\d{1,9})(?:\.(\d{1,9}))?", str(specifier))
        lower_bounds = [clause.version for clause in specifier if clause.operator not in ("<", "<=", "!=")]
        newer = (re.match(r"(\d{1,9})\.(\d{1,9})", version) for version in lower_bounds)
        releases = {*known, *((int(match[1]), int(match[2])) for match in newer if match)}
        patches = {"0", "999", *(str(int(patch or 0) + step) for _, _, patch in named for step in (0, 1))}
        probes = {release: ["{}.{}.{}".format(*release, patch) for patch in patches] for release in releases}
        for version in lower_bounds:  # such as 3.1.0rc1, which no plain release equals
            if match := re.fullmatch(
                r"(\d{1,9})\.(\d{1,9})(?:\.\d+)?(?:(?:a|b|rc|\.dev|\.post)\d+)?(?:\+\w[\w.]*)?", version
            ):
                probes[int(match[1]), int(match[2])].append(version.rstrip("."))
        if allowed := [release for release in releases if any(map(specifier.contains, probes[release]))]:
            yield min(allowed), max(allowed)


def one_specifier(specifiers: Iterable[str]) -> str | None:
    """One that allows all that one file's several do, where it can be written."""
    parsed = set(_parsed(specifiers))
    if len(parsed) <= 1:
        return str(parsed.pop()) if parsed else None
    from packaging.version import Version as Release

    exact = [str(specifier)[2:] for specifier in parsed if is_exact(str(specifier))]
    if len(exact) < len(parsed):
        return None
    return f">={min(exact, key=Release)},<={max(exact, key=Release)}"


def is_exact(specifier: str) -> bool:
    return re.fullmatch(r"==\d[^,*]*", specifier) is not None
