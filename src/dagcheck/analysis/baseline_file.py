"""The baseline on disk: a header, and then one JSON object on each line."""

from __future__ import annotations

import json
from pathlib import Path

from dagcheck.errors import UsageError
from dagcheck.project import disk
from dagcheck.project.saving import save
from dagcheck.records import NamedTuple

FORMAT = 2  # it added `fault`, so an entry of format 1 is one of format 2 as it stands
HEADER = "dagcheck-baseline"


class Entry(NamedTuple):
    """One line of the file. Source text is kept only as digests, so that no credential can reach it."""

    path: str
    rule: str
    scope: str = ""
    subject: str = ""
    source: str = ""
    fault: str = ""  # which of the faults at its place it accepts; all of them if this is empty
    call: str = ""
    hint: str = ""  # tells apart entries that are otherwise equal, when there are more sites than entries


def read_entries(path: Path) -> list[Entry]:
    try:
        lines = disk.content(path).splitlines()
    except OSError as error:
        raise UsageError(f"cannot read the baseline {path}: {error.strerror}") from error
    number = 1
    try:
        match json.loads(lines[0]) if lines else None:
            case {"dagcheck-baseline": int(version)} if version > FORMAT:
                raise UsageError(f"the baseline {path} has format {version}, which needs a newer dagcheck")
            case header if header not in ({HEADER: 1}, {HEADER: FORMAT}):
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


def save_entries(path: Path, entries: list[Entry]) -> None:
    rows = [{name: value for name, value in entry._asdict().items() if value} for entry in sorted(entries)]
    text = "".join(json.dumps(row) + "\n" for row in [{HEADER: FORMAT}, *rows])
    try:
        save(path, text.encode())
    except OSError as error:
        raise UsageError(f"cannot write the baseline {path}: {error.strerror}") from error
