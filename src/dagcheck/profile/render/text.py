"""A profile for the terminal."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import zip_longest
from typing import TextIO

from dagcheck.profile.render.blocks import Cell, Row, Section
from dagcheck.profile.render.sections import sections
from dagcheck.profile.results import Profile
from dagcheck.report.context import Context
from dagcheck.report.terminal import Line, draw, width


def write(profile: Profile, out: TextIO, context: Context) -> None:
    lines = [line for section in sections(profile, context) for line in ([], *_section(section))]
    draw(lines[1:], out)


def _section(section: Section) -> Iterator[Line]:
    indent = ("  " if section.title else "", "")
    if section.title:
        yield [(section.title, "bold underline")]
    header = Row([Cell(heading.lstrip(">"), "dim") for heading in section.headings])
    rows = [header, *section.rows] if section.rows else []
    columns = zip_longest(*(row.cells for row in rows), fillvalue=Cell(""))
    widths = [max(width(cell.text) for cell in column) for column in columns]
    for row in rows:
        line = [indent]
        for cell, heading, cells in zip(row.cells, section.headings, widths, strict=False):
            text, gap = (cell.text, cell.style), (" " * (cells - width(cell.text)), "")
            line += [gap, text, ("  ", "")] if heading.startswith(">") else [text, gap, ("  ", "")]
        while not line[-1][0].strip():
            line.pop()
        yield line
        yield from ([("      ", ""), (note.text, note.style)] for note in row.notes)
    yield from ([indent, (paragraph.text, paragraph.style)] for paragraph in section.paragraphs)
