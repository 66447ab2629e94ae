"""The hash by which GitHub code scanning knows a line from one upload to the next.

It reads no other fingerprint, and its upload action warns of any value but the one that it would compute itself.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

WINDOW = 100  # UTF-16 units from the start of a line, without spaces and tabs
BASE = 37


class LineHashes:
    def __init__(self, lines: Sequence[str]) -> None:
        units = [(line.replace(" ", "").replace("\t", "") + "\n").encode("utf-16-le", "replace") for line in lines]
        text = b"".join(units)[:-2] + b"\xff\xff" + bytes(2 * WINDOW)
        self._windows: list[tuple[bytes, int]] = []  # each with the number of lines so far that have the same
        seen: Counter[bytes] = Counter()
        start = 0
        for line in units or [b""]:
            window = text[start : start + 2 * WINDOW]
            seen[window] += 1
            self._windows.append((window, seen[window]))
            start += len(line)

    def of(self, line: int) -> str:
        window, count = self._windows[min(line, len(self._windows)) - 1]
        value = 0
        for low, high in zip(window[::2], window[1::2], strict=True):
            value = (value * BASE + low + (high << 8)) % 2**64
        return f"{value:x}:{count}"
