"""Keep Variable values and credentials out of the text that the worker reports."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Iterator

from .placeholder import MARK

HIDDEN = "***"
_SECRET_NAME = re.compile(r"^AIRFLOW_(VAR|CONN)_|SECRET|PASSW|TOKEN|CREDENTIAL|_KEY$|_CONN$", re.IGNORECASE)
_URL_SECRETS = re.compile(r"(?<=://)[^/\s]+(?=@)|(?<=\?)[^\s'\"=]+=[^\s'\"]*")  # the user and password; the query
# Airflow quotes the arguments that it rejects, a hard-coded password among them.
_NAMED_SECRET = re.compile(
    r"""((?:secret|passw|pwd|token|api_?key)\w*['"]?(?:=|: (?=['"])))('[^']*'|"[^"]*"|\S+)""", re.I
)
_QUOTED = re.compile(r"""(?<=')[^']{3,}(?=')|(?<=")[^"]{3,}(?=")""")
_LONG = 6  # a shorter secret, such as "1" or "dev", is hidden only as a whole word


def texts_in(value: object) -> Iterator[str]:
    """A value as text, and each value inside it if it is a container or JSON."""
    if isinstance(value, (dict, list)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts_in(item)
    elif isinstance(value, str) and value.startswith(("{", "[")):
        yield value
        try:
            yield from texts_in(json.loads(value))
        except ValueError:
            return
    elif value is not None and not isinstance(value, bool):
        yield str(value)


class Redactor:
    def __init__(self, secrets: Iterable[str]) -> None:
        from_environment = texts_in([value for name, value in os.environ.items() if _SECRET_NAME.search(name)])
        known = {text.strip() for text in (*secrets, *from_environment) if MARK not in text}
        spellings = known | {repr(text)[1:-1] for text in known}
        self._secrets = sorted(filter(None, spellings), key=len, reverse=True)

    def message(self, text: str) -> str:
        for secret in self._secrets:
            if len(secret) >= _LONG:
                text = text.replace(secret, HIDDEN)
            else:
                text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", HIDDEN, text)
        # An error often quotes just the piece of a value that it choked on.
        text = _QUOTED.sub(lambda match: HIDDEN if self._is_piece(match[0]) else match[0], text)
        return _NAMED_SECRET.sub(rf"\1{HIDDEN}", _URL_SECRETS.sub(HIDDEN, text))

    def target(self, host_or_program: str) -> str:
        return "" if self._is_piece(host_or_program.partition(":")[0]) else self.message(host_or_program)

    def _is_piece(self, text: str) -> bool:
        return any(text in secret for secret in self._secrets)
