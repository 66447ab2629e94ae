"""Short digests of source text that no formatter changes. Baselines store them, so they must never change either."""

from __future__ import annotations

import re
from functools import cache
from hashlib import blake2b
from zlib import crc32

from dagcheck.findings import Place, Report

TOKEN = r"""(?sx)
    \#[^\n]*
  | (?:[rRbBuUfFtT]{1,2})? (?P<string> (?P<quote>'''|\"\"\"|'|") (?:\\.|.)*? (?P=quote) )
  | (?P<number> \d+\.\d* | \.\d+ )
  | (?P<word> \w+ )
  | (?P<open> [(\[{] )
  | (?P<close> [)\]}] )
  | (?P<comma> , )
"""


class Digests:
    """Of one report's code, in which credentials are masked."""

    def __init__(self, report: Report) -> None:
        self._lines = report.lines
        self._secrets = report.secrets
        self.source = cache(self._source)
        self.fault = cache(self._fault)

    def _source(self, place: Place) -> str:
        return _digest(_words(self._text(place)))

    def _fault(self, identity: str, place: Place | None) -> str:
        """Of what a rule says tells a fault from others, and of the code at its place."""
        if place and place.line == place.end_line and place.end_column - place.column <= 1:  # as for a syntax error
            words = re.findall(r"\w+", "".join(self._lines(place.path)[place.line - 1 : place.line]))
        else:
            words = _words(self._text(place)) if place else []
        # Two bytes tell a credential from the next one, and fit far too many others to give it away.
        size = 2 if any(secret in identity for secret in self._secrets) else 4
        return blake2b(ascii([identity, _digest(words)]).encode(), digest_size=size).hexdigest()

    def hint(self, place: Place) -> str:
        """Of the code and of the word before it, which is mostly the name or key that it is given to."""
        lines = self._lines(place.path)
        before: list[str] = []
        for number in range(min(place.line, len(lines)), 0, -1):
            line = lines[number - 1][: place.column - 1 if number == place.line else None]
            if before := _words(line, first_arguments=False):
                break
        return _digest(before[-1:] + _words(self._text(place)))

    def has_no_arguments(self, call: Place) -> bool:
        return bool(re.fullmatch(r"[\w.\s]+\(\s*\)", self._text(call)))

    def _text(self, place: Place) -> str:
        lines = list(self._lines(place.path)[place.line - 1 : place.end_line])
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
