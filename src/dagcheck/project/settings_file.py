"""Finding the settings file, and reading its tables with errors that name the mistake."""

from __future__ import annotations

import re
import sys
from collections.abc import Collection, Iterable
from pathlib import Path
from posixpath import join
from typing import Any

from dagcheck.errors import UsageError
from dagcheck.project.tree import MAX_HINT_SIZE, Disk, Tree, read_hint


def find_settings_file(folder: Path) -> Path | None:
    name = settings_file_in(Disk(folder))
    return folder / name if name else None


def settings_file_in(tree: Tree, folder: str = "") -> str | None:
    if tree.kind(own := join(folder, "dagcheck.toml")) == "file":
        return own
    # A search, not a parse: most projects have a pyproject.toml and no settings, and TOML is slow to load.
    content = read_hint(tree, shared := join(folder, "pyproject.toml"))
    if b"dagcheck" in content and re.search(rb"(?m)^[^#\n]*\btool\W+dagcheck\b|^\[tool\]", content):
        return shared
    return None


def read_settings_file(tree: Tree) -> Table:
    path = settings_file_in(tree)
    if path is None:
        return Table({}, "settings")
    try:
        document = parse_toml(text := tree.read(path, MAX_HINT_SIZE).decode("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot read {tree.root / path}: {error}") from error
    table = Table(document, path, text=text)
    return table if path == "dagcheck.toml" else table.table("tool").table("dagcheck")


def parse_toml(text: str) -> dict[str, Any]:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib
    return tomllib.loads(text)


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The end of an error message: the choice that the user probably meant, or nothing."""
    from difflib import get_close_matches

    by_lower_case = {choice.lower(): choice for choice in choices}
    matches = get_close_matches(word.lower(), by_lower_case, n=1)
    return f"; did you mean `{by_lower_case[matches[0]]}`?" if matches else ""


class Table:
    """One TOML table. Each getter checks the type, and gives None or an empty value for an absent key."""

    def __init__(self, values: dict[str, Any], file: str, prefix: str = "", text: str = "") -> None:
        self.values = values
        self.file = file
        self.prefix = prefix
        self.text = text  # of the whole file

    def where(self, key: str) -> str:
        return f"{self.file}: `{self.prefix}{key}`"

    def allow_only(self, known: Collection[str]) -> None:
        for key in self.values:
            if key not in known:
                hint = suggestion(key, known) or f"; the choices are {', '.join(known)}"
                raise UsageError(f"{self.file}: unknown setting `{self.prefix}{key}`{hint}")

    def get(self, key: str, expected: str, *types: type) -> Any:
        value = self.values.get(key)
        if value is not None and type(value) not in types:
            raise self.wrong(key, expected)
        return value

    def table(self, key: str) -> Table:
        return Table(self.get(key, "a table", dict) or {}, self.file, f"{self.prefix}{key}.", self.text)

    def strings(self, key: str) -> tuple[str, ...]:
        expected = 'a list of strings, such as ["a", "b"]'
        values = self.get(key, expected, list) or ()
        if not all(isinstance(value, str) for value in values):
            raise self.wrong(key, expected)
        return tuple(values)

    def choice(self, key: str, choices: Collection[str]) -> Any:
        expected = "one of " + ", ".join(f'"{choice}"' for choice in choices)
        value = self.get(key, expected, str)
        if value is not None and value not in choices:
            raise self.wrong(key, expected, suggestion(value, choices))
        return value

    def wrong(self, key: str, expected: str, hint: str = "") -> UsageError:
        return UsageError(f"{self.where(key)} must be {expected}, not {self.values[key]!r}{hint}")
