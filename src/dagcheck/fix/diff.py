"""A change as a unified diff, which `git apply` takes unless a credential had to be masked in it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from importlib.util import decode_source
from typing import TextIO

from dagcheck.fix.fixer import Change
from dagcheck.report.terminal import draw

_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def write_diff(name: str, change: Change, old_text: Sequence[str], new_text: Sequence[str], out: TextIO) -> None:
    """The texts are the lines as a report gives them, with credentials masked."""
    old, new = _Side(change.before, old_text), _Side(change.after, new_text)
    lines = [b"--- %s\n" % _quoted(f"a/{name}"), b"+++ %s\n" % _quoted(f"b/{name}")]
    for hunk in SequenceMatcher(None, old.lines, new.lines, autojunk=False).get_grouped_opcodes():
        (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = hunk[0], hunk[-1]
        lines.append(
            b"@@ -%d,%d +%d,%d @@\n" % (old_start + 1, old_end - old_start, new_start + 1, new_end - new_start)
        )
        for tag, old_start, old_end, new_start, new_end in hunk:
            lines += old.shown(b" " if tag == "equal" else b"-", old_start, old_end)
            lines += new.shown(b"+", new_start, new_end) if tag != "equal" else ()
    if out.isatty():
        texts = (line.decode(errors="replace").rstrip("\r\n").expandtabs() for line in lines)
        draw(([(text, _STYLES.get(text[:1], ""))] for text in texts), out)
    else:
        out.buffer.write(b"".join(lines))


def _quoted(name: str) -> bytes:
    """A file's name, in git's quotes if it holds anything unprintable."""
    encoded = os.fsencode(name)
    if name.isprintable():
        return encoded
    return b'"%s"' % re.sub(rb'[^ -~]|["\\]', lambda byte: b"\\%03o" % ord(byte[0]), encoded)


class _Side:
    def __init__(self, content: bytes, masked: Sequence[str]) -> None:
        self.lines = content.splitlines(keepends=True)
        self._plain = decode_source(content).split("\n")
        self._masked = masked

    def shown(self, sign: bytes, start: int, end: int) -> Iterator[bytes]:
        for index in range(start, end):
            masked = self._masked[index]
            line = self.lines[index] if masked == self._plain[index] else f"{masked}\n".encode()
            yield from (
                (sign + line,) if line.endswith(b"\n") else (sign + line + b"\n", b"\\ No newline at end of file\n")
            )
