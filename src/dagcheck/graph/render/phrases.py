"""Keeping lists and values short."""

from __future__ import annotations

from collections.abc import Sequence

from dagcheck.report.terminal import width


def clipped(text: str, cells: int) -> str:
    if width(text) <= cells:
        return text
    text = text[: cells - 1]
    while width(text) >= cells:
        text = text[:-1]
    return text + "…"


def some(names: Sequence[str], most: int) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
