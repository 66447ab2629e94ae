"""The changes for a terminal."""

from __future__ import annotations

from collections.abc import Iterator

from dagcheck.graph.changes import Changes
from dagcheck.graph.render.sections import headline, sections
from dagcheck.report.context import Context
from dagcheck.report.terminal import Line

MAX_ENTRIES = 30  # in a section that is not dangerous


def lines(changes: Changes, context: Context) -> Iterator[Line]:
    for title, entries, is_dangerous in sections(changes, context):
        shown = entries if context.verbose or is_dangerous else entries[:MAX_ENTRIES]
        yield [(title, "bold red" if is_dangerous else "bold")]
        for line, details in shown:
            yield [("  ", ""), *line]
            yield from ([("    ", ""), *detail] for detail in details)
        if len(shown) < len(entries):
            yield [(f"  and {len(entries) - len(shown):,} more, which --verbose shows", "dim")]
        yield []
    yield [(headline(changes), "bold")]
