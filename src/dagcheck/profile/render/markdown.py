"""A profile as GitHub-flavoured Markdown, for a pull request or a job summary."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TextIO

from dagcheck.profile.render.blocks import Cell, Section
from dagcheck.profile.render.sections import sections
from dagcheck.profile.results import Profile
from dagcheck.report.context import Context
from dagcheck.report.markup import code_span, escaped
from dagcheck.report.wording import printable


def write(profile: Profile, out: TextIO, context: Context) -> None:
    *details, summary = sections(profile, context)
    blocks = ["## DAG parse times", *(block for section in (summary, *details) for block in _section(section))]
    out.write("\n\n".join(blocks) + "\n")


def _section(section: Section) -> Iterator[str]:
    if section.title:
        yield f"### {section.title}"
    if section.rows:
        has_notes = any(row.notes for row in section.rows)
        headings = [*section.headings, *["notes"] * has_notes]
        lines = [
            _row(heading.lstrip(">") for heading in headings),
            _row("--:" if heading.startswith(">") else "---" for heading in headings),
        ]
        for row in section.rows:
            cells = [*map(_inline, row.cells), *[""] * (len(section.headings) - len(row.cells))]
            lines.append(_row([*cells, *["<br>".join(map(_inline, row.notes))] * has_notes]))
        yield "\n".join(lines)
    yield from map(_inline, section.paragraphs)


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _inline(cell: Cell) -> str:
    """The cell's text, which may be the user's, as text and nothing else."""
    text = printable(cell.text.strip())
    if not text:
        return ""
    text = code_span(text.replace("|", r"\|")) if cell.is_code else escaped(text)
    indent = "&emsp;" if cell.text.startswith(" ") else ""
    return indent + (f"**{text}**" if "bold" in cell.style else text)
