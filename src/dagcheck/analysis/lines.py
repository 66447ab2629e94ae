"""Source lines for output, with credentials masked."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from importlib.util import decode_source
from typing import Any

from dagcheck.project.files import Files


class _Lines(Sequence[str]):
    """Masks a line only when it is asked for, as few ever are."""

    def __init__(self, lines: list[str], secrets: set[str]) -> None:
        self._lines = lines
        self._secrets = secrets

    def __len__(self) -> int:
        return len(self._lines)

    def __getitem__(self, index: Any) -> Any:
        from dagcheck.catalogue.secrets import masked

        if isinstance(index, slice):
            return [masked(line, self._secrets) for line in self._lines[index]]
        return masked(self._lines[index], self._secrets)


def masked_lines(files: Files, secrets: set[str]) -> Callable[[str], Sequence[str]]:
    @cache
    def lines(path: str) -> Sequence[str]:
        content = files.read(path)
        try:
            return _Lines(decode_source(content).split("\n") if isinstance(content, bytes) else [], secrets)
        except (SyntaxError, UnicodeError, LookupError):
            return []

    return lines
