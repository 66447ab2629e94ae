"""The findings that a team has accepted for now, and how they are recognised after the code has moved.

An entry stands for one site: the place of a finding, or a call on the way to one. Recording the calls is what makes
a new call to an old wrapper a new finding. Imports are not recorded, so a new importer is not one.
"""

from __future__ import annotations

import json
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from dagcheck.errors import UsageError
from dagcheck.findings import Finding, Link, Place, Report, Route
from dagcheck.project.saving import save

DEFAULT_NAME = ".dagcheck-baseline.jsonl"
FORMAT = 1
HEADER = "dagcheck-baseline"

# Stored digests depend on this pattern and on `_words`: to change either is to make a new format.
TOKEN = r"""(?sx)
    \#[^\n]*
  | (?:[rRbBuUfFtT]{1,2})? (?P<string> (?P<quote>'''|\"\"\"|'|") (?:\\.|.)*? (?P=quote) )
  | (?P<number> \d+\.\d* | \.\d+ )
  | (?P<word> \w+ )
  | (?P<open> [(\[{] )
  | (?P<close> [)\]}] )
  | (?P<comma> , )
"""


class Site(NamedTuple):
    """A place in today's code that an entry may stand for."""

    rule: str
    place: Place
    subject: str = ""
    call: str = ""  # for a call on the way to a finding, its note
    is_told_by_source: bool = True  # whether other source text here would be another finding


class Entry(NamedTuple):
    """One line of the file. Source text is kept only as digests, so that no credential can reach it."""

    path: str
    rule: str
    scope: str = ""
    subject: str = ""
    source: str = ""
    call: str = ""  # only for whoever reads the file
    hint: str = ""  # tells apart entries with one key, when there are more sites than entries

    @property
    def key(self) -> tuple[str, ...]:
        return self.path, self.rule, self.scope, self.subject, self.source


def apply(report: Report, path: Path) -> tuple[Report, int]:
    """The report without its baselined findings, and their number. A finding with new routes keeps only those."""
    known = _known_sites(report, _read(path))
    findings = []
    for finding in report.findings:
        if _site(finding) not in known:
            findings.append(finding)
        elif new := {link for link, site in _call_sites(finding).items() if site not in known}:
            routes = tuple(route for route in finding.routes if not new.isdisjoint(_calls(route)))
            findings.append(finding._replace(routes=routes))
    return report._replace(findings=findings), len(report.findings) - len(findings)


def write(report: Report, path: Path, only: Sequence[str] | None, rules: Collection[str] | None = None) -> int:
    """Record the findings and return their number.

    With `only`, record just those at or by way of these files or folders, and drop no other file's entry.
    With `rules`, the names of the rules that ran, drop no other rule's entry.
    """

    def is_named(file: str) -> bool:
        return only is None or any(name in ("", ".", file) or file.startswith(f"{name}/") for name in only)

    recorded = []
    for finding in report.findings:
        routes = tuple(route for route in finding.routes if any(map(is_named, _files(route))))
        if is_named(finding.place.path) or any(is_named(link.place.path) for link in finding.related):
            recorded.append(finding)
        elif routes:
            recorded.append(finding._replace(routes=routes))

    # Read even when all of it is to be replaced: what is not a baseline must not be overwritten.
    old = _read(path) if path.exists() else []
    kept = [entry for entry in old if not is_named(entry.path) or (rules is not None and entry.rule not in rules)]
    added = _sites(recorded) - _known_sites(report, kept)
    _save(path, kept + [_entry(site, report)._replace(hint=_hint(site, report)) for site in added])
    return len(recorded)


def identities(report: Report) -> list[str]:
    """For each finding, a text that no other has and that stays the same when its code moves or is reformatted."""
    seen: Counter[tuple[str, ...]] = Counter()
    texts = [""] * len(report.findings)
    for index, finding in sorted(enumerate(report.findings), key=lambda pair: pair[1].place):
        key = _entry(_site(finding), report).key
        seen[key] += 1
        texts[index] = json.dumps([*key, seen[key]])
    return texts


def _site(finding: Finding) -> Site:
    # Another key or URL makes a costly call another cost, while a DAG or an import stays itself when it is edited.
    is_costly_call = "DAG102" <= finding.code <= "DAG109"
    return Site(finding.rule, finding.place, finding.subject, is_told_by_source=is_costly_call)


def _calls(route: Route) -> Iterator[Link]:
    """The route's calls since its last import."""
    return takewhile(lambda link: not link.is_import, reversed(route.links))


def _call_sites(finding: Finding) -> dict[Link, Site]:
    links = {link for route in finding.routes for link in _calls(route)}
    return {link: Site(finding.rule, link.place, call=link.note) for link in links}


def _files(route: Route) -> list[str]:
    return [route.dag_file, *(link.place.path for link in route.links)]


def _sites(findings: Iterable[Finding]) -> set[Site]:
    return {site for finding in findings for site in (_site(finding), *_call_sites(finding).values())}


def _known_sites(report: Report, entries: Iterable[Entry]) -> set[Site]:
    """The report's sites that have an entry. An entry serves one site at most."""
    hints = defaultdict(list)
    for entry in entries:
        hints[entry.key].append(entry.hint)
    alike = defaultdict(list)
    for site in _sites(report.findings):
        alike[_entry(site, report).key].append(site)

    known = set()
    for key, sites in alike.items():
        stored = hints[key]
        if 0 < len(stored) < len(sites):
            sites = _likeliest_first(sorted(sites), Counter(stored), report)
        known.update(sites[: len(stored)])
    return known


def _likeliest_first(sites: list[Site], hints: Counter[str], report: Report) -> list[Site]:
    matched: list[Site] = []
    others: list[Site] = []
    for site in sites:
        hint = _hint(site, report)
        (matched if hints[hint] > 0 else others).append(site)
        hints[hint] -= 1
    return matched + others


def _entry(site: Site, report: Report) -> Entry:
    source = _digest(_words(_text(site.place, report))) if site.is_told_by_source else ""
    return Entry(site.place.path, site.rule, site.place.scope, site.subject, source, site.call)


def _hint(site: Site, report: Report) -> str:
    """A digest of the site and of the word before it, which is mostly the name or key that it is given to."""
    place = site.place
    lines = report.lines(place.path)
    before: list[str] = []
    for number in range(min(place.line, len(lines)), 0, -1):
        line = lines[number - 1][: place.column - 1 if number == place.line else None]
        if before := _words(line, first_arguments=False):
            break
    return _digest(before[-1:] + _words(_text(place, report)))


def _text(place: Place, report: Report) -> str:
    lines = list(report.lines(place.path)[place.line - 1 : place.end_line])
    if lines:
        lines[-1] = lines[-1][: place.end_column - 1]
        lines[0] = lines[0][place.column - 1 :]
    return "\n".join(lines)


def _words(code: str, first_arguments: bool = True) -> list[str]:
    """What no formatter changes in the code: its names, its numbers, and the letters and digits of its strings.

    Arguments after the first are left out, so that adding a timeout or a default does not make a call a new one.
    """
    words = []
    depth = 0
    is_later_argument = False
    for token in re.finditer(TOKEN, code):
        kind = token.lastgroup
        if kind == "open":
            depth += 1
        elif kind == "close":
            depth -= 1
            is_later_argument &= depth > 0
        elif kind == "comma":
            is_later_argument |= first_arguments and depth == 1
        elif kind and not is_later_argument:
            words.append(str(float(token[kind])) if kind == "number" else re.sub(r"\W+", "", token[kind]))
    return words


def _digest(words: list[str]) -> str:
    # Joined with nothing between, as a formatter may join or split adjacent strings; it may also recase an escape.
    return f"{crc32(''.join(words).lower().encode()):08x}"


def _read(path: Path) -> list[Entry]:
    try:
        lines = path.read_bytes().splitlines()
    except OSError as error:
        raise UsageError(f"cannot read the baseline {path}: {error.strerror}") from error
    number = 1
    try:
        match json.loads(lines[0]) if lines else None:
            case {"dagcheck-baseline": int(version)} if version > FORMAT:
                raise UsageError(f"the baseline {path} has format {version}, which needs a newer dagcheck")
            case header if header != {HEADER: FORMAT}:
                raise ValueError
        entries = []
        for number, line in enumerate(lines[1:], 2):  # noqa: B007, the error names the line
            if line.strip():
                entries.append(entry := Entry(**json.loads(line)))
                if set(map(type, entry)) != {str}:
                    raise ValueError
        return entries
    except (ValueError, TypeError, RecursionError) as error:
        raise UsageError(
            f"the baseline {path} is damaged at line {number}: repair it, or delete it and run --write-baseline"
        ) from error


def _save(path: Path, entries: list[Entry]) -> None:
    rows = [{name: value for name, value in entry._asdict().items() if value} for entry in sorted(entries)]
    text = "".join(json.dumps(row) + "\n" for row in [{HEADER: FORMAT}, *rows])
    try:
        save(path, text.encode())
    except OSError as error:
        raise UsageError(f"cannot write the baseline {path}: {error.strerror}") from error
