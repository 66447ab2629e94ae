"""Telling a credential from the name of one, and keeping credentials out of the output."""

from __future__ import annotations

import re
from collections.abc import Collection
from functools import cache

_WORDS = (
    "password|passwd|pwd|passphrase|token|(?:client|api|app|consumer)_?secret|(?:api|secret|secret_access|private)_?key"
)
_NOT_SECRET = (
    r"^max_|^num_|page|next|request|idempotency|continuation|pagination|client_token|task_token|use_|_?(?:eos|bos|pad)_"
)
# A template, a reference to somewhere else, a placeholder or a switch.
_NOT_LITERAL = r"(?i).*\{[{%].*|[$/<%].*|projects/.*|arn:.*|[x*.]+|true|false|none|null|\s*"
_ENVIRONMENT_NAME = r"[A-Z]+(_[A-Z0-9]+)+"
_FILE_NAME = r"\.(pem|key|p8|p12|json|txt)$"
_IN_URL = r"://[^\s:/@'\"]*:([^\s/@'\"{}$<]+)@"
_ASSIGNED = rf"""(?i)(?:{_WORDS})['"]?\]?\s*(?::\s*str\s*=|=|:)\s*[rbu]?(['"])((?:\\.|(?!\1).)+)\1"""


@cache
def _names_a_secret(name: str) -> bool:
    return bool(re.search(rf"(?:{_WORDS})$", name.lower())) and not re.search(_NOT_SECRET, name.lower())


def literal_secret(name: str, value: str) -> str | None:
    """The credential that an argument of this name and value holds, if any."""
    if _names_a_secret(name):
        is_reference = re.fullmatch(_NOT_LITERAL, value, re.DOTALL) or re.fullmatch(_ENVIRONMENT_NAME, value)
        is_word = re.fullmatch(r"[A-Z_]{1,9}", value) and name.lower().endswith(
            ("token", "key")
        )  # a ticker or a marker
        return None if is_reference or is_word or re.search(_FILE_NAME, value) else value
    if name.lower() == "authorization" and (header := re.fullmatch(r"(?i)(?:bearer|basic|token) (\S+)", value)):
        return literal_secret("token", header[1])
    if name == "extra" and (entry := re.search(_ASSIGNED, value)):
        return literal_secret("password", entry[2])
    in_url = re.search(_IN_URL, value) if "://" in value and "@" in value else None
    return in_url[1] if in_url and not re.fullmatch(_NOT_LITERAL, in_url[1]) else None


def masked(line: str, found: Collection[str]) -> str:
    """A line of source with stars for each credential that was found, and for whatever else looks like one."""
    spans = [match.span(2) for match in re.finditer(_ASSIGNED, line) if not re.fullmatch(_NOT_LITERAL, match[2])]
    spans += (match.span(1) for match in re.finditer(_IN_URL, line))
    for secret in found:
        if secret in line:
            spans += (match.span() for match in re.finditer(rf"""(?<=['":= ]){re.escape(secret)}(?=['"@\\])""", line))
    if found:  # a credential may be written in pieces, or over several lines
        pieces = re.finditer(r"""(?:^|(?<=['"]))[^'"]{6,}""", line)
        spans += (piece.span() for piece in pieces if any(piece[0].strip() and piece[0] in secret for secret in found))
    for start, end in spans:
        line = f"{line[:start]}{'*' * (end - start)}{line[end:]}"
    return line
